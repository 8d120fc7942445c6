"""Approving versions, deciding on requests, undoing moves, and an alias's history."""

from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from modeshift_server.registry import aliases
from modeshift_server.registry.models import AliasEntry, AliasRequest
from modeshift_server.teams.access import caller
from modeshift_server.teams.models import Role
from modeshift_server.teams.sharing import require_owner
from modeshift_web.forms.common import refusals
from modeshift_web.forms.registry import ApprovalForm, MomentForm, ReasonForm
from modeshift_web.ids import pick
from modeshift_web.views.lookup import visible_model
from modeshift_web.views.refusals import cleaned, refusal_shown
from modeshift_web.views.rights import rights


def approve(request: HttpRequest, pk: int) -> HttpResponse:
    """Put versions into use, all or none, or ask an admin to. Those in the query, or else each mode's newest."""
    model, user = visible_model(request, pk), caller(request)
    require_owner(model, user, Role.EDITOR)
    versions = model.versions.for_list()
    newest = model.versions.filter(archived=False).values("mode").annotate(last=Max("pk")).values("last")
    offered = pick(versions, request.GET.getlist("version")) or list(versions.filter(pk__in=newest).order_by("number"))
    form = ApprovalForm(offered, request.POST or None)
    if form.is_valid():
        move = aliases.set_alias if request.POST.get("action") == "approve" else aliases.request_alias
        with refusals(form), transaction.atomic():
            for version in form.cleaned_data.pop("versions"):
                move(version, by=user, **form.cleaned_data)
            return redirect(model)
    return render(request, "registry/approve.html", {"model": model, "form": form} | rights(request, model.team))


def history(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_model(request, pk)
    require_owner(model, request.user, Role.VIEWER)
    moves = model.history.select_related("mode", "version", "created_by", "requested_by")
    declined = AliasRequest.objects.filter(version__model=model, state=AliasRequest.State.DECLINED)
    form = MomentForm(request.GET if request.GET.get("at") else None)
    context = {
        "model": model,
        "form": form,
        "then": aliases.in_use_at(model, form.cleaned_data["at"]) if form.is_valid() else None,
        "page": Paginator(moves, 50).get_page(request.GET.get("page")),
        "declined": declined.select_related("version__model", "mode", "created_by", "decided_by")[:20],
    }
    return render(request, "registry/history.html", context)


@require_POST
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    entry = get_object_or_404(AliasEntry.objects.visible_to(request.user), pk=pk)
    move = aliases.retire if request.POST.get("action") == "retire" else aliases.roll_back
    with refusal_shown(request):
        move(entry, by=caller(request), **cleaned(ReasonForm(request.POST)))
    return redirect(entry.model)


@require_POST
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    asked = get_object_or_404(AliasRequest.objects.visible_to(request.user), pk=pk)
    approve = request.POST.get("action") == "approve"
    with refusal_shown(request):
        aliases.decide(asked, by=caller(request), approve=approve, answer=cleaned(ReasonForm(request.POST))["reason"])
    return redirect(asked.version.model)
