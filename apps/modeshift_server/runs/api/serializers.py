from typing import Any

from rest_framework import serializers

from modeshift.data.limits import MAX_COLUMNS
from modeshift_server.api.fields import BoundedDict, BoundedList, ScopedField, TeamField, name_of
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.jobs.api import JobSerializer
from modeshift_server.jobs.models import Job
from modeshift_server.modes.models import Mode
from modeshift_server.registry.models import ModelVersion
from modeshift_server.runs.batches import MAX_RUNS, batch_runs
from modeshift_server.runs.models import Run
from modeshift_server.runs.services import MAX_SEED, Order

MAX_SETTINGS = 200


def ids(model: Any, help_text: str) -> serializers.ListField:
    return BoundedList(
        child=ScopedField(queryset=model.objects.all()), most=MAX_RUNS, default=list, help_text=help_text
    )


def names() -> serializers.ListField:
    return BoundedList(child=serializers.CharField(trim_whitespace=False), most=MAX_COLUMNS, default=list)


class OrderSerializer(serializers.Serializer):
    plugin = serializers.CharField()
    team = TeamField()
    modes = ids(Mode, "The data, with `datasets`.")
    datasets = ids(DatasetVersion, "Dataset versions, each taken whole.")
    test_modes = ids(Mode, "Data that is only judged on, with `test_datasets`.")
    test_datasets = ids(DatasetVersion, "Dataset versions.")
    models = ids(ModelVersion, "Model versions. Given any, the inputs and outputs are theirs.")
    inputs = names()
    outputs = names()
    params = BoundedDict(most=MAX_SETTINGS, default=dict, help_text="As the plugin's schema says.")
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, default=0)
    name = serializers.CharField(max_length=200, default="", allow_blank=True, help_text="The model that it joins.")
    mode = ScopedField(queryset=Mode.objects.all(), default=None, allow_null=True, help_text="The new version's mode.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        data = [*given.pop("modes"), *given.pop("datasets")]
        test = [*given.pop("test_modes"), *given.pop("test_datasets")]
        rest: dict[str, Any] = {name: given.pop(name) for name in ("team", "each", "grid") if name in given}
        return {"order": Order(data=data, test=test, **given), **rest}


class BatchOrderSerializer(OrderSerializer):
    each = serializers.BooleanField(default=False, help_text="One job for each mode and dataset.")
    grid = BoundedDict(
        child=BoundedList(min_length=1, most=MAX_RUNS),
        most=MAX_SETTINGS,
        default=dict,
        help_text="One job for each combination of parameters.",
    )


class RunSerializer(serializers.ModelSerializer):
    id = serializers.IntegerField(source="pk", help_text="Also the id of its job.")
    team = TeamField(read_only=True)
    created_by = name_of()
    title = serializers.CharField(source="job.title")
    batch = serializers.IntegerField(source="job.parent_id", allow_null=True)
    state = serializers.CharField(source="job.state")
    done = serializers.BooleanField(source="job.done")
    progress = serializers.FloatField(source="job.progress")
    message = serializers.CharField(source="job.message")
    error = serializers.CharField(source="job.error")
    seconds = serializers.FloatField(source="job.seconds", allow_null=True)
    models = serializers.JSONField(source="given_models")
    has_prediction = serializers.BooleanField()

    class Meta:
        model = Run
        fields = read_only_fields = (
            *("id", "team", "title", "label", "batch", "state", "done", "progress", "message", "error", "seconds"),
            *("plugin", "role", "data", "test", "models", "inputs", "outputs", "params", "seed", "mode", "software"),
            *("verdict", "grade", "scores", "version", "has_prediction", "reproduces", "reproduced"),
            *("size", "created", "created_by"),
        )


class BatchSerializer(JobSerializer):
    runs = RunSerializer(many=True, read_only=True)

    class Meta(JobSerializer.Meta):
        fields = (*JobSerializer.Meta.fields, "runs")  # type: ignore[assignment]

    def to_representation(self, batch: Job) -> dict[str, Any]:
        batch.runs = batch_runs(batch)  # type: ignore[attr-defined]
        return super().to_representation(batch)
