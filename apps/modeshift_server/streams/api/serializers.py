from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from modeshift.core.result import plain
from modeshift_server.api.fields import ScopedField, TeamField, name_of
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.models import Mode
from modeshift_server.registry.models import ModelVersion
from modeshift_server.streams.follower import Status
from modeshift_server.streams.models import Alarm, Following, Sample, Stream, unpack

COUNTED = (Status.ACCEPTED, Status.WARM_UP, Status.SKIPPED, Status.LATE, "gaps")
NEXT = "The prediction for the coming sample, with the inputs held. Null during a warm-up."


def by_name(**kwargs: Any) -> serializers.DictField:
    return serializers.DictField(child=serializers.FloatField(allow_null=True), **kwargs)


class StartStreamSerializer(serializers.Serializer):
    version = ScopedField(queryset=ModelVersion.objects.all())
    team = TeamField()
    name = serializers.CharField(max_length=200, required=False, allow_blank=True)
    following = serializers.ChoiceField(
        Following.choices, required=False, help_text="By default, it learns if it can, and is monitored if not."
    )
    dataset = ScopedField(queryset=DatasetVersion.objects.all(), required=False, help_text="A version to replay.")
    mode = ScopedField(queryset=Mode.objects.all(), required=False, help_text="A mode to replay.")

    def validate(self, details: dict[str, Any]) -> dict[str, Any]:
        sources = [details.pop(name) for name in ("dataset", "mode") if name in details]
        if len(sources) > 1:
            raise serializers.ValidationError("Replay a dataset or a mode, not both.")
        return details | {"replay": next(iter(sources), None)}


class StreamSerializer(serializers.ModelSerializer):
    team = TeamField(read_only=True)
    created_by = name_of()
    version = serializers.IntegerField(source="parent_id", read_only=True, allow_null=True)
    replay_rows = serializers.SerializerMethodField(help_text="Null for a stream of live samples.")
    last = serializers.SerializerMethodField(help_text="The newest sample's step or time: where to resume.")
    counts = serializers.SerializerMethodField(help_text="Of all samples so far by status, and of gaps.")
    next = serializers.SerializerMethodField(help_text=NEXT)

    class Meta:
        model = Stream
        fields = read_only_fields = (
            *("id", "team", "name", "version", "following", "inputs", "outputs", "sample_time", "replay_rows"),
            *(
                "received",
                "dropped",
                "capacity",
                "counts",
                "last",
                "last_received",
                "next",
                "warning",
                "created",
                "created_by",
            ),
        )

    def get_replay_rows(self, stream: Stream) -> int | None:
        return stream.replay_rows if stream.replay else None

    def get_last(self, stream: Stream) -> dict[str, Any] | None:
        return None if stream.last_time is None else stream.stamp(stream.last_time)

    def get_counts(self, stream: Stream) -> dict[str, int]:
        return {str(name): stream.counts.get(name, 0) for name in COUNTED}

    @extend_schema_field(by_name(allow_null=True))
    def get_next(self, stream: Stream) -> dict[str, float | None] | None:
        return stream.by_output(stream.next)


class Stamped(serializers.Serializer):
    step = serializers.IntegerField(required=False)
    time = serializers.JSONField(required=False, help_text="Seconds, or an ISO date.")


class OutcomeSerializer(Stamped):
    status = serializers.ChoiceField([status.value for status in Status])
    predicted = by_name(help_text="Made with the sample's inputs, before its outputs were seen.")


class SampleSerializer(OutcomeSerializer):
    values = by_name()

    def to_representation(self, sample: Sample) -> dict[str, Any]:
        stream = sample.stream
        names = stream.input_names + stream.output_names
        return stream.stamp(sample.time) | {
            "status": sample.status,
            "values": dict(zip(names, plain(unpack([sample.values], len(names))[0]), strict=True)),
            "predicted": stream.by_output(plain(unpack([sample.predicted], len(stream.outputs))[0])),
        }


class AlarmSerializer(serializers.Serializer):
    began = Stamped()
    ended = Stamped(allow_null=True)
    outputs = serializers.ListField(child=serializers.CharField())

    def to_representation(self, alarm: Alarm) -> dict[str, Any]:
        ended = None if alarm.ended is None else alarm.stream.stamp(alarm.ended)
        return {"began": alarm.stream.stamp(alarm.began), "ended": ended, "outputs": alarm.outputs}


class ReceiptSerializer(serializers.Serializer):
    samples = OutcomeSerializer(many=True, help_text="In the order posted.")
    next = by_name(allow_null=True, help_text=NEXT)
    alarm = AlarmSerializer(allow_null=True, help_text="The drift alarm that is now raised, if any.")
    warnings = serializers.ListField(child=serializers.CharField())


class PlaySerializer(serializers.Serializer):
    rows = serializers.IntegerField(min_value=1, max_value=5000, default=1000)


class SaveStreamSerializer(serializers.Serializer):
    name = serializers.CharField(
        max_length=200, required=False, allow_blank=True, help_text="The model to join. By default, its parent's."
    )
    note = serializers.CharField(max_length=10_000, required=False, allow_blank=True)


class StreamTokenSerializer(serializers.Serializer):
    secret = serializers.CharField()
    expires = serializers.DateTimeField()
