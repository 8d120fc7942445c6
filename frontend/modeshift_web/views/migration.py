"""Models against modes: the matrix of scores, the best base for a mode, and migrating from either."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods, require_POST

from modeshift_server.jobs.queue import workers_alive
from modeshift_server.modes.models import Mode
from modeshift_server.registry.models import ModelVersion, RegisteredModel
from modeshift_server.runs.batches import batch_runs
from modeshift_server.runs.matrix import Cell, Matrix
from modeshift_server.runs.migrating import best_base, migrate_to_modes
from modeshift_server.teams.access import caller, has_role
from modeshift_server.teams.models import Role, Team
from modeshift_web.ids import pick
from modeshift_web.views.lookup import visible_mode, visible_model, visible_version
from modeshift_web.views.refusals import refusal_shown


@require_http_methods(["GET", "HEAD", "POST"])
def model_matrix(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_model(request, pk)
    team = _team(request, model)
    matrix = Matrix.of_model(model, team)
    if request.method == "POST":
        return _fill(request, matrix)
    bases = [None if _served(column) else best_base(column) for column in matrix.columns]
    context = _standing(request, matrix) | {
        "model": model,
        "teams": [each for each in caller(request).teams() if model.versions.usable_by(each).exists()],
        "bases": bases if any(bases) else [],
    }
    return render(request, "migration/matrix.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def mode_bases(request: HttpRequest, pk: int) -> HttpResponse:
    mode = visible_mode(request, pk)
    matrix = Matrix.of_mode(mode)
    if request.method == "POST":
        return _fill(request, matrix)
    cells = sorted(matrix.cells, key=lambda cell: (cell.fit is None, -(cell.fit or 0)))
    context = _standing(request, matrix) | {"mode": mode, "cells": cells, "best": best_base(cells)}
    return render(request, "migration/bases.html", context)


@require_POST
def migrate(request: HttpRequest, pk: int) -> HttpResponse:
    """To the modes in the form, or to all."""
    version = visible_version(request, pk)
    modes = pick(Mode.objects.visible_to(request.user), request.POST.getlist("mode"))
    team = modes[0].team if modes else _team(request, version.model)
    with refusal_shown(request):
        batch = migrate_to_modes(version, team=team, by=caller(request), modes=modes)
        runs = batch_runs(batch)
        return redirect("run", runs[0].pk if len(runs) == 1 else batch.pk)
    return redirect(reverse("model-matrix", args=[version.model_id], query={"team": team.slug}))


def _team(request: HttpRequest, model: RegisteredModel) -> Team:
    """Whose modes are meant: `?team=`, or else the model's own team's, or else those of one that it is shared with."""
    teams = caller(request).teams()
    if "team" in request.GET:
        return get_object_or_404(teams, slug=request.GET["team"])
    sharing = (team for team in teams if model.versions.usable_by(team).exists())
    return teams.filter(pk=model.team_id).first() or next(sharing, None) or get_object_or_404(teams[:1])


def _served(column: list[Cell]) -> bool:
    return any(cell.state == "own" or cell.grade == "good" for cell in column)


def _fill(request: HttpRequest, matrix: Matrix) -> HttpResponse:
    with refusal_shown(request):
        matrix.fill(by=caller(request))
    return redirect(request.get_full_path())


def _standing(request: HttpRequest, matrix: Matrix) -> dict[str, Any]:
    can_edit = has_role(request.user, matrix.team, Role.EDITOR)
    usable = ModelVersion.objects.usable_by(matrix.team, download=True).filter(pk__in=[v.pk for v in matrix.versions])
    return {
        "matrix": matrix,
        "can_edit": can_edit,
        "migratable": set(usable.values_list("pk", flat=True)) if can_edit else set(),
        "no_worker": matrix.waiting and not workers_alive(),
    }


urlpatterns = [
    path("models/<int:pk>/modes/", model_matrix, name="model-matrix"),
    path("models/versions/<int:pk>/migrate/", migrate, name="version-migrate"),
    path("modes/<int:pk>/bases/", mode_bases, name="mode-bases"),
]
