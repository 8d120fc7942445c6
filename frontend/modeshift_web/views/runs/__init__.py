"""Pages for jobs: starting a plugin, following it, and its result."""

from django.urls import path

from modeshift_web.views.runs import following, starting

urlpatterns = [
    path("jobs/", following.jobs, name="runs"),
    path("jobs/new/", starting.new, name="run-new"),
    path("jobs/<int:pk>/", following.job, name="run"),
    path("jobs/<int:pk>/progress/", following.progress, name="run-progress"),
    path("jobs/<int:pk>/cancel/", following.cancel, name="run-cancel"),
    path("jobs/<int:pk>/delete/", following.delete, name="run-delete"),
    path("jobs/<int:pk>/again/", starting.again, name="run-again"),
    path("jobs/<int:pk>/next/", starting.next_step, name="run-next"),
]
