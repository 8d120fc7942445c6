from typing import Any

from rest_framework import serializers

from modeshift_server.api.fields import BoundedDict, BoundedList, ScopedField, TeamField
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.models import Mode
from modeshift_server.modes.services import MAX_CONDITIONS
from modeshift_server.modes.stretches import MAX_STRETCHES

MAX_PARTS = 500


def conditions_field() -> serializers.DictField:
    return BoundedDict(
        child=serializers.FloatField(), most=MAX_CONDITIONS, required=False, help_text='Such as {"Mach": 0.85}.'
    )


class OnVersionSerializer(serializers.Serializer):
    version = ScopedField(queryset=DatasetVersion.objects.all(), help_text="The id of a dataset version.")


class PartSerializer(OnVersionSerializer):
    stretches = BoundedList(
        child=BoundedList(child=serializers.IntegerField(min_value=0), min_length=2, most=2),
        required=False,
        min_length=1,
        most=MAX_STRETCHES,
        help_text="[start, stop) ranges of rows, counted from 0. By default, every row.",
    )


class ModeSignalSerializer(serializers.Serializer):
    name = serializers.CharField()
    unit = serializers.CharField(allow_null=True)


class ModeSerializer(serializers.ModelSerializer):
    team = TeamField(read_only=True)
    conditions = conditions_field()
    parts = PartSerializer(source="readable_parts", many=True, read_only=True)
    signals = ModeSignalSerializer(many=True, read_only=True, help_text="Those that every part has.")

    class Meta:
        model = Mode
        fields = (
            *("id", "team", "name", "description", "conditions", "archived"),
            *("parts", "rows", "sample_time", "signals", "created"),
        )
        validators = ()


class NewModeSerializer(serializers.Serializer):
    team = TeamField()
    name = serializers.CharField(max_length=200)
    description = serializers.CharField(max_length=10_000, allow_blank=True, default="")
    conditions = conditions_field()
    parts = BoundedList(child=PartSerializer(), most=MAX_PARTS)

    def validate_parts(self, parts: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if len({part["version"] for part in parts}) < len(parts):
            raise serializers.ValidationError("Give each version once, with all of its stretches.")
        return parts


class FoundModesSerializer(OnVersionSerializer):
    team = TeamField()
    extend = serializers.BooleanField(default=False, help_text="Add to a mode of the same name, if there is one.")


class ModesFromColumnSerializer(FoundModesSerializer):
    column = serializers.CharField()
    prefix = serializers.CharField(default="", allow_blank=True, help_text="Begins each name. By default, the column.")


class ModeFromRuleSerializer(FoundModesSerializer):
    name = serializers.CharField(max_length=200)
    conditions = conditions_field()
    signal = serializers.CharField()
    at_least = serializers.FloatField(required=False)
    below = serializers.FloatField(required=False)
    min_rows = serializers.IntegerField(default=1, min_value=1, max_value=2**31, help_text="Drop shorter stretches.")
