from typing import Any

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework import mixins, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from modeshift.core.result import plain
from modeshift.data.recording import quoted
from modeshift_server.api.parsers import JSONParser
from modeshift_server.api.views import id_filter, validated
from modeshift_server.registry.api.serializers import VersionSerializer
from modeshift_server.streams import services
from modeshift_server.streams.api import serializers
from modeshift_server.streams.follower import Status
from modeshift_server.streams.models import Stream
from modeshift_server.streams.posting import PostedBatch, PostedSample
from modeshift_server.teams.access import caller

POSTED = PolymorphicProxySerializer("PostedSamples", [PostedSample, PostedBatch], None)  # type: ignore[list-item]
UNLEARNED = {
    Status.LATE: "came after newer ones: kept, but not followed",
    Status.CONFLICT: "differed from the sample already kept for that moment, which stays",
}


class NanParser(JSONParser):
    """Python's `json` writes a missing reading as NaN."""

    strict = False


class StreamFilter(filters.FilterSet):
    team = filters.CharFilter("team__slug")
    version = id_filter("parent")
    name = filters.CharFilter()


class StreamViewSet(mixins.DestroyModelMixin, ReadOnlyModelViewSet):
    queryset = Stream.objects.none()
    serializer_class = serializers.StreamSerializer
    filterset_class = StreamFilter

    def token_scope(self) -> str:
        allowed = self.action in ("retrieve", "samples", "post_samples", "alarms")
        return f"stream:{self.kwargs['pk']}" if allowed else ""

    def get_queryset(self) -> QuerySet[Stream]:
        return Stream.objects.visible_to(self.request.user).select_related("team", "parent", "created_by")

    @extend_schema(request=serializers.StartStreamSerializer, responses={201: serializers.StreamSerializer})
    def create(self, request: Request) -> Response:
        stream = services.start_stream(by=caller(request), **validated(serializers.StartStreamSerializer, request))
        return Response(self.get_serializer(stream).data, status.HTTP_201_CREATED)

    def perform_destroy(self, stream: Stream) -> None:
        services.delete_stream(stream, by=caller(self.request))

    @extend_schema(responses=serializers.SampleSerializer(many=True), filters=False)
    @action(detail=True, parser_classes=[NanParser])
    def samples(self, request: Request, pk: str) -> Response:
        """The samples that are kept, oldest first."""
        return self._page(serializers.SampleSerializer, self.get_object().samples.all())

    @extend_schema(request=POSTED, responses=serializers.ReceiptSerializer)
    @samples.mapping.post
    def post_samples(self, request: Request, pk: str) -> Response:
        """Post one sample or a batch. After any failure, send the same again: nothing is learned twice."""
        posted, (stream, statuses, predicted) = services.post_samples(
            self.get_object(), request.data, by=caller(request)
        )
        warnings = [f"{statuses.count(s)} sample(s) {fate}." for s, fate in UNLEARNED.items() if s in statuses]
        warnings += [f"The model does not use {quoted(posted.ignored)}."] * bool(posted.ignored)
        alarm, names = stream.alarms.filter(ended=None).first(), stream.output_names
        samples = [
            posted.clock.stamp(time) | {"status": fate, "predicted": dict(zip(names, row, strict=True))}
            for time, fate, row in zip(posted.times.tolist(), statuses, plain(predicted), strict=True)
        ]
        return Response(
            {
                "samples": samples,
                "next": stream.by_output(stream.next),
                "alarm": alarm and serializers.AlarmSerializer(alarm).data,
                "warnings": warnings + [stream.warning] * bool(stream.warning),
            }
        )

    @extend_schema(responses=serializers.AlarmSerializer(many=True), filters=False)
    @action(detail=True)
    def alarms(self, request: Request, pk: str) -> Response:
        """Drift alarms, newest first."""
        return self._page(serializers.AlarmSerializer, self.get_object().alarms.all())

    @extend_schema(request=serializers.PlaySerializer)
    @action(detail=True, methods=["post"])
    def play(self, request: Request, pk: str) -> Response:
        """Feed a replay its next rows."""
        stream = services.play(self.get_object(), by=caller(request), **validated(serializers.PlaySerializer, request))
        return Response(self.get_serializer(stream).data)

    @extend_schema(request=serializers.SaveStreamSerializer, responses={201: VersionSerializer})
    @action(detail=True, methods=["post"])
    def save(self, request: Request, pk: str) -> Response:
        """Freeze what the stream has learned as a new model version."""
        stream, details = self.get_object(), validated(serializers.SaveStreamSerializer, request)
        version = services.save_as_version(stream, by=caller(request), **details)
        return Response(VersionSerializer(version, context={"request": request}).data, status.HTTP_201_CREATED)

    @extend_schema(request=None, responses={201: serializers.StreamTokenSerializer})
    @action(detail=True, methods=["post"])
    def token(self, request: Request, pk: str) -> Response:
        """Make a token that can only read this stream and post its samples."""
        token, secret = services.make_token(self.get_object(), by=caller(request))
        return Response({"secret": secret, "expires": token.expires}, status.HTTP_201_CREATED)

    def _page(self, serializer: Any, rows: QuerySet) -> Response:
        return self.get_paginated_response(serializer(self.paginate_queryset(rows), many=True).data)
