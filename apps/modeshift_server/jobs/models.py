"""Jobs and the workers that run them. The row is the truth; the broker only wakes workers."""

from django.db import models
from django.utils import timezone

from modeshift_server.teams.models import TeamOwned

BATCH = "batch"  # The kind of a parent row, which follows its children and holds no slot.


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (State.QUEUED, State.RUNNING)


class Job(TeamOwned):
    kind = models.CharField(max_length=50)
    title = models.CharField(max_length=200)
    payload = models.JSONField(default=dict)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0.0, help_text="From 0 to 1.")
    message = models.TextField(blank=True, help_text="What the job is doing.")
    error = models.TextField(blank=True, help_text="Why the job failed.")
    log = models.TextField(blank=True)
    cancel_requested = models.BooleanField(default=False)
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)

    profile = models.CharField(max_length=100, help_text="Shared by jobs that take about as long as each other.")
    due = models.DateTimeField(default=timezone.now, help_text="Orders a team's queue.")
    attempt = models.PositiveIntegerField(default=0)
    lost_attempts = models.PositiveIntegerField(default=0)
    worker = models.CharField(max_length=100, blank=True)
    touched = models.DateTimeField(null=True, help_text="The last heartbeat, by the database's clock.")

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["state", "team", "due"]),
            models.Index(fields=["team", "-id"]),
            models.Index(fields=["team", "started"]),
            models.Index(fields=["profile", "state", "-id"]),
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def done(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def is_batch(self) -> bool:
        return self.kind == BATCH

    @property
    def seconds(self) -> float | None:
        """How long the job has run, or ran."""
        return max(0.0, ((self.finished or timezone.now()) - self.started).total_seconds()) if self.started else None


class Worker(models.Model):
    """A worker process, which reports in while it lives."""

    name = models.CharField(max_length=100, primary_key=True)
    slots = models.PositiveIntegerField()
    version = models.CharField(max_length=50)
    started = models.DateTimeField(default=timezone.now)
    seen = models.DateTimeField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
