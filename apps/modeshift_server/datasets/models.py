"""A dataset keeps an upload's bytes untouched. Each way of reading them is a version, which never changes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

from django.core.files.storage import FileSystemStorage, default_storage
from django.db import models
from django.db.models import Q
from django.urls import reverse

from modeshift.data.recording import Recording
from modeshift_server.teams.models import TeamOwned
from modeshift_server.teams.rows import protect_within_team
from modeshift_server.teams.sharing import Share, SharedQuerySet, Teams
from modeshift_server.teams.storage import Stored


class DatasetQuerySet(SharedQuerySet):
    def shared_with(self, teams: Teams, **terms: Any) -> Q:
        return Q(pk__in=DatasetShare.objects.held_by(teams).values("subject"))

    def with_latest(self) -> Self:
        """Fetch what a list shows, in a constant number of queries."""
        versions = models.Prefetch("versions", DatasetVersion.objects.all()[:1], to_attr="newest")
        return self.select_related("team", "job").defer("job__log").prefetch_related(versions)


class VersionQuerySet(SharedQuerySet):
    def shared_with(self, teams: Teams, **terms: Any) -> Q:
        return Q(dataset__in=DatasetShare.objects.held_by(teams).values("subject"))


class Dataset(Stored):
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True, max_length=10_000)
    simulated = models.BooleanField(default=False, help_text="The data comes from a simulation, not from a plant.")
    archived = models.BooleanField(default=False)
    file = models.FileField(max_length=255, editable=False)
    file_name = models.CharField(max_length=255, editable=False)
    checksum = models.CharField(max_length=64, editable=False)
    job = models.OneToOneField("jobs.Job", models.PROTECT, null=True, editable=False, related_name="dataset")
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


class DatasetVersion(Stored):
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

    @property
    def period(self) -> tuple[str, str] | None:
        """The first and last row's times as ISO text, if the file has a clock."""
        return (self.summary["start"], self.summary["end"]) if isinstance(self.summary["start"], str) else None

    def load(self, columns: Iterable[str] | None = None) -> Recording:
        """The rows, or only the named signals and labels."""
        from modeshift.data.storage import from_parquet

        if isinstance(default_storage, FileSystemStorage):
            data = from_parquet(self.file.path, columns)  # From a path, the other columns are never read.
        else:
            with default_storage.open(str(self.file)) as file:
                data = from_parquet(file.read(), columns)
        return replace(data, name=str(self), simulated=self.dataset.simulated)


class DatasetShare(Share):
    """Its holders may read the dataset and build on it."""

    subject = models.ForeignKey(Dataset, models.CASCADE, related_name="shares")


class DataUse(TeamOwned):
    """A link to data that something needs. By default it keeps the data's own team from deleting it."""

    data = models.ForeignKey(DatasetVersion, protect_within_team, related_name="+")

    class Meta:
        abstract = True
