"""The panel beside a dataset's plot, where its modes are listed and marked."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from modeshift.errors import InputError
from modeshift.evaluation.figures import colour
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes import services
from modeshift_server.modes.models import Mode
from modeshift_server.teams.access import caller
from modeshift_server.teams.models import Role, Team
from modeshift_web.forms.common import refusals
from modeshift_web.forms.modes import ColumnForm, RuleForm, StretchForm
from modeshift_web.views.lookup import marked_parts, visible_data

WAYS = {form.prefix: form for form in (StretchForm, ColumnForm, RuleForm)}


def marking_context(request: HttpRequest, version: DatasetVersion) -> dict[str, Any]:
    """What "modes/marking.html" needs."""
    teams, parts = _teams(request, version), marked_parts(request, version)
    return {
        "version": version,
        "parts": [(part, colour(number)) for number, part in enumerate(parts)],
        "movable": _movable(version, teams),
        "names": Mode.objects.filter(team__in=teams, archived=False).values_list("name", flat=True)[:200],
        "ways": {name: form(version, teams) for name, form in WAYS.items()} if teams else {},
        "open": "column" if version.summary["labels"] and not parts else "",
    }


@require_POST
def mark(request: HttpRequest, pk: int) -> HttpResponse:
    version = visible_data(request, pk)
    teams = _teams(request, version)
    if not teams:
        raise PermissionDenied("Marking modes needs the editor role.")
    way = request.POST.get("way", "")
    if way not in WAYS:
        try:
            services.move_modes(_movable(version, teams), version, by=caller(request))
        except InputError as refusal:
            return _panel(request, version, problem=str(refusal))
        return _panel(request, version, done="The modes are now on this version.")
    form = WAYS[way](version, teams, request.POST)
    if form.is_valid():
        with refusals(form):
            return _panel(request, version, done=form.save(caller(request)), open="" if way == "column" else way)
    context = marking_context(request, version)
    context["ways"][way] = form
    return render(request, "modes/marking.html", context | {"open": way})


def _panel(request: HttpRequest, version: DatasetVersion, **more: Any) -> HttpResponse:
    response = render(request, "modes/marking.html", marking_context(request, version) | more)
    return trigger_client_event(response, "modeschange")


def _teams(request: HttpRequest, version: DatasetVersion) -> QuerySet[Team]:
    """The teams for which the user may mark modes here."""
    teams = caller(request).teams(Role.EDITOR)
    usable = [team.pk for team in teams if DatasetVersion.objects.usable_by(team).filter(pk=version.pk).exists()]
    return teams.filter(pk__in=usable)


def _movable(version: DatasetVersion, teams: QuerySet[Team]) -> list[Mode]:
    return [part.mode for part in services.movable_parts(version).filter(team__in=teams, mode__archived=False)]
