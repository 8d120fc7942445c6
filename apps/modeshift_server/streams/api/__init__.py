"""/api/v1/streams/"""

from rest_framework.routers import SimpleRouter

from modeshift_server.streams.api.views import StreamViewSet

router = SimpleRouter()
router.register("streams", StreamViewSet, basename="stream")
urlpatterns = router.urls
