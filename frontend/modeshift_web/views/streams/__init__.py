"""Pages of live streams."""

from django.urls import path

from modeshift_web.views.streams import pages

urlpatterns = [
    path("streams/", pages.stream_list, name="streams"),
    path("streams/new/", pages.new_stream, name="stream-new"),
    path("streams/<int:pk>/", pages.stream_page, name="stream"),
    path("streams/<int:pk>/live/", pages.live, name="stream-live"),
    path("streams/<int:pk>/save/", pages.save, name="stream-save"),
    path("streams/<int:pk>/token/", pages.token, name="stream-token"),
    path("streams/<int:pk>/delete/", pages.delete, name="stream-delete"),
]
