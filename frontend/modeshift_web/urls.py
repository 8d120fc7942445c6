"""The pages. Each area lists its own full paths."""

from django.urls import include, path

AREAS = ("home", "datasets", "modes", "runs", "registry", "migration", "streams", "teams", "operations")

urlpatterns = [path("", include(f"modeshift_web.views.{area}")) for area in AREAS]
