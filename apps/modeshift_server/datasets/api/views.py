from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.viewsets import ModelViewSet, ReadOnlyModelViewSet

from modeshift_server.api.shares import ShareViewSet
from modeshift_server.api.views import NO_PUT, attachment, gives_bytes, gives_csv, id_filter, validated
from modeshift_server.datasets import services, uploads
from modeshift_server.datasets.api.serializers import (
    DatasetSerializer,
    DatasetShareSerializer,
    DatasetUploadSerializer,
    DatasetVersionSerializer,
    RereadSerializer,
)
from modeshift_server.datasets.downloads import as_csv, as_parquet
from modeshift_server.datasets.models import Dataset, DatasetShare, DatasetVersion
from modeshift_server.teams.access import caller


class DatasetFilter(filters.FilterSet):
    team = filters.CharFilter("team__slug")
    search = filters.CharFilter("name", "icontains")

    class Meta:
        model = Dataset
        fields = ("name", "archived", "simulated")


class ByDataset(filters.FilterSet):
    dataset = id_filter()


class DatasetViewSet(ModelViewSet):
    queryset = Dataset.objects.none()
    serializer_class = DatasetSerializer
    filterset_class = DatasetFilter
    http_method_names = NO_PUT

    def get_queryset(self) -> QuerySet[Dataset]:
        return Dataset.objects.visible_to(self.request.user).with_latest()

    @extend_schema(request={MultiPartParser.media_type: DatasetUploadSerializer}, responses={201: DatasetSerializer})
    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Upload a file. A small one is read at once; for a large one, poll until `reading` is false."""
        details = validated(DatasetUploadSerializer, request)
        [dataset] = uploads.upload([details.pop("file")], by=caller(request), **details)
        return Response(self.get_serializer(dataset).data, status.HTTP_201_CREATED)

    def perform_update(self, serializer: BaseSerializer) -> None:
        services.update(self.get_object(), by=caller(self.request), **serializer.validated_data)
        serializer.instance = self.get_object()

    def perform_destroy(self, dataset: Dataset) -> None:
        services.delete(dataset, by=caller(self.request))

    @extend_schema(request=RereadSerializer, responses=DatasetSerializer)
    @action(detail=True, methods=["post"])
    def reread(self, request: Request, pk: str) -> Response:
        """Read the uploaded bytes again with corrections, as a new version."""
        uploads.reread(self.get_object(), validated(RereadSerializer, request)["recipe"], by=caller(request))
        return self.retrieve(request)

    @gives_bytes
    @action(detail=True)
    def original(self, request: Request, pk: str) -> FileResponse:
        """The bytes that were uploaded."""
        dataset = self.get_object()
        return attachment(dataset.file_name, dataset.file.open("rb"))


class VersionViewSet(ReadOnlyModelViewSet):
    queryset = DatasetVersion.objects.none()
    serializer_class = DatasetVersionSerializer
    filterset_class = ByDataset

    def get_queryset(self) -> QuerySet[DatasetVersion]:
        return DatasetVersion.objects.visible_to(self.request.user)

    @gives_csv
    @action(detail=True)
    def csv(self, request: Request, pk: str) -> FileResponse:
        """The data as it was read, as clean CSV."""
        return as_csv(self.get_object().load())

    @gives_bytes
    @action(detail=True)
    def parquet(self, request: Request, pk: str) -> FileResponse:
        """The data as it was read, with its units and segments."""
        return as_parquet(self.get_object().load())


class DatasetShareFilter(filters.FilterSet):
    dataset = id_filter("subject")


class DatasetShareViewSet(ShareViewSet):
    """Who else may read the datasets of the caller's teams."""

    queryset = DatasetShare.objects.all()
    serializer_class = DatasetShareSerializer
    filterset_class = DatasetShareFilter
