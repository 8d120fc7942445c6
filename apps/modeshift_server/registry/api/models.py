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

from modeshift_server.datasets.api.views import gives_bytes, validated
from modeshift_server.registry import aliases, files, services, shares
from modeshift_server.registry.api.serializers import (
    ModelShareSerializer,
    ReferenceSerializer,
    RegisteredModelSerializer,
    VersionSerializer,
    VersionUploadSerializer,
)
from modeshift_server.registry.models import ModelShare, ModelVersion, RegisteredModel
from modeshift_server.registry.search import ModelFilter, VersionFilter, id_filter
from modeshift_server.teams.access import caller

NO_PUT = ["get", "post", "patch", "delete", "head", "options"]


def attachment(name: str, content: bytes, content_type: str = "application/octet-stream") -> FileResponse:
    return FileResponse(io.BytesIO(content), as_attachment=True, filename=name, content_type=content_type)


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
        version = services.upload(by=caller(request), **validated(VersionUploadSerializer, request))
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
        query = ReferenceSerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        return Response(self._shown(aliases.resolve(user=request.user, **query.validated_data)))

    @gives_bytes
    @action(detail=True)
    def file(self, request: Request, pk: str) -> FileResponse:
        """The .msm model file."""
        return attachment(*files.download(self.get_object(), by=caller(request)))

    @gives_bytes
    @action(detail=True)
    def onnx(self, request: Request, pk: str) -> FileResponse:
        """A zip of model.onnx and check.json."""
        return attachment(*files.download(self.get_object(), by=caller(request), onnx=True))

    def _shown(self, version: ModelVersion) -> dict[str, Any]:
        return self.get_serializer(self.get_queryset().get(pk=version.pk)).data


class ShareFilter(filters.FilterSet):
    model = id_filter()


class ShareViewSet(mixins.ListModelMixin, mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    """Who else may use the models of the caller's teams."""

    queryset = ModelShare.objects.none()
    serializer_class = ModelShareSerializer
    filterset_class = ShareFilter

    def get_queryset(self) -> QuerySet[ModelShare]:
        return ModelShare.objects.visible_to(self.request.user).select_related("recipient")

    def perform_create(self, serializer: BaseSerializer) -> None:
        given = dict(serializer.validated_data)
        serializer.instance = shares.share(slug=given.pop("recipient")["slug"], by=caller(self.request), **given)

    def perform_destroy(self, share: ModelShare) -> None:
        shares.unshare(share, by=caller(self.request))
