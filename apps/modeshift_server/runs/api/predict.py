"""Running a model version: on rows that come with the request, or its own fit again."""

from typing import Any

import numpy as np
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet, ViewSet

from modeshift.core.prediction import Horizon
from modeshift.core.result import plain
from modeshift.data.limits import MAX_COLUMNS, lowered
from modeshift.data.recording import Array, Recording, quoted
from modeshift.errors import InputError
from modeshift_server.api.fields import BoundedDict
from modeshift_server.api.views import validated
from modeshift_server.registry.aliases import resolve
from modeshift_server.registry.models import ModelVersion
from modeshift_server.runs import services
from modeshift_server.runs.api.runs import accepted
from modeshift_server.runs.api.serializers import RunSerializer
from modeshift_server.runs.models import Run
from modeshift_server.runs.predictions import predict_rows
from modeshift_server.teams.access import caller

MAX_FILE_BYTES = 16 * 2**20
COLUMN = {"type": "array", "items": {"type": ["number", "null"]}}


@extend_schema_field(COLUMN)
class ColumnField(serializers.Field):
    """Numbers, with null for a missing one. One NumPy call checks them, where a ListField would take each in turn."""

    def to_internal_value(self, data: Any) -> Array:
        try:
            column = np.array(data, np.float64)
        except (TypeError, ValueError, OverflowError):
            column = None
        if column is None or column.ndim != 1 or not len(column):
            raise serializers.ValidationError("Give a list of numbers, with null for a missing one.")
        return column


@extend_schema_field({"oneOf": [{"type": "integer", "minimum": 1}, {"type": "string", "enum": ["free"]}]})
class HorizonField(serializers.Field):
    def to_internal_value(self, data: Any) -> Horizon:
        return "free" if data == "free" else serializers.IntegerField(min_value=1).run_validation(data)


class RowsSerializer(serializers.Serializer):
    columns = BoundedDict(
        child=ColumnField(), most=MAX_COLUMNS, required=False, help_text="Each signal's values, by name."
    )
    units = BoundedDict(child=serializers.CharField(allow_null=True), most=MAX_COLUMNS, default=dict)
    sample_time_s = serializers.FloatField(default=None, allow_null=True)
    file = serializers.FileField(required=False, help_text="In place of `columns`: any file that can be uploaded.")
    horizon = HorizonField(default="free")
    warmup = serializers.IntegerField(min_value=0, max_value=2**31, default=None, allow_null=True)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        # A misspelt "units" would otherwise switch off the very check that it was sent for.
        if unknown := [name for name in self.initial_data if name not in self.fields]:
            raise serializers.ValidationError(f"There is no field {quoted(unknown)}. There are {quoted(self.fields)}.")
        if bool(given.get("columns")) == ("file" in given):
            raise serializers.ValidationError("Give either `columns` or a `file`.")
        if "file" in given and (given["units"] or given["sample_time_s"] is not None):
            raise serializers.ValidationError("A file states its own units and sample time.")
        if stray := [name for name in given["units"] if name not in given["columns"]]:
            raise serializers.ValidationError(f"There is a unit for {quoted(stray)}, but no column.")
        return given


class AliasRowsSerializer(RowsSerializer):
    reference = serializers.CharField(help_text="team/name@alias, team/name@3 or team/name@latest.")
    mode = serializers.CharField(default="", allow_blank=True, help_text="A mode's name. Needed if there are several.")


class PredictionSerializer(serializers.Serializer):
    version = serializers.IntegerField()
    reference = serializers.CharField(help_text="The numbered version that answered.")
    checksum = serializers.CharField()
    mode = serializers.CharField(allow_null=True)
    grade = serializers.CharField(help_text="That version's verdict: good, fair, poor or unknown.")
    horizon = HorizonField()
    outputs = serializers.DictField(child=ColumnField(), help_text="One value for each row.")
    units = serializers.DictField(child=serializers.CharField(allow_null=True))
    predicted = serializers.ListField(child=serializers.BooleanField(), help_text="False in a warm-up row.")
    diverged_at = serializers.IntegerField(allow_null=True)
    warnings = serializers.ListField(child=serializers.DictField())


ANSWERS = {200: PredictionSerializer, 202: RunSerializer}


class VersionActions(GenericViewSet):
    queryset = ModelVersion.objects.none()
    read_only_actions = {"predict"}

    def get_queryset(self) -> QuerySet[ModelVersion]:
        return ModelVersion.objects.visible_to(self.request.user).select_related("model__team", "mode")

    @extend_schema(request=RowsSerializer, responses=ANSWERS)
    @action(detail=True, methods=["post"])
    def predict(self, request: Request, pk: str) -> Response:
        """Predict rows. A large request is answered with a run, whose prediction is a download."""
        return _answer(request, self.get_object(), validated(RowsSerializer, request))

    @extend_schema(request=None, responses={202: RunSerializer})
    @action(detail=True, methods=["post"])
    def reproduce(self, request: Request, pk: str) -> Response:
        """Repeat the run that made this version. The new run's `reproduced` says whether the file is the same."""
        return accepted(services.reproduce(self.get_object(), by=caller(request)))


class PredictByAlias(ViewSet):
    read_only_actions = {"predict"}

    @extend_schema(request=AliasRowsSerializer, responses=ANSWERS)
    def predict(self, request: Request) -> Response:
        """Predict rows with the version that an alias means now."""
        given = validated(AliasRowsSerializer, request)
        return _answer(request, resolve(given["reference"], user=request.user, mode=given["mode"]), given)


def _answer(request: Request, version: ModelVersion, given: dict[str, Any]) -> Response:
    data = _recording(version, given)
    answer = predict_rows(version, data, by=caller(request), horizon=given["horizon"], warmup=given["warmup"])
    if isinstance(answer, Run):
        return accepted(answer)
    return Response(
        {
            "version": version.pk,
            "reference": version.reference,
            "checksum": version.checksum,
            "mode": version.mode and version.mode.name,
            "grade": version.grade,
            "horizon": answer.horizon,
            "outputs": dict(zip(version.output_names, plain(answer.y.T), strict=True)),
            "units": {signal["name"]: signal["unit"] for signal in version.outputs},
            "predicted": answer.predicted.tolist(),
            "diverged_at": answer.diverged_at,
            "warnings": [warning.model_dump() for warning in answer.warnings],
        }
    )


def _recording(version: ModelVersion, given: dict[str, Any]) -> Recording:
    if file := given.get("file"):
        from modeshift.data.reading import read

        if file.size > MAX_FILE_BYTES:
            raise InputError(
                f"A file to predict may have {MAX_FILE_BYTES >> 20} MiB. Upload a larger one as a dataset."
            )
        with lowered():
            return read(file.read(), name=file.name, signals=[*version.input_names, *version.output_names])
    return Recording.from_arrays(
        given["columns"], units=given["units"], sample_time=given["sample_time_s"], name="the request"
    )
