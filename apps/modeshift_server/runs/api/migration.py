"""Models against modes: the matrix of scores, the best base, migration to many modes, and the family tree."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from modeshift_server.api.fields import BoundedDict, TeamField
from modeshift_server.api.views import validated
from modeshift_server.jobs.models import Job
from modeshift_server.modes.models import Mode
from modeshift_server.registry.family import family
from modeshift_server.registry.models import ModelVersion, RegisteredModel
from modeshift_server.runs.api.serializers import MAX_SETTINGS, BatchSerializer, ids
from modeshift_server.runs.matrix import Matrix
from modeshift_server.runs.migrating import best_base, migrate_to_modes
from modeshift_server.teams.access import caller


class WhoseModesSerializer(serializers.Serializer):
    team = TeamField(help_text="Whose modes to use.")


class MigrationOrderSerializer(WhoseModesSerializer):
    modes = ids(Mode, "By default, all that suit.")
    params = BoundedDict(most=MAX_SETTINGS, default=dict)


class CellSerializer(serializers.Serializer):
    version = serializers.IntegerField(source="version.pk")
    mode = serializers.IntegerField(source="mode.pk")
    state = serializers.CharField(help_text="unfit, empty, waiting, failed, scored, or own (the version's own mode).")
    fit = serializers.FloatField(allow_null=True, help_text="In free run, of the weakest output, in percent.")
    grade = serializers.CharField()
    seen = serializers.BooleanField(help_text="The version was made from some of these rows, so the fit may flatter.")
    diverged = serializers.BooleanField()
    scores = serializers.ListField(child=serializers.DictField())
    run = serializers.IntegerField(source="run.pk", allow_null=True)


class BestBaseSerializer(serializers.Serializer):
    mode = serializers.IntegerField(source="mode.pk")
    version = serializers.IntegerField(source="version.pk")


class MatrixSerializer(serializers.Serializer):
    cells = CellSerializer(many=True)
    best_bases = BestBaseSerializer(many=True)


class RelativeSerializer(serializers.Serializer):
    version = serializers.IntegerField(source="version.pk")
    name = serializers.CharField(source="version")
    depth = serializers.IntegerField(help_text="Its parent is the nearest earlier entry that is one less deep.")
    conditions = serializers.DictField(source="version.conditions")
    grade = serializers.CharField(source="version.grade")


def _shown(matrix: Matrix) -> Response:
    bases = [base for column in matrix.columns if (base := best_base(column))]
    return Response(MatrixSerializer({"cells": matrix.cells, "best_bases": bases}).data)


def _accepted(batch: Job) -> Response:
    return Response(BatchSerializer(batch).data, status.HTTP_202_ACCEPTED)


class _Visible(GenericViewSet):
    filter_backends = ()
    pagination_class = None

    def get_queryset(self) -> QuerySet:
        rows: Any = super().get_queryset()
        return rows.visible_to(self.request.user)


class ModelActions(_Visible):
    queryset = RegisteredModel.objects.all()

    @extend_schema(parameters=[WhoseModesSerializer], responses=MatrixSerializer)
    @action(detail=True)
    def matrix(self, request: Request, pk: str) -> Response:
        """Each version's free-run score on each of a team's modes."""
        return _shown(Matrix.of_model(self.get_object(), validated(WhoseModesSerializer, request)["team"]))

    @extend_schema(request=WhoseModesSerializer, responses={202: BatchSerializer})
    @matrix.mapping.post
    def fill(self, request: Request, pk: str) -> Response:
        """Queue a batch that scores the cells that are missing."""
        matrix = Matrix.of_model(self.get_object(), validated(WhoseModesSerializer, request)["team"])
        return _accepted(matrix.fill(by=caller(request)))

    @extend_schema(responses=RelativeSerializer(many=True))
    @action(detail=True)
    def family(self, request: Request, pk: str) -> Response:
        """The model's versions with their parents and children, each before its own children."""
        return Response(RelativeSerializer(family(self.get_object(), request.user), many=True).data)


class ModeActions(_Visible):
    queryset = Mode.objects.with_parts()

    @extend_schema(responses=MatrixSerializer)
    @action(detail=True)
    def bases(self, request: Request, pk: str) -> Response:
        """The versions that could be migrated to this mode, with their scores on it and the best of them."""
        return _shown(Matrix.of_mode(self.get_object()))

    @extend_schema(request=None, responses={202: BatchSerializer})
    @bases.mapping.post
    def score_bases(self, request: Request, pk: str) -> Response:
        """Queue a batch that scores those that have no score yet."""
        return _accepted(Matrix.of_mode(self.get_object()).fill(by=caller(request)))


class MigrateVersion(_Visible):
    queryset = ModelVersion.objects.all()

    @extend_schema(request=MigrationOrderSerializer, responses={202: BatchSerializer})
    @action(detail=True, methods=["post"])
    def migrate(self, request: Request, pk: str) -> Response:
        """Queue a batch that migrates this version to the given modes, or to all that have not had it."""
        version = self.get_object()
        return _accepted(migrate_to_modes(version, by=caller(request), **validated(MigrationOrderSerializer, request)))
