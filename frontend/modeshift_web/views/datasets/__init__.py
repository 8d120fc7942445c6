"""Pages for datasets."""

from django.urls import path

from modeshift_web.views import plot
from modeshift_web.views.datasets import browse, manage, reading

urlpatterns = [
    path("datasets/", browse.datasets, name="datasets"),
    path("datasets/upload/", reading.upload, name="dataset-upload"),
    path("datasets/<int:pk>/", browse.dataset, name="dataset"),
    path("datasets/<int:pk>/progress/", browse.progress, name="dataset-progress"),
    path("datasets/<int:pk>/reading/", reading.check, name="dataset-reading"),
    path("datasets/<int:pk>/settings/", manage.settings, name="dataset-settings"),
    path("datasets/versions/<int:pk>/plot/", plot.figure, name="dataset-plot"),
]
