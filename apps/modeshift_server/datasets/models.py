"""A dataset keeps an upload's bytes untouched. Each way of reading them is a version, which never changes."""

from __future__ import annotations

from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse

from modeshift_server.teams.models import Team, TeamOwned, TeamOwnedQuerySet, Visitor, team_ids


def _open_to(teams: models.QuerySet | list[int], dataset: str) -> Q:
    """Rows of these teams, and rows whose `dataset` is shared with one of them or with everyone."""
    shared = DatasetShare.objects.filter(Q(recipient__in=teams) | Q(recipient=None)).values("dataset")
    return Q(team__in=teams) | Q(**{f"{dataset}__in": shared})


class SharedQuerySet(TeamOwnedQuerySet):
    dataset_field = "pk"

    def visible_to(self, user: Visitor) -> Self:
        return self.filter(_open_to(team_ids(user), self.dataset_field)) if user.is_active else self.none()

    def usable_by(self, team: Team) -> Self:
        """What `team` may build on. A user who is in two teams may not carry one's data into the other."""
        return self.filter(_open_to([team.pk], self.dataset_field))


class DatasetQuerySet(SharedQuerySet):
    def with_latest(self) -> Self:
        """Fetch what a list shows, in a constant number of queries."""
        versions = models.Prefetch("versions", DatasetVersion.objects.all()[:1], to_attr="newest")
        return self.select_related("team", "job").defer("job__log").prefetch_related(versions)


class VersionQuerySet(SharedQuerySet):
    dataset_field = "dataset"


class Dataset(TeamOwned):
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True, max_length=10_000)
    simulated = models.BooleanField(default=False, help_text="The data comes from a simulation, not from a plant.")
    archived = models.BooleanField(default=False)
    file = models.FileField(max_length=255, editable=False)
    file_name = models.CharField(max_length=255, editable=False)
    size = models.BigIntegerField(editable=False)
    checksum = models.CharField(max_length=64, editable=False)
    job = models.OneToOneField("jobs.Job", models.SET_NULL, null=True, editable=False, related_name="dataset")
    """The job that is reading the file, or that failed to."""

    objects = DatasetQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.pk])

    @property
    def latest(self) -> DatasetVersion | None:
        return next(iter(self.newest), None) if hasattr(self, "newest") else self.versions.first()

    @property
    def reading(self) -> bool:
        return self.job is not None and not self.job.done

    @property
    def error(self) -> str:
        """Why the last reading gave no version."""
        return "" if self.job is None or self.reading else self.job.error or "The reading was cancelled."


class DatasetVersion(TeamOwned):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    recipe = models.JSONField(default=dict, help_text="The corrections that were given. The rest was worked out.")
    summary = models.JSONField(help_text="What `modeshift inspect --json` says of the file.")
    rows = models.PositiveIntegerField()
    sample_time = models.FloatField(null=True)
    file = models.FileField(max_length=255)
    checksum = models.CharField(max_length=64)

    objects = VersionQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        ordering = ["-dataset_id", "-number"]
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_dataset_version_a_number")]

    def __str__(self) -> str:
        return self.dataset.name if self.number == 1 else f"{self.dataset.name} (version {self.number})"

    def get_absolute_url(self) -> str:
        return f"{reverse('dataset', args=[self.dataset_id])}?version={self.number}"

    @property
    def signals(self) -> list[dict[str, Any]]:
        """Each signal's `name`, `unit`, `column` in the file, count of `missing` cells, `min` and `max`."""
        return self.summary["signals"]

    @property
    def names(self) -> list[str]:
        return [signal["name"] for signal in self.signals]

    @property
    def source(self) -> tuple[str, str | None]:
        """Equal for any two readings of the same measurements: the same bytes, and the same sheet of them."""
        return self.dataset.checksum, self.summary["recipe"].get("sheet")


class DatasetShare(TeamOwned):
    """Lets another team, or with no recipient everyone, read a dataset and build on it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="shares")
    recipient = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["dataset", "recipient"], name="one_dataset_share_a_team"),
            models.UniqueConstraint(fields=["dataset"], condition=Q(recipient=None), name="one_public_dataset_share"),
        ]

    def __str__(self) -> str:
        return self.recipient.name if self.recipient else "everyone"
