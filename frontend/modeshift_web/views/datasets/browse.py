"""The list of datasets, and a dataset's page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from modeshift_server.datasets.models import Dataset
from modeshift_server.jobs.queue import place_in_queue, workers_alive
from modeshift_web.views.lookup import chosen_version, list_context, visible_dataset
from modeshift_web.views.modes.marking import marking_context
from modeshift_web.views.plot import plot_context
from modeshift_web.views.rights import rights


def datasets(request: HttpRequest) -> HttpResponse:
    context = list_context(request, Dataset.objects.visible_to(request.user).with_latest())
    return render(request, "datasets/list.html", context | {"busy": any(each.reading for each in context["page"])})


def dataset(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    version = chosen_version(request, dataset)
    context = {"dataset": dataset, "version": version} | rights(request, dataset.team)
    if version:
        context |= marking_context(request, version) | plot_context(request, version)
    return render(request, "datasets/detail.html", context)


def progress(request: HttpRequest, pk: int) -> HttpResponse:
    """Polled while a job reads the file."""
    dataset = visible_dataset(request, pk)
    if not (dataset.job and dataset.reading):
        return HttpResponseClientRefresh()
    context = {"dataset": dataset, "place": place_in_queue(dataset.job), "no_worker": not workers_alive()}
    return render(request, "datasets/progress.html", context)
