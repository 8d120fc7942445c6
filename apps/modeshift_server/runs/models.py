"""A run is a job that applies one plugin to frozen inputs. It has its job's id."""

from __future__ import annotations

from functools import cached_property
from typing import Self

from django.db import models
from django.urls import reverse

from modeshift.core.result import Result
from modeshift_server.jobs.models import Job
from modeshift_server.modes.models import Mode
from modeshift_server.registry.models import ModelVersion
from modeshift_server.teams.models import TeamOwned, TeamOwnedQuerySet


class RunQuerySet(TeamOwnedQuerySet):
    def for_list(self) -> Self:
        """Fetch what a list shows, in a constant number of queries."""
        jobs = models.Prefetch("job", Job.objects.defer("log"))
        return self.prefetch_related(jobs, "team", "created_by", "mode", "version__model")


class Run(TeamOwned):
    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="run")
    plugin = models.CharField(max_length=200)
    role = models.CharField(max_length=20)
    label = models.TextField(blank=True, help_text="What sets it apart in its batch.")

    data = models.JSONField(help_text="The modes and dataset versions, as they were at the start.")
    test = models.JSONField(help_text="The same for the data that is only judged on.")
    upload = models.FileField(max_length=255, blank=True)
    """Rows that came with the request, in place of `data`."""
    given_models = models.JSONField(help_text="Each model's version id, team, name, number and checksum, in order.")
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
        indexes = [models.Index(fields=["team", "-job"])]

    def __str__(self) -> str:
        return self.job.title

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def has_prediction(self) -> bool:
        return bool(self.prediction_file)

    @cached_property
    def result(self) -> Result | None:
        """The result without its model and prediction, once the job has succeeded."""
        if not self.result_file:
            return None
        with self.result_file.open("rb") as file:
            return Result.model_validate_json(file.read())
