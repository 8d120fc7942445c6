"""/api/v1/: plugins, runs, batches, and what runs a version."""

from django.urls import path
from rest_framework.routers import SimpleRouter

from modeshift_server.runs.api import migration, plugins, predict, runs

router = SimpleRouter()
router.register("plugins", plugins.PluginViewSet, basename="plugin")
router.register("runs", runs.RunViewSet, basename="run")
router.register("batches", runs.BatchViewSet, basename="batch")
router.register("versions", predict.VersionActions, basename="version")
router.register("versions", migration.MigrateVersion, basename="version-migration")
router.register("models", migration.ModelActions, basename="model")
router.register("modes", migration.ModeActions, basename="mode")
urlpatterns = [*router.urls, path("predict/", predict.PredictByAlias.as_view({"post": "predict"}), name="predict")]
