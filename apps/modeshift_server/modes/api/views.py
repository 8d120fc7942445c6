from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.viewsets import ModelViewSet

from modeshift_server.api.views import NO_PUT, gives_bytes, gives_csv, id_filter, validated
from modeshift_server.datasets.downloads import as_csv, as_parquet
from modeshift_server.modes import drafts, services
from modeshift_server.modes.api.serializers import (
    ModeFromRuleSerializer,
    ModeSerializer,
    ModesFromColumnSerializer,
    NewModeSerializer,
    OnVersionSerializer,
    PartSerializer,
)
from modeshift_server.modes.frozen import mode_recording
from modeshift_server.modes.models import Mode
from modeshift_server.modes.stretches import Mask, to_mask
from modeshift_server.teams.access import caller


class ModeFilter(filters.FilterSet):
    team = filters.CharFilter("team__slug")
    search = filters.CharFilter("name", "icontains")
    dataset = id_filter("parts__version__dataset", distinct=True)

    class Meta:
        model = Mode
        fields = ("name", "archived")


class ModeViewSet(ModelViewSet):
    queryset = Mode.objects.none()
    serializer_class = ModeSerializer
    filterset_class = ModeFilter
    http_method_names = NO_PUT

    def get_queryset(self) -> QuerySet[Mode]:
        return Mode.objects.visible_to(self.request.user).with_parts()

    @extend_schema(request=NewModeSerializer, responses={201: ModeSerializer})
    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        given = validated(NewModeSerializer, request)
        rows = {part["version"]: _mask(part) for part in given["parts"]}
        draft = drafts.Draft(given["name"], rows, given.get("conditions", {}), given["description"])
        [mode] = services.create_modes([draft], team=given["team"], by=caller(request))
        return Response(self.get_serializer(mode).data, status.HTTP_201_CREATED)

    def perform_update(self, serializer: BaseSerializer) -> None:
        services.update(self.get_object(), by=caller(self.request), **serializer.validated_data)
        serializer.instance = self.get_object()

    def perform_destroy(self, mode: Mode) -> None:
        services.delete(mode, by=caller(self.request))

    @extend_schema(request=ModesFromColumnSerializer, responses={201: ModeSerializer(many=True)})
    @action(detail=False, methods=["post"], url_path="from-column", pagination_class=None, filterset_class=None)
    def from_column(self, request: Request) -> Response:
        """Make a mode for each value of a column, such as a grade or a set value."""
        given = validated(ModesFromColumnSerializer, request)
        team, extend = given.pop("team"), given.pop("extend")
        modes = services.create_modes(drafts.from_column(**given), team=team, by=caller(request), extend=extend)
        return Response(self.get_serializer(modes, many=True).data, status.HTTP_201_CREATED)

    @extend_schema(request=ModeFromRuleSerializer, responses={201: ModeSerializer})
    @action(detail=False, methods=["post"], url_path="from-rule")
    def from_rule(self, request: Request) -> Response:
        """Make a mode of the rows where `at_least` <= `signal` < `below`."""
        given = validated(ModeFromRuleSerializer, request)
        team, extend = given.pop("team"), given.pop("extend")
        [mode] = services.create_modes([drafts.from_rule(**given)], team=team, by=caller(request), extend=extend)
        return Response(self.get_serializer(mode).data, status.HTTP_201_CREATED)

    @extend_schema(request=PartSerializer)
    @action(detail=True, methods=["post"])
    def add(self, request: Request, pk: str) -> Response:
        """Add stretches to the mode."""
        mode, part = self.get_object(), validated(PartSerializer, request)
        services.add_rows(mode, part["version"], _mask(part), by=caller(request))
        return self.retrieve(request)

    @extend_schema(request=PartSerializer)
    @action(detail=True, methods=["post"])
    def cut(self, request: Request, pk: str) -> Response:
        """Take stretches out of the mode. Jobs that have been submitted keep the rows that they had."""
        mode, part = self.get_object(), validated(PartSerializer, request)
        services.cut_rows([mode], part["version"], _mask(part), by=caller(request))
        return self.retrieve(request)

    @extend_schema(request=OnVersionSerializer)
    @action(detail=True, methods=["post"])
    def move(self, request: Request, pk: str) -> Response:
        """Move the mode's stretches to another version of the same dataset, keeping their times."""
        mode = self.get_object()
        services.move_modes([mode], validated(OnVersionSerializer, request)["version"], by=caller(request))
        return self.retrieve(request)

    @gives_csv
    @action(detail=True)
    def csv(self, request: Request, pk: str) -> FileResponse:
        return as_csv(mode_recording(self.get_object()))

    @gives_bytes
    @action(detail=True)
    def parquet(self, request: Request, pk: str) -> FileResponse:
        """The mode's rows, with their units, segments and conditions."""
        return as_parquet(mode_recording(self.get_object()))


def _mask(part: dict[str, Any]) -> Mask:
    return to_mask(part.get("stretches"), part["version"].rows)
