"""The home page: the way through the product, and the latest of the user's work."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from modeshift_server.datasets.models import Dataset
from modeshift_server.paging import first
from modeshift_server.registry.models import AliasRequest, ModelVersion
from modeshift_server.runs.models import Run
from modeshift_server.teams.access import caller
from modeshift_server.teams.models import Role, team_ids
from modeshift_web.views.rights import can_create

LATEST = 6


def home(request: HttpRequest) -> HttpResponse:
    user = caller(request)
    versions = ModelVersion.objects.visible_to(user).filter(archived=False, model__archived=False)
    requests = AliasRequest.objects.filter(team__in=team_ids(user, Role.ADMIN), state=AliasRequest.State.OPEN)
    context = {
        "has_team": user.teams().exists(),
        "can_create": can_create(request),
        "datasets": Dataset.objects.visible_to(user).filter(archived=False).with_latest()[:LATEST],
        "versions": first(versions.prefetch_related("model", "mode"), LATEST),
        "runs": first(Run.objects.visible_to(user).for_list(), LATEST),
        "requests": requests.select_related("version__model", "mode", "created_by")[:LATEST],
    }
    return render(request, "home/home.html", context)


urlpatterns = [path("", home, name="home")]
