"""The list of modes, and a mode's pages."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from modeshift_server.modes import services
from modeshift_server.modes.models import Mode, Part
from modeshift_server.modes.statistics import differences, spreads
from modeshift_server.modes.stretches import to_mask
from modeshift_server.teams.access import caller, require_role
from modeshift_server.teams.models import Role
from modeshift_web.forms.common import refusals
from modeshift_web.forms.modes import ModeForm
from modeshift_web.ids import whole_number
from modeshift_web.timeline import Timeline
from modeshift_web.views.lookup import list_context, visible_mode
from modeshift_web.views.managing import RETIRING, retire
from modeshift_web.views.plot import plot_context
from modeshift_web.views.refusals import refusal_shown
from modeshift_web.views.rights import rights

MOST_STRETCHES, MOST_OTHERS = 50, 100


def modes(request: HttpRequest) -> HttpResponse:
    return render(request, "modes/list.html", list_context(request, Mode.objects.visible_to(request.user).with_parts()))


def mode(request: HttpRequest, pk: int) -> HttpResponse:
    mode = visible_mode(request, pk)
    parts = mode.readable_parts
    units = {signal["name"]: signal["unit"] for signal in mode.signals}
    context = {
        "mode": mode,
        **rights(request, mode.team),
        "unreadable": mode.parts.count() - len(parts),
        "simulated": any(part.version.dataset.simulated for part in parts),
        "stretch_count": sum(len(part.stretches) for part in parts),
        "spreads": [(name, units[name], spread, mode.rows - spread.cells) for name, spread in spreads(mode).items()],
        "others": _others(mode),
    }
    if parts:
        part = next((part for part in parts if str(part.pk) == request.GET.get("part")), parts[0])
        context |= {"part": part, "version": part.version, "stretches": _stretches(part)}
        context |= plot_context(request, part.version, part)
    return render(request, "modes/detail.html", context)


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    mode = visible_mode(request, pk)
    require_role(request.user, mode.team, Role.EDITOR)
    action = request.POST.get("action")
    form = ModeForm(request.POST if action == "save" else None, initial=vars(mode))
    if form.is_valid():
        with refusals(form):
            services.update(mode, by=caller(request), **form.cleaned_data)
            return redirect(mode)
    if action and action != "save":
        with refusal_shown(request):
            return _act(request, mode, action)
    return render(request, "modes/edit.html", {"mode": mode, "form": form})


def _act(request: HttpRequest, mode: Mode, action: str) -> HttpResponse:
    user = caller(request)
    match action:
        case _ if action in RETIRING:
            return retire(request, mode, update=services.update, delete=services.delete, then="modes")
        case "drop-unreadable":
            services.drop_unreadable(mode, by=user)
        case "cut":
            part = get_object_or_404(mode.parts.readable(), pk=whole_number(request.POST.get("part", "")))
            stretch = [whole_number(row) for row in request.POST.get("stretch", "").split("-") if row]
            if len(stretch) not in (0, 2):
                raise Http404("Not found.")
            rows = to_mask([stretch] if stretch else None, part.version.rows)
            messages.success(request, f"Cut out {services.cut_rows([mode], part.version, rows, by=user):,} rows.")
    return redirect(mode)


def _stretches(part: Part) -> list[dict[str, Any]]:
    timeline = Timeline(part.version.load(()))
    return [
        {"key": f"{start}-{stop}", "start": timeline.text(start), "end": timeline.text(stop - 1), "rows": stop - start}
        for start, stop in part.stretches[:MOST_STRETCHES]
    ]


def _others(mode: Mode) -> list[tuple[Mode, list]]:
    """The team's modes that have signals in common with this one, the most alike first."""
    others = Mode.objects.filter(team=mode.team, archived=False).exclude(pk=mode.pk).with_parts()
    compared = [(other, found) for other in others.order_by("-id")[:MOST_OTHERS] if (found := differences(mode, other))]
    return sorted(compared, key=lambda pair: abs(pair[1][0].shift))
