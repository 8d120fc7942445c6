"""Models, their versions and their shares."""

import io
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from modeshift_server.api.shares import ShareViewSet
from modeshift_server.api.views import NO_PUT, attachment, gives_bytes, id_filter, validated
from modeshift_server.registry import aliases, files, publishing, services
from modeshift_server.registry.api.serializers import (
    ModelShareSerializer,
    ReferenceSerializer,
    RegisteredModelSerializer,
    VersionSerializer,
    VersionUploadSerializer,
)
from modeshift_server.registry.models import ModelShare, ModelVersion, RegisteredModel
from modeshift_server.registry.search import ModelFilter, VersionFilter
from modeshift_server.teams.access import caller


class ModelViewSet(mixins.UpdateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """The models of the caller's teams, and those shared with them. A model begins with its first version."""

    queryset = RegisteredModel.objects.none()
    serializer_class = RegisteredModelSerializer
    filterset_class = ModelFilter
    http_method_names = NO_PUT

    def get_queryset(self) -> QuerySet[RegisteredModel]:
        return RegisteredModel.objects.visible_to(self.request.user).for_list()

    def perform_update(self, serializer: BaseSerializer) -> None:
        model = self.get_object()
        services.update_model(model, by=caller(self.request), **serializer.validated_data)
        serializer.instance = self.get_queryset().get(pk=model.pk)

    def perform_destroy(self, model: RegisteredModel) -> None:
        services.delete_model(model, by=caller(self.request))


class VersionViewSet(viewsets.ModelViewSet):
    queryset = ModelVersion.objects.none()
    serializer_class = VersionSerializer
    filterset_class = VersionFilter
    http_method_names = NO_PUT

    def get_queryset(self) -> QuerySet[ModelVersion]:
        return ModelVersion.objects.visible_to(self.request.user).for_list()

    @extend_schema(request={MultiPartParser.media_type: VersionUploadSerializer}, responses={201: VersionSerializer})
    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Publish a model file that was made elsewhere."""
        version = publishing.upload(by=caller(request), **validated(VersionUploadSerializer, request))
        return Response(self._shown(version), status.HTTP_201_CREATED)

    def perform_update(self, serializer: BaseSerializer) -> None:
        serializer.instance = version = self.get_object()
        services.update_version(version, by=caller(self.request), **serializer.validated_data)

    def perform_destroy(self, version: ModelVersion) -> None:
        services.delete_version(version, by=caller(self.request))

    @extend_schema(parameters=[ReferenceSerializer])
    @action(detail=False)
    def resolve(self, request: Request) -> Response:
        """The version that an alias means in a mode, now or at an earlier time."""
        return Response(self._shown(aliases.resolve(user=request.user, **validated(ReferenceSerializer, request))))

    @gives_bytes
    @action(detail=True)
    def file(self, request: Request, pk: str) -> FileResponse:
        """The .msm model file."""
        return self._download(onnx=False)

    @gives_bytes
    @action(detail=True)
    def onnx(self, request: Request, pk: str) -> FileResponse:
        """A zip of model.onnx and check.json."""
        return self._download(onnx=True)

    def _download(self, *, onnx: bool) -> FileResponse:
        name, content = files.download(self.get_object(), by=caller(self.request), onnx=onnx)
        return attachment(name, io.BytesIO(content))

    def _shown(self, version: ModelVersion) -> dict[str, Any]:
        return self.get_serializer(self.get_queryset().get(pk=version.pk)).data


class ShareFilter(filters.FilterSet):
    model = id_filter("subject")


class ModelShareViewSet(ShareViewSet):
    """Who else may use the models of the caller's teams."""

    queryset = ModelShare.objects.all()
    serializer_class = ModelShareSerializer
    filterset_class = ShareFilter
