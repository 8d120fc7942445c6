"""A version's model card, and several versions side by side."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from modeshift_server.paging import first
from modeshift_server.registry import services
from modeshift_server.registry.access import may_download
from modeshift_server.registry.models import ModelVersion
from modeshift_server.runs.models import Run
from modeshift_server.runs.services import reproduce
from modeshift_server.teams.access import caller
from modeshift_server.teams.models import Role
from modeshift_server.teams.sharing import require_owner
from modeshift_web.forms.registry import NoteForm
from modeshift_web.ids import pick
from modeshift_web.views.lookup import visible_version
from modeshift_web.views.managing import RETIRING, retire
from modeshift_web.views.refusals import cleaned, refusal_shown
from modeshift_web.views.rights import can_create, rights
from modeshift_web.views.runs.following import provenance

MOST_COMPARED = 12


def version(request: HttpRequest, pk: int) -> HttpResponse:
    version, user = visible_version(request, pk), caller(request)
    if request.method == "POST":
        require_owner(version.model, user, Role.EDITOR)
        with refusal_shown(request):
            return _act(request, version, request.POST.get("action", ""))
        return redirect(version)

    own_runs = Run.objects.visible_to(user)
    run = own_runs.filter(version=version).first()
    context = {
        "version": version,
        "run": run,
        "parent": ModelVersion.objects.visible_to(user).filter(pk=version.parent_id or 0).first(),
        "uses": first(own_runs.filter(used_versions=version), 10).for_list(),
        "may_download": may_download(version, user),
        "signals": [("Input", version.inputs), ("Output", version.outputs)],
        **(provenance(run, user) | {"given_models": []} if run else {}),
    }
    return render(request, "registry/version.html", context | rights(request, version.team))


def compare(request: HttpRequest) -> HttpResponse:
    versions = pick(ModelVersion.objects.visible_to(request.user).for_list(), request.GET.getlist("model"))
    if len(versions) > MOST_COMPARED:
        messages.info(request, f"These are the first {MOST_COMPARED} of the {len(versions)} versions.")
        versions = versions[:MOST_COMPARED]
    settings = [version.origin.get("params", {}) for version in versions]
    names = dict.fromkeys(name for params in settings for name in params)
    rows = {name: [params.get(name) for params in settings] for name in names}
    context = {
        "versions": versions,
        "differences": [(name, values) for name, values in rows.items() if any(v != values[0] for v in values)],
        "can_create": can_create(request),
    }
    return render(request, "registry/compare.html", context)


def _act(request: HttpRequest, version: ModelVersion, action: str) -> HttpResponse:
    user = caller(request)
    match action:
        case "reproduce":
            return redirect(reproduce(version, by=user))
        case _ if action in RETIRING:
            update, delete = services.update_version, services.delete_version
            return retire(request, version, update=update, delete=delete, then=version.model)
        case "note":
            services.update_version(version, by=user, **cleaned(NoteForm(request.POST)))
    return redirect(version)
