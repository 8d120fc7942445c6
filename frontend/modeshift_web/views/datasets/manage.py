"""Renaming, sharing, archiving and deleting a dataset."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from modeshift_server.datasets import services
from modeshift_server.datasets.models import Dataset
from modeshift_server.jobs.services import cancel_job
from modeshift_server.teams import sharing
from modeshift_server.teams.access import caller
from modeshift_server.teams.models import Role
from modeshift_web.forms.datasets import DatasetForm
from modeshift_web.ids import whole_number
from modeshift_web.views.lookup import visible_dataset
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
    if action and action != "save":
        with refusal_shown(request):
            return _act(request, dataset, action)
    context = {"dataset": dataset, "form": form} | rights(request, dataset.team)
    return render(request, "datasets/settings.html", context)


def _act(request: HttpRequest, dataset: Dataset, action: str) -> HttpResponse:
    user = caller(request)
    match action:
        case "delete":
            services.delete(dataset, by=user)
            messages.success(request, f"Deleted {dataset}.")
            return redirect("datasets")
        case "archive" | "restore":
            services.update(dataset, by=user, archived=action == "archive")
            return redirect(dataset)
        case "cancel" if dataset.job:
            cancel_job(dataset.job, by=user)
            return redirect(dataset)
        case "share":
            sharing.share(dataset, request.POST.get("recipient", "").strip(), by=user)
        case "share-all":
            sharing.share(dataset, None, by=user)
        case "unshare":
            sharing.unshare(get_object_or_404(dataset.shares, pk=whole_number(request.POST.get("share", ""))), by=user)
    return redirect("dataset-settings", dataset.pk)
