"""The operators' pages: workers, queues and plugins; and the site's accounts."""

from django.conf import settings
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from modeshift.core.discovery import catalogue, package_of
from modeshift_server import health
from modeshift_server.jobs.overview import overview
from modeshift_server.teams import operators
from modeshift_server.teams.access import caller, require_operator
from modeshift_server.teams.models import User
from modeshift_web.views.refusals import refusal_shown


def operations(request: HttpRequest) -> HttpResponse:
    context = overview(by=caller(request)) | {
        "health": health.check(),
        "plugins": [(plugin, package_of(plugin.id)) for plugin in catalogue().available.values()],
        "unavailable": catalogue().unavailable.items(),
        "limits": {
            "seconds": settings.JOB_SECONDS,
            "memory": settings.JOB_MEMORY_BYTES,
            "running": settings.TEAM_RUNNING_JOBS,
            "queued": settings.TEAM_QUEUED_JOBS,
        },
    }
    return render(request, "operations/overview.html", context)


def _person(request: HttpRequest, pk: int) -> User:
    require_operator(request.user)
    return get_object_or_404(User, pk=pk)


def people(request: HttpRequest, link: str = "", link_text: str = "") -> HttpResponse:
    require_operator(request.user)
    words = request.GET.get("search", "").strip()
    users = User.objects.filter(username__icontains=words).order_by("username").prefetch_related("memberships__team")
    page = Paginator(users, 100).get_page(request.GET.get("page"))
    context = {"page": page, "link": link, "link_text": link_text}
    return render(request, "operations/people.html", context)


@never_cache
@require_POST
def reset_link(request: HttpRequest, pk: int) -> HttpResponse:
    person = _person(request, pk)
    link = request.build_absolute_uri(operators.password_reset_path(person, by=caller(request)))
    return people(request, link, f"With this link, {person} can choose a new password within three days.")


@require_POST
def set_active(request: HttpRequest, pk: int, active: bool) -> HttpResponse:
    person = _person(request, pk)
    with refusal_shown(request, f"The account of {person} is {'open' if active else 'closed'}."):
        operators.set_active(person, active, by=caller(request))
    return redirect("people")


urlpatterns = [
    path("operations/", operations, name="operations"),
    path("operations/people/", people, name="people"),
    path("operations/people/<int:pk>/reset-link/", reset_link, name="person-reset-link"),
    path("operations/people/<int:pk>/close/", set_active, {"active": False}, name="person-close"),
    path("operations/people/<int:pk>/reopen/", set_active, {"active": True}, name="person-reopen"),
]
