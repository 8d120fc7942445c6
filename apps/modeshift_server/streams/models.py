"""Where a stream stands follows from its checkpoint and the samples since."""

from typing import Any

import numpy as np
from django.conf import settings
from django.db import models
from django.urls import reverse

from modeshift.data.recording import Array
from modeshift_server.datasets.models import DataUse
from modeshift_server.registry.models import ModelVersion
from modeshift_server.streams.clock import Clock
from modeshift_server.streams.follower import Status
from modeshift_server.teams.rows import protect_within_team
from modeshift_server.teams.storage import Stored

ROW_BYTES = 100
"""About what a database needs for a sample beside its numbers."""


class Following(models.TextChoices):
    LEARN = "learn", "Learns online"
    REFINE = "refine", "Refined online"
    MONITOR = "monitor", "Monitored, unchanged"


class Stream(Stored):
    name = models.CharField(max_length=200)
    parent = models.ForeignKey(ModelVersion, protect_within_team, null=True, related_name="streams")
    """The version that it started from. None once another team, which owned it, has deleted it."""
    parent_name = models.TextField()
    following = models.CharField(max_length=10, choices=Following)
    inputs = models.JSONField(help_text="Each input's name and unit.")
    outputs = models.JSONField(help_text="The same for each output.")
    sample_time = models.FloatField(null=True)
    replay = models.JSONField(null=True)
    """The frozen data that it plays, in place of posted samples."""

    clock = models.CharField(max_length=10, blank=True)
    """A `Clock`, fixed by the first sample."""
    last_time = models.FloatField(null=True)
    last_received = models.DateTimeField(null=True)
    counts = models.JSONField(default=dict)
    """Of all samples so far by status, and of gaps."""
    dropped = models.BigIntegerField(default=0, help_text="How many of the oldest samples are no longer kept.")
    next = models.JSONField(null=True)
    """The prediction for the coming sample, in the outputs' order."""
    warning = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("stream", args=[self.pk])

    @property
    def input_names(self) -> list[str]:
        return [signal["name"] for signal in self.inputs]

    @property
    def output_names(self) -> list[str]:
        return [signal["name"] for signal in self.outputs]

    @property
    def learns(self) -> bool:
        return self.following != Following.MONITOR

    @property
    def scope(self) -> str:
        """Of the tokens that open this stream alone."""
        return f"stream:{self.pk}"

    @property
    def period(self) -> float:
        return 1.0 if self.clock == Clock.STEP else self.sample_time or 1.0

    @property
    def received(self) -> int:
        return sum(self.counts.get(status, 0) for status in Status)

    @property
    def kept(self) -> int:
        return self.received - self.dropped

    @property
    def sample_bytes(self) -> int:
        return ROW_BYTES + 8 * (len(self.inputs) + 2 * len(self.outputs))

    @property
    def capacity(self) -> int:
        """How many of its newest samples it keeps."""
        return settings.STREAM_BYTES // self.sample_bytes

    @property
    def replay_rows(self) -> int:
        parts = self.replay["parts"] if self.replay else []
        return sum(stop - start for part in parts for start, stop in part["stretches"])

    def stamp(self, time: float) -> dict[str, Any]:
        """A stored time as the sender gave it."""
        return Clock(self.clock).stamp(time)

    def by_output(self, values: Any) -> dict[str, float | None] | None:
        return None if values is None else dict(zip(self.output_names, values, strict=True))


class Replayed(DataUse):
    """Data that a stream plays, and whose rows are therefore among its samples."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="+")

    class Meta:
        verbose_name = "stream"  # As a refusal to delete the dataset names it.

    def __str__(self) -> str:
        return str(self.stream)


class Sample(models.Model):
    stream = models.ForeignKey(Stream, models.CASCADE, related_name="samples", db_index=False)
    time = models.FloatField()
    status = models.CharField(max_length=10)
    values = models.BinaryField()
    """Inputs, then outputs, as `pack` gives them."""
    predicted = models.BinaryField()

    class Meta:
        ordering = ["time"]
        constraints = [models.UniqueConstraint(fields=["stream", "time"], name="one_sample_a_time")]

    def __str__(self) -> str:
        return f"{self.stream} at {self.time}"


class Checkpoint(models.Model):
    stream = models.OneToOneField(Stream, models.CASCADE, primary_key=True)
    model = models.BinaryField()
    """A model file. Empty for a model that does not learn."""
    position = models.TextField()

    def __str__(self) -> str:
        return f"Checkpoint of {self.stream}"


class Alarm(models.Model):
    """A stretch of time in which some outputs' errors were well above their usual size."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="alarms")
    began = models.FloatField()
    ended = models.FloatField(null=True)
    outputs = models.JSONField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Drift in {', '.join(self.outputs)}"


def pack(row: Array) -> bytes:
    return row.astype("<f8").tobytes()


def unpack(rows: Any, width: int) -> Array:
    return np.frombuffer(b"".join(rows), "<f8").reshape(-1, width).copy()
