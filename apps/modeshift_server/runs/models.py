"""A run is a job that applies one plugin to frozen inputs. It has its job's id."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Self

from django.db import models
from django.db.models.deletion import Collector
from django.urls import reverse

from modeshift.core.result import Result
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.jobs.models import UNFINISHED, Job
from modeshift_server.modes.models import Mode
from modeshift_server.registry.models import ModelVersion
from modeshift_server.teams.models import TeamOwned, TeamOwnedQuerySet
from modeshift_server.teams.rows import within_team
from modeshift_server.teams.storage import Stored


def keep_behind_versions(collector: Collector, field: Any, runs: models.QuerySet, using: str) -> None:
    """An `on_delete` rule: a run goes with its job, unless it is the record of how a version was made."""
    if versions := ModelVersion.objects.filter(run__in=runs):
        models.PROTECT(collector, field, versions, using)
    models.CASCADE(collector, field, runs, using)


def delete_own_jobs(collector: Collector, field: Any, uses: models.QuerySet, using: str) -> None:
    """An `on_delete` rule: data takes along its own team's finished jobs, since their results hold its rows."""
    jobs = Job.objects.filter(pk__in=within_team(field, uses).values("run"))
    if unfinished := jobs.filter(state__in=UNFINISHED):
        models.PROTECT(collector, field, unfinished, using)
    others = Job.objects.filter(parent__in=jobs.values("parent")).exclude(pk__in=jobs)
    collector.collect(jobs.defer("log"))
    collector.collect(Job.objects.filter(pk__in=jobs.values("parent")).exclude(pk__in=others.values("parent")))
    models.CASCADE(collector, field, uses, using)


class RunQuerySet(TeamOwnedQuerySet):
    def for_list(self) -> Self:
        """Fetch what a list shows, in a constant number of queries."""
        jobs = models.Prefetch("job", Job.objects.defer("log"))
        return self.prefetch_related(jobs, "team", "created_by", "mode", "version__model")


class Run(Stored):
    job = models.OneToOneField(Job, keep_behind_versions, primary_key=True, related_name="run")
    plugin = models.CharField(max_length=200)
    role = models.CharField(max_length=20)
    label = models.TextField(blank=True, help_text="What sets it apart in its batch.")

    data = models.JSONField(help_text="The modes and dataset versions, as they were at the start.")
    test = models.JSONField(help_text="The same for the data that is only judged on.")
    upload = models.FileField(max_length=255, blank=True)
    """Rows that came with the request, in place of `data`."""
    given_models = models.JSONField(help_text="Each model's version id, label, team, name, number and checksum.")
    used_versions = models.ManyToManyField(ModelVersion, related_name="uses")
    inputs = models.JSONField()
    outputs = models.JSONField()
    params = models.JSONField(help_text="Every parameter, defaults included.")
    seed = models.PositiveBigIntegerField()

    name = models.CharField(max_length=200, blank=True, help_text="The model that a new version joins.")
    mode = models.ForeignKey(Mode, models.SET_NULL, null=True, related_name="runs")
    reproduces = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")

    result_file = models.FileField(max_length=255, blank=True)
    prediction_file = models.FileField(max_length=255, blank=True)
    verdict = models.TextField(blank=True)
    grade = models.CharField(max_length=10, blank=True)
    scores = models.JSONField(default=list)
    software = models.JSONField(default=dict)
    reproduced = models.BooleanField(null=True, help_text="Whether it gave the very file that it set out to reproduce.")
    version = models.OneToOneField(ModelVersion, models.SET_NULL, null=True, related_name="run")

    objects = RunQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        ordering = ["-job_id"]
        indexes = [models.Index(fields=["team", "-job", "size"])]

    def __str__(self) -> str:
        return self.job.title

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def has_prediction(self) -> bool:
        return bool(self.prediction_file)

    @property
    def model_names(self) -> dict[int, str]:
        """What the result calls each given version, whatever it has been renamed to since."""
        return {given["id"]: given["label"] for given in self.given_models}

    def given_versions(self) -> list[ModelVersion]:
        """The run's models, provided that its team may still use them all."""
        found = self.used_versions.usable_by(self.team).select_related("model", "team").in_bulk()
        for pk, name in self.model_names.items():
            if pk not in found:
                raise InputError(f"'{name}' has been deleted, or is no longer shared with {self.team}.")
        return [found[pk] for pk in self.model_names]

    def uploaded_rows(self) -> Recording | None:
        from modeshift.data.storage import from_parquet

        if not self.upload:
            return None
        with self.upload.open("rb") as file:
            return from_parquet(file.read())

    @cached_property
    def result(self) -> Result | None:
        """The result without its model and prediction, once the job has succeeded."""
        if not self.result_file:
            return None
        with self.result_file.open("rb") as file:
            return Result.model_validate_json(file.read())


class RunData(TeamOwned):
    run = models.ForeignKey(Run, models.CASCADE, related_name="data_uses")
    data = models.ForeignKey(DatasetVersion, delete_own_jobs, related_name="+")

    def __str__(self) -> str:
        return str(self.run)
