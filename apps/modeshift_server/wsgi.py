"""The WSGI application."""

import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from modeshift.core.discovery import catalogue

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "modeshift_server.settings")
application = get_wsgi_application()
reverse("account_login")  # Imports every view now, so that the first visitor does not wait for it.
if settings.PRODUCTION:  # Likewise the plugins, once for all of gunicorn's processes.
    catalogue()
