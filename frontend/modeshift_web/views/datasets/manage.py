"""Renaming, sharing, archiving and deleting a dataset."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from modeshift_server.datasets import services
from modeshift_server.jobs.services import cancel_job
from modeshift_server.teams import sharing
from modeshift_server.teams.access import caller
from modeshift_server.teams.models import Role
from modeshift_web.forms.datasets import DatasetForm
from modeshift_web.views.lookup import visible_dataset
from modeshift_web.views.managing import RETIRING, SHARING, change_shares, retire
from modeshift_web.views.refusals import refusal_shown
from modeshift_web.views.rights import rights


def settings(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    sharing.require_owner(dataset, caller(request), Role.EDITOR)
    action = request.POST.get("action")
    form = DatasetForm(request.POST if action == "save" else None, initial=vars(dataset))
    if form.is_valid():
        services.update(dataset, by=caller(request), **form.cleaned_data)
        return redirect(dataset)
    if action in RETIRING:
        return retire(request, dataset, update=services.update, delete=services.delete, then="datasets")
    with refusal_shown(request):
        if action in SHARING:
            return change_shares(request, dataset)
        if action == "cancel" and dataset.job:
            cancel_job(dataset.job, by=caller(request))
            return redirect(dataset)
    context = {"dataset": dataset, "form": form} | rights(request, dataset.team)
    return render(request, "datasets/settings.html", context)
