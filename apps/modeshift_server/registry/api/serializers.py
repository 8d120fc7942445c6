from rest_framework import serializers

from modeshift_server.api.fields import BoundedList, ScopedField, TeamField, name_of
from modeshift_server.api.shares import ShareSerializer
from modeshift_server.modes.models import Mode
from modeshift_server.registry.models import AliasEntry, ModelShare, ModelVersion, RegisteredModel
from modeshift_server.registry.services import MAX_TAGS


class AliasInUseSerializer(serializers.ModelSerializer):
    mode_name = name_of("mode")
    number = serializers.IntegerField(source="version.number", read_only=True)

    class Meta:
        model = AliasEntry
        fields = read_only_fields = ("id", "alias", "mode", "mode_name", "version", "number")


class VersionSerializer(serializers.ModelSerializer):
    team = TeamField(read_only=True)
    name = name_of("model")
    mode_name = name_of("mode")
    aliases = AliasInUseSerializer(many=True, read_only=True)

    class Meta:
        model = ModelVersion
        read_only_fields = (
            *("id", "reference", "team", "model", "name", "number", "mode", "mode_name", "aliases", "parent"),
            *("parent_snapshot", "checksum", "kind", "structure", "inputs", "outputs", "sample_time", "conditions"),
            *("simulated", "contains_rows", "exportable", "origin", "verdict", "grade", "scores", "warnings"),
            *("size", "created"),
        )
        fields = (*read_only_fields, "note", "archived")


class VersionUploadSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="A .msm model file.")
    team = TeamField()
    name = serializers.CharField(max_length=200, default="", allow_blank=True, help_text="The model that it joins.")
    mode = ScopedField(queryset=Mode.objects.all(), default=None, allow_null=True)
    parent = ScopedField(queryset=ModelVersion.objects.all(), default=None, allow_null=True)  # type: ignore[assignment]
    note = serializers.CharField(max_length=10_000, default="", allow_blank=True)


class ReferenceSerializer(serializers.Serializer):
    reference = serializers.CharField(help_text="team/name@alias, team/name@3 or team/name@latest.")
    mode = serializers.CharField(default="", allow_blank=True, help_text="A mode's name. Needed if there are several.")
    at = serializers.DateTimeField(default=None, help_text="The version that it meant at this time.")


class TagsField(BoundedList):
    child = serializers.CharField(max_length=50)

    def get_attribute(self, model: RegisteredModel) -> list[str]:
        return [tag.name for tag in model.tags.all()]


class RegisteredModelSerializer(serializers.ModelSerializer):
    team = TeamField(read_only=True)
    tags = TagsField(most=MAX_TAGS, required=False)
    version_count = serializers.IntegerField(read_only=True, allow_null=True)
    latest = serializers.IntegerField(source="latest.pk", read_only=True, allow_null=True)
    aliases = AliasInUseSerializer(many=True, read_only=True)

    class Meta:
        model = RegisteredModel
        read_only_fields = ("id", "reference", "team", "version_count", "latest", "aliases", "created")
        fields = (*read_only_fields, "name", "description", "tags", "archived")
        validators = ()


class ModelShareSerializer(ShareSerializer):
    model = ScopedField(source="subject", queryset=RegisteredModel.objects.all())

    class Meta:
        model = ModelShare
        fields = ("id", "model", "recipient", "download", "include_rows", "created")
        validators = ()
