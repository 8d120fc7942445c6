"""/api/v1/modes/."""

from rest_framework.routers import SimpleRouter

from modeshift_server.modes.api.views import ModeViewSet

router = SimpleRouter()
router.register("modes", ModeViewSet, basename="mode")
urlpatterns = router.urls
