"""Fetching what the pages of datasets and modes show, among what the user may see."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from modeshift_server.datasets.models import Dataset, DatasetVersion
from modeshift_server.modes.models import Part, PartQuerySet
from modeshift_server.paging import IdPaginator
from modeshift_server.teams.access import caller
from modeshift_server.teams.models import Role


def visible_dataset(request: HttpRequest, pk: int) -> Dataset:
    return get_object_or_404(Dataset.objects.visible_to(request.user).select_related("team", "job"), pk=pk)


def visible_version(request: HttpRequest, pk: int) -> DatasetVersion:
    return get_object_or_404(DatasetVersion.objects.visible_to(request.user).select_related("dataset", "team"), pk=pk)


def chosen_version(request: HttpRequest, dataset: Dataset) -> DatasetVersion | None:
    """The version that `?version=` numbers, or else the latest."""
    if "version" not in request.GET:
        return dataset.latest
    return get_object_or_404(dataset.versions, number=whole_number(request.GET["version"]))


def marked_parts(request: HttpRequest, version: DatasetVersion) -> PartQuerySet:
    parts = Part.objects.visible_to(request.user).readable().filter(version=version, mode__archived=False)
    return parts.select_related("mode").order_by("mode__name")


def list_context(request: HttpRequest, rows: QuerySet) -> dict[str, Any]:
    """A page of the rows that "partials/search.html" asks for."""
    found = rows.filter(archived="archived" in request.GET, name__icontains=request.GET.get("search", ""))
    return {
        "page": IdPaginator(found, 50).get_page(request.GET.get("page")),
        "can_edit": caller(request).teams(Role.EDITOR).exists(),
    }


def whole_number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 18):
        raise Http404("Not found.")
    return int(text)
