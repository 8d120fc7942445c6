"""Lists of ready-made modes to accept, rename or leave: one for each file, or a job's proposals."""

from dataclasses import replace

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from modeshift.errors import InputError
from modeshift_server.datasets.models import Dataset
from modeshift_server.modes import drafts, services
from modeshift_server.runs.models import Run
from modeshift_server.teams.access import caller, require_role
from modeshift_server.teams.models import Role, Team
from modeshift_web.forms.common import refusals
from modeshift_web.forms.modes import AcceptForm, DraftForm
from modeshift_web.views.refusals import refusal_shown

MOST_FILES = 100


def from_files(request: HttpRequest) -> HttpResponse:
    teams = caller(request).teams(Role.EDITOR)
    if not teams:
        raise PermissionDenied("Making modes needs the editor role in a team.")
    team = get_object_or_404(teams, slug=request.GET["team"]) if "team" in request.GET else teams[0]
    datasets = Dataset.objects.usable_by(team).filter(archived=False).with_latest()[:MOST_FILES]
    versions = [version for dataset in datasets if (version := dataset.latest)]
    found = {version.pk: drafts.from_stretches(version, version.dataset.name) for version in versions}
    return _accept(request, found, team, keep=False, title="One mode for each file", teams=teams)


def proposals(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.visible_to(request.user), pk=pk)
    if result := run.result:
        with refusal_shown(request):
            found = dict(enumerate(drafts.from_proposal(mode, run.data, run.team) for mode in result.modes))
            return _accept(request, found, run.team, keep=True, title="Proposed modes", figures=result.figures[:1])
    return redirect(run)


def _accept(
    request: HttpRequest, found: dict[int, drafts.Draft], team: Team, *, keep: bool, **context: object
) -> HttpResponse:
    require_role(request.user, team, Role.EDITOR)
    form = AcceptForm(request.POST or None)
    rows = [DraftForm(draft, request.POST or None, keep=keep, prefix=f"mode{key}") for key, draft in found.items()]
    if all(each.is_valid() for each in (form, *rows)):
        kept = [
            replace(row.draft, name=row.cleaned_data["name"], conditions=row.cleaned_data["conditions"])
            for row in rows
            if row.cleaned_data["keep"]
        ]
        with refusals(form):
            if not kept:
                raise InputError("Tick at least one row.")
            modes = services.create_modes(kept, team=team, by=caller(request), extend=form.cleaned_data["extend"])
            messages.success(request, f"Marked {', '.join(dict.fromkeys(map(str, modes)))}.")
            return redirect("modes")
    return render(request, "modes/accept.html", {"form": form, "rows": rows, "team": team, **context})
