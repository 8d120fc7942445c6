"""Uploading files, and checking and correcting how they were read."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from modeshift.data.recipe import Recipe
from modeshift_server.datasets import uploads
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.teams import sharing
from modeshift_server.teams.access import caller
from modeshift_server.teams.models import Role
from modeshift_web.forms.common import refusals
from modeshift_web.forms.datasets import RecipeForm, UploadForm, column_forms
from modeshift_web.timeline import Timeline
from modeshift_web.views.lookup import chosen_version, visible_dataset
from modeshift_web.views.modes.accepting import MOST_FILES
from modeshift_web.views.rights import rights, teams_to_create_in

PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 12


def upload(request: HttpRequest) -> HttpResponse:
    """The form is sent by htmx and only its errors come back, so that the chosen files stay chosen."""
    user = caller(request)
    teams_to_create_in(request, "Uploading")
    form = UploadForm(user, request.POST or None, request.FILES or None)
    options = RecipeForm(request.POST or None)
    context = {"form": form, "options": options, "limit": uploads.upload_limit()}
    if request.method != "POST":
        return render(request, "datasets/upload.html", context)
    if form.is_valid() and options.is_valid():
        given = form.cleaned_data
        recipe = Recipe(**(given["like"].recipe if given["like"] else {}) | options.values)
        with refusals(form):
            made = uploads.upload(
                given["files"], team=given["team"], by=user, recipe=recipe, simulated=given["simulated"]
            )
            if len(made) == 1:
                return HttpResponseClientRedirect(made[0].get_absolute_url())
            query = {"team": given["team"].slug, "dataset": [each.pk for each in made[:MOST_FILES]]}
            messages.success(request, f"Uploaded {len(made)} files.")
            return HttpResponseClientRedirect(reverse("modes-from-files", query=query))
    return render(request, "datasets/upload_errors.html", context)


def check(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    version = chosen_version(request, dataset)
    recipe = version.recipe if version else dataset.job.payload if dataset.job else {}
    form = RecipeForm(request.POST or None, initial=recipe, version=version)
    columns = column_forms(version, request.POST or None)
    if request.method == "POST":
        sharing.require_owner(dataset, caller(request), Role.EDITOR)
    if all(each.is_valid() for each in (form, *columns)):
        corrections = dict(form.values)
        for column in columns:
            column.correct(corrections)
        if version and version == dataset.latest and corrections == recipe and not dataset.error:
            messages.info(request, "Nothing was changed.")
            return redirect(dataset)
        with refusals(form):
            if new := uploads.reread(dataset, Recipe(**corrections), by=caller(request)):
                messages.success(request, f"Read again as version {new.number}.")
            return redirect(dataset)
    context = {
        "dataset": dataset,
        "version": version,
        "form": form,
        "columns": columns,
        "preview": version and _preview(version),
    } | rights(request, dataset.team)
    return render(request, "datasets/reading.html", context)


def _preview(version: DatasetVersion) -> dict[str, Any]:
    """The first rows as they were read, and the last."""
    data = version.load(version.names[:PREVIEW_COLUMNS])
    timeline = Timeline(data)
    rows = sorted({*range(min(PREVIEW_ROWS, len(data))), len(data) - 1})
    return {
        "head": [timeline.axis["title"]["text"], *(signal.label for signal in data.signals)],
        "rows": [(row + 1, timeline.text(row), data.values[row].tolist()) for row in rows],
    }
