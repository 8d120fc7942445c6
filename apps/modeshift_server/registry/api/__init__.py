"""/api/v1/: models, versions, aliases, alias-requests and model-shares."""

from rest_framework.routers import SimpleRouter

from modeshift_server.registry.api import aliases, models

router = SimpleRouter()
router.register("models", models.ModelViewSet, basename="model")
router.register("versions", models.VersionViewSet, basename="version")
router.register("model-shares", models.ModelShareViewSet, basename="model-share")
router.register("aliases", aliases.AliasViewSet, basename="alias")
router.register("alias-requests", aliases.RequestViewSet, basename="alias-request")
urlpatterns = router.urls
