"""Runs and batches. Cancel them, delete them and read their logs under /jobs/, by the same id."""

import io
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet, ReadOnlyModelViewSet

from modeshift_server.api.views import attachment, gives_csv, id_filter, validated
from modeshift_server.jobs.models import BATCH, Job, State
from modeshift_server.runs import batches, services
from modeshift_server.runs.api.serializers import BatchOrderSerializer, BatchSerializer, OrderSerializer, RunSerializer
from modeshift_server.runs.models import Run
from modeshift_server.teams.access import caller


def accepted(run: Run) -> Response:
    return Response(RunSerializer(run).data, status.HTTP_202_ACCEPTED)


class RunFilter(filters.FilterSet):
    team = filters.CharFilter("team__slug")
    state = filters.ChoiceFilter("job__state", choices=State.choices)
    batch = id_filter("job__parent")
    mode = id_filter()
    version = id_filter()
    uses = id_filter("used_versions")

    class Meta:
        model = Run
        fields = ("plugin", "role")


class RunViewSet(ReadOnlyModelViewSet):
    queryset = Run.objects.none()
    serializer_class = RunSerializer
    filterset_class = RunFilter
    lookup_field = "job_id"
    lookup_url_kwarg = "pk"

    def get_queryset(self) -> QuerySet[Run]:
        return Run.objects.visible_to(self.request.user).for_list()

    @extend_schema(request=OrderSerializer, responses={202: RunSerializer})
    def create(self, request: Request) -> Response:
        """Queue a plugin run. Poll it until `done`."""
        return accepted(services.start_run(by=caller(request), **validated(OrderSerializer, request)))

    @extend_schema(request=None, responses={202: RunSerializer})
    @action(detail=True, methods=["post"])
    def again(self, request: Request, pk: str) -> Response:
        """Queue the same run, on the rows as they were then."""
        return accepted(services.run_again(self.get_object(), by=caller(request)))

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def result(self, request: Request, pk: str) -> FileResponse:
        """The same as the command line's result.json."""
        return attachment(f"result-{pk}.json", self._succeeded().result_file.open("rb"), "application/json")

    @extend_schema(responses={(200, "text/html"): OpenApiTypes.STR})
    @action(detail=True)
    def report(self, request: Request, pk: str) -> FileResponse:
        """The result as one page that needs no server."""
        from modeshift.evaluation.report import render_report

        result: Any = self._succeeded().result
        return attachment(f"report-{pk}.html", io.BytesIO(render_report(result).encode()), "text/html; charset=utf-8")

    @gives_csv
    @action(detail=True)
    def prediction(self, request: Request, pk: str) -> FileResponse:
        run = self._succeeded()
        if not run.has_prediction:
            raise NotFound("This run gave no prediction.")
        return attachment(f"prediction-{pk}.csv", run.prediction_file.open("rb"), "text/csv")

    def _succeeded(self) -> Run:
        run = self.get_object()
        if not run.result_file:
            raise NotFound(f"This run has no result: its state is '{run.job.state}'. {run.job.error}".strip())
        return run


class BatchViewSet(mixins.RetrieveModelMixin, GenericViewSet):
    queryset = Job.objects.none()
    serializer_class = BatchSerializer

    def get_queryset(self) -> QuerySet[Job]:
        return Job.objects.visible_to(self.request.user).filter(kind=BATCH)

    @extend_schema(request=BatchOrderSerializer, responses={202: BatchSerializer})
    def create(self, request: Request) -> Response:
        """Queue one plugin over many modes, a grid of parameters, or both."""
        given = validated(BatchOrderSerializer, request)
        team = given.pop("team")
        return self._accepted(batches.start_batch(batches.expand(**given), team=team, by=caller(request)))

    @extend_schema(request=None, responses={202: BatchSerializer})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Queue the runs that failed or were cancelled, as a new batch."""
        return self._accepted(batches.retry(self.get_object(), by=caller(request)))

    def _accepted(self, batch: Job) -> Response:
        return Response(self.get_serializer(batch).data, status.HTTP_202_ACCEPTED)
