"""Aliases, their history, and requests for them."""

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from modeshift_server.api.fields import ScopedField, name_of
from modeshift_server.api.views import id_filter, validated
from modeshift_server.modes.models import Mode
from modeshift_server.registry import aliases
from modeshift_server.registry.models import AliasEntry, AliasRequest, ModelVersion
from modeshift_server.teams.access import caller


class MoveSerializer(serializers.ModelSerializer):
    version = ScopedField(queryset=ModelVersion.objects.all())
    alias = serializers.CharField(max_length=50, default="production")
    mode = ScopedField(
        queryset=Mode.objects.all(), default=None, allow_null=True, help_text="By default, the version's."
    )
    mode_name = name_of("mode")
    created_by = name_of()


class AliasEntrySerializer(MoveSerializer):
    requested_by = name_of()

    class Meta:
        model = AliasEntry
        read_only_fields = ("id", "model", "mode_name", "current", "is_rollback", "created", "created_by")
        fields = (*read_only_fields, "requested_by", "version", "alias", "mode", "reason")


class AliasRecordSerializer(AliasEntrySerializer):
    version = serializers.IntegerField(source="version_id", read_only=True, allow_null=True)  # type: ignore[assignment]


class AliasRequestSerializer(MoveSerializer):
    decided_by = name_of()

    class Meta:
        model = AliasRequest
        read_only_fields = ("id", "mode_name", "state", "created", "created_by", "decided", "decided_by", "answer")
        fields = (*read_only_fields, "version", "alias", "mode", "reason")


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=2000)


class AnswerSerializer(serializers.Serializer):
    answer = serializers.CharField(max_length=2000, default="", allow_blank=True)


class AliasFilter(filters.FilterSet):
    model = id_filter()
    version = id_filter()
    mode = id_filter()

    class Meta:
        model = AliasEntry
        fields = ("alias", "current")


class AliasViewSet(mixins.CreateModelMixin, ReadOnlyModelViewSet):
    """Every move of the aliases of the caller's teams, newest first. An admin makes one by posting it."""

    queryset = AliasEntry.objects.none()
    filterset_class = AliasFilter

    def get_queryset(self) -> QuerySet[AliasEntry]:
        return AliasEntry.objects.visible_to(self.request.user).select_related("mode", "created_by", "requested_by")

    def get_serializer_class(self) -> type[serializers.BaseSerializer]:
        return AliasEntrySerializer if self.action == "create" else AliasRecordSerializer

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.instance = aliases.set_alias(by=caller(self.request), **serializer.validated_data)

    @extend_schema(request=ReasonSerializer, responses={201: AliasRecordSerializer})
    @action(detail=True, methods=["post"])
    def rollback(self, request: Request, pk: str) -> Response:
        """Undo this move, which must be the current one."""
        entry = aliases.roll_back(self.get_object(), by=caller(request), **validated(ReasonSerializer, request))
        return Response(self.get_serializer(entry).data, status.HTTP_201_CREATED)

    @extend_schema(request=ReasonSerializer, responses={201: AliasRecordSerializer})
    @action(detail=True, methods=["post"])
    def retire(self, request: Request, pk: str) -> Response:
        """Leave the alias with no version in this mode."""
        entry = aliases.retire(self.get_object(), by=caller(request), **validated(ReasonSerializer, request))
        return Response(self.get_serializer(entry).data, status.HTTP_201_CREATED)


class RequestFilter(filters.FilterSet):
    model = id_filter("version__model")

    class Meta:
        model = AliasRequest
        fields = ("state",)


class RequestViewSet(mixins.CreateModelMixin, ReadOnlyModelViewSet):
    """An editor asks for an alias to be moved, and an admin decides."""

    queryset = AliasRequest.objects.none()
    serializer_class = AliasRequestSerializer
    filterset_class = RequestFilter

    def get_queryset(self) -> QuerySet[AliasRequest]:
        return AliasRequest.objects.visible_to(self.request.user).select_related("mode", "created_by", "decided_by")

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.instance = aliases.request_alias(by=caller(self.request), **serializer.validated_data)

    @extend_schema(request=AnswerSerializer)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, pk: str) -> Response:
        return self._decide(request, approve=True)

    @extend_schema(request=AnswerSerializer)
    @action(detail=True, methods=["post"])
    def decline(self, request: Request, pk: str) -> Response:
        """Whoever asked may also do this, to withdraw the request."""
        return self._decide(request, approve=False)

    def _decide(self, request: Request, *, approve: bool) -> Response:
        asked = self.get_object()
        aliases.decide(asked, by=caller(request), approve=approve, **validated(AnswerSerializer, request))
        return Response(self.get_serializer(asked).data)
