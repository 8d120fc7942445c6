"""/api/v1/datasets/, dataset-versions/ and dataset-shares/."""

from rest_framework.routers import SimpleRouter

from modeshift_server.datasets.api.views import DatasetShareViewSet, DatasetViewSet, VersionViewSet

router = SimpleRouter()
router.register("datasets", DatasetViewSet, basename="dataset")
router.register("dataset-versions", VersionViewSet, basename="dataset-version")
router.register("dataset-shares", DatasetShareViewSet, basename="dataset-share")
urlpatterns = router.urls
