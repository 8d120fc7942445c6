"""Pages for operating modes."""

from django.urls import path

from modeshift_web.views.modes import accepting, browse, marking

urlpatterns = [
    path("modes/", browse.modes, name="modes"),
    path("modes/<int:pk>/", browse.mode, name="mode"),
    path("modes/<int:pk>/edit/", browse.edit, name="mode-edit"),
    path("modes/mark/<int:pk>/", marking.mark, name="mode-marking"),
    path("modes/from-files/", accepting.from_files, name="modes-from-files"),
    path("modes/proposals/<int:pk>/", accepting.proposals, name="mode-proposals"),
]
