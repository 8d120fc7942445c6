"""Pages for models and their versions."""

from django.urls import path

from modeshift_web.views.registry import aliases, models, versions, whatif

urlpatterns = [
    path("models/", models.models, name="models"),
    path("models/upload/", models.upload, name="model-upload"),
    path("models/compare/", versions.compare, name="version-compare"),
    path("models/<int:pk>/", models.model, name="model"),
    path("models/<int:pk>/settings/", models.settings, name="model-settings"),
    path("models/<int:pk>/approve/", aliases.approve, name="model-approve"),
    path("models/<int:pk>/history/", aliases.history, name="model-history"),
    path("models/aliases/<int:pk>/", aliases.undo, name="alias-undo"),
    path("models/requests/<int:pk>/", aliases.decide, name="alias-decide"),
    path("models/versions/<int:pk>/", versions.version, name="version"),
    path("models/versions/<int:pk>/what-if/", whatif.what_if, name="version-what-if"),
]
