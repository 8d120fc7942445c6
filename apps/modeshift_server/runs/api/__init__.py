"""/api/v1/: plugins, runs, batches, and what runs a version."""

from django.urls import path
from rest_framework.routers import SimpleRouter

from modeshift_server.runs.api import plugins, predict, runs

router = SimpleRouter()
router.register("plugins", plugins.PluginViewSet, basename="plugin")
router.register("runs", runs.RunViewSet, basename="run")
router.register("batches", runs.BatchViewSet, basename="batch")
router.register("versions", predict.VersionActions, basename="version")
urlpatterns = [*router.urls, path("predict/", predict.PredictByAlias.as_view({"post": "predict"}), name="predict")]
