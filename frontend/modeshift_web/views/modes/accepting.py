"""Lists of ready-made modes to accept, rename or leave: one for each file, or a job's proposals."""

import re
from collections import defaultdict
from dataclasses import replace

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from modeshift.errors import InputError
from modeshift_server.datasets.models import Dataset
from modeshift_server.modes import drafts, services
from modeshift_server.runs.models import Run
from modeshift_server.teams.access import caller, require_role
from modeshift_server.teams.models import Role, Team
from modeshift_web.forms.common import refusals
from modeshift_web.forms.modes import AcceptForm, DraftForm
from modeshift_web.ids import pick
from modeshift_web.views.refusals import refusal_shown
from modeshift_web.views.rights import teams_to_create_in

MOST_FILES = 100
NUMBERED_RUN = re.compile(
    r"(?P<stem>.+?)[ _-]+((run|cycle|trial|test|batch|part|day)[ _-]*)?(?P<number>[0-9]{1,3})", re.I
)


def from_files(request: HttpRequest) -> HttpResponse:
    """For the datasets in the query, which come ticked, or else for the team's newest."""
    teams = teams_to_create_in(request, "Making modes")
    team = get_object_or_404(teams, slug=request.GET["team"]) if "team" in request.GET else teams[0]
    usable = Dataset.objects.usable_by(team).with_latest()
    given = pick(usable, request.GET.getlist("dataset")[:MOST_FILES])
    datasets = given or list(usable.filter(archived=False)[:MOST_FILES])
    versions = [version for dataset in datasets if (version := dataset.latest)]
    names = mode_names([version.dataset.name for version in versions])
    found = {version.pk: drafts.from_stretches(version, name) for version, name in zip(versions, names, strict=True)}
    context = {
        "given": given,
        "teams": () if given else teams,
        "unread": [each for each in given if not each.latest],
        "waiting": next((each for each in given if each.reading), None),
    }
    return _accept(request, found, team, "modes/from_files.html", keep=bool(given), **context)


def mode_names(files: list[str]) -> list[str]:
    """A mode's name for each file. Files that are numbered 1, 2, … as runs of two or more things share a name."""
    stems, numbers = [], defaultdict(list)
    for name in files:
        run = NUMBERED_RUN.fullmatch(name)
        stems.append(run["stem"] if run else name)
        numbers[stems[-1]].append(int(run["number"]) if run else 0)
    counted = all(sorted(each) == list(range(1, len(each) + 1)) for each in numbers.values())
    return stems if counted and 1 < len(numbers) < len(files) else files


def proposals(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.visible_to(request.user), pk=pk)
    if result := run.result:
        with refusal_shown(request):
            found = dict(enumerate(drafts.from_proposal(mode, run.data, run.team) for mode in result.modes))
            return _accept(request, found, run.team, "modes/proposals.html", keep=True, figures=result.figures[:1])
    return redirect(run)


def _kept(rows: list[DraftForm]) -> list[drafts.Draft]:
    """Conditions typed in any one of a mode's rows stand for all of them."""
    ticked = [(row.draft, row.cleaned_data) for row in rows if row.cleaned_data["keep"]]
    known = {given["name"]: given["conditions"] for _, given in ticked if given["conditions"]}
    return [
        replace(draft, name=given["name"], conditions=given["conditions"] or known.get(given["name"], {}))
        for draft, given in ticked
    ]


def _accept(
    request: HttpRequest, found: dict[int, drafts.Draft], team: Team, template: str, *, keep: bool, **context: object
) -> HttpResponse:
    require_role(request.user, team, Role.EDITOR)
    form = AcceptForm(request.POST or None)
    rows = [DraftForm(draft, request.POST or None, keep=keep, prefix=f"mode{key}") for key, draft in found.items()]
    if all(each.is_valid() for each in (form, *rows)):
        kept = _kept(rows)
        with refusals(form):
            if not kept:
                raise InputError("Tick at least one row.")
            modes = services.create_modes(kept, team=team, by=caller(request), extend=form.cleaned_data["extend"])
            modes = list(dict.fromkeys(modes))
            messages.success(request, f"Marked {', '.join(map(str, modes))}.")
            return redirect(reverse("run-new", query={"mode": [mode.pk for mode in modes]}))
    return render(request, template, {"form": form, "rows": rows, "team": team, **context})
