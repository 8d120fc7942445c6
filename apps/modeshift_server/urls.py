"""The site's addresses: the API, its schema, and the pages."""

from django.urls import include, path
from drf_spectacular.views import SpectacularSwaggerSplitView
from rest_framework.permissions import IsAuthenticated

from modeshift_server.api.schema import SchemaView

APPS = ["teams", "jobs", "datasets", "modes", "registry", "runs", "streams"]
api = [path("", include(f"modeshift_server.{app}.api")) for app in APPS]

urlpatterns = [
    path("api/v1/", include((api, "api"))),
    path("api/schema/", SchemaView.as_view(), name="schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(permission_classes=[IsAuthenticated]), name="api-docs"),
    path("", include("modeshift_web.views.accounts")),
    path("", include("modeshift_web.urls")),
]
handler404 = "modeshift_server.api.errors.not_found"
