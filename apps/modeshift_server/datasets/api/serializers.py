from typing import Any

import pydantic
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from modeshift.core.params import explain
from modeshift.data.recipe import Recipe
from modeshift_server.api.fields import ScopedField, TeamField
from modeshift_server.api.shares import ShareSerializer
from modeshift_server.datasets.models import Dataset, DatasetShare, DatasetVersion


@extend_schema_field(Recipe)  # type: ignore[arg-type]
class RecipeField(serializers.JSONField):
    """In a multipart body, the recipe is JSON text."""

    def to_internal_value(self, data: Any) -> Recipe:  # type: ignore[override]
        try:
            return Recipe.model_validate(super().to_internal_value(data))
        except pydantic.ValidationError as refusal:
            raise serializers.ValidationError(explain(refusal)) from None


class DatasetVersionSerializer(serializers.ModelSerializer):
    class Meta:
        model = DatasetVersion
        fields = read_only_fields = (
            *("id", "dataset", "number", "rows", "sample_time", "recipe", "summary", "checksum", "created"),
        )


class DatasetSerializer(serializers.ModelSerializer):
    team = TeamField(read_only=True)
    latest = DatasetVersionSerializer(read_only=True, allow_null=True, help_text="Null until the file has been read.")
    reading = serializers.BooleanField(read_only=True, help_text="Whether `job` is still reading the file.")
    error = serializers.CharField(read_only=True, help_text="Why the last reading gave no version.")

    class Meta:
        model = Dataset
        fields = (
            *("id", "team", "name", "description", "simulated", "archived", "file_name", "size", "checksum"),
            *("created", "latest", "job", "reading", "error"),
        )


class DatasetUploadSerializer(serializers.ModelSerializer):
    file = serializers.FileField(max_length=255)
    team = TeamField()
    recipe = RecipeField(required=False)

    class Meta:
        model = Dataset
        fields = ("file", "team", "name", "description", "simulated", "recipe")
        extra_kwargs = {"name": {"required": False, "help_text": "By default, the file's name."}}


class RereadSerializer(serializers.Serializer):
    recipe = RecipeField(help_text="All of the corrections; those of earlier versions do not carry over.")


class DatasetShareSerializer(ShareSerializer):
    dataset = ScopedField(source="subject", queryset=Dataset.objects.all())

    class Meta:
        model = DatasetShare
        fields = ("id", "dataset", "recipient", "created")
        validators = ()
