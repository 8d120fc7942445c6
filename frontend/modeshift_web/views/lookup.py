"""Fetching what pages show, among what the user may see."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from modeshift_server.datasets.models import Dataset, DatasetVersion
from modeshift_server.modes.models import Mode, Part, PartQuerySet
from modeshift_server.paging import IdPaginator
from modeshift_server.registry.models import ModelVersion, RegisteredModel
from modeshift_web.ids import whole_number
from modeshift_web.views.rights import can_create


def visible_dataset(request: HttpRequest, pk: int) -> Dataset:
    return get_object_or_404(Dataset.objects.visible_to(request.user).select_related("team", "job"), pk=pk)


def visible_data(request: HttpRequest, pk: int) -> DatasetVersion:
    return get_object_or_404(DatasetVersion.objects.visible_to(request.user).select_related("dataset", "team"), pk=pk)


def visible_mode(request: HttpRequest, pk: int) -> Mode:
    return get_object_or_404(Mode.objects.visible_to(request.user).with_parts(), pk=pk)


def visible_model(request: HttpRequest, pk: int) -> RegisteredModel:
    return get_object_or_404(RegisteredModel.objects.visible_to(request.user).select_related("team"), pk=pk)


def visible_version(request: HttpRequest, pk: int) -> ModelVersion:
    return get_object_or_404(ModelVersion.objects.visible_to(request.user).for_list(), pk=pk)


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
        "can_create": can_create(request),
    }
