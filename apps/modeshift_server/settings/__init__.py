"""Django's settings. `site` holds those that an operator sets; `product` those that are the same everywhere."""

from modeshift_server.settings.product import *  # noqa: F403
from modeshift_server.settings.site import *  # noqa: F403
