"""A mode is a name and conditions, over stretches of one or more datasets."""

from __future__ import annotations

from typing import Any, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from modeshift_server.datasets.models import DatasetShare, DatasetVersion
from modeshift_server.teams.models import Team, TeamOwned, TeamOwnedQuerySet
from modeshift_server.teams.rows import protect_within_team


class ModeQuerySet(TeamOwnedQuerySet):
    def with_parts(self) -> Self:
        """Fetch what a list shows, in a constant number of queries."""
        return self.select_related("team").prefetch_related(models.Prefetch("parts", Part.objects.readable(), "found"))


class Mode(TeamOwned):
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True, max_length=10_000)
    conditions = models.JSONField(default=dict, blank=True, help_text='Numbers by name, such as {"Mach": 0.85}.')
    archived = models.BooleanField(default=False)

    objects = ModeQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        ordering = ["name", "id"]
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="one_mode_a_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("mode", args=[self.pk])

    @property
    def readable_parts(self) -> list[Part]:
        return self.found if hasattr(self, "found") else list(Part.objects.readable().filter(mode=self))

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.readable_parts)

    @property
    def sample_time(self) -> float | None:
        return next((part.version.sample_time for part in self.readable_parts if part.version.sample_time), None)

    @property
    def seconds(self) -> float | None:
        return self.sample_time and self.rows * self.sample_time

    @property
    def signals(self) -> list[dict[str, Any]]:
        """The `name` and `unit` of each signal that every part has."""
        units = [{s["name"]: s["unit"] for s in part.version.signals} for part in self.readable_parts]
        names = [name for name in (units[0] if units else ()) if all(name in each for each in units)]
        return [{"name": name, "unit": next((each[name] for each in units if each[name]), None)} for name in names]


class PartQuerySet(TeamOwnedQuerySet):
    def readable(self) -> Self:
        """Leave out the parts on another team's data whose share has been taken back."""
        own_team = Team.objects.filter(pk=OuterRef(OuterRef("team")))
        shares = DatasetShare.objects.held_by(own_team).filter(subject=OuterRef("version__dataset"))
        return self.filter(Q(version__team=models.F("team")) | Exists(shares)).select_related("version__dataset")


class Part(TeamOwned):
    """The stretches of one dataset version that belong to a mode."""

    mode = models.ForeignKey(Mode, models.CASCADE, related_name="parts")
    version = models.ForeignKey(DatasetVersion, protect_within_team, related_name="parts")
    stretches = models.JSONField(help_text="Rising [start, stop) row ranges, counted from 0.")
    statistics = models.JSONField(help_text="Each signal's count, mean, standard deviation, least and greatest value.")

    objects = PartQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        ordering = ["id"]
        verbose_name = "mode"  # As a refusal to delete the dataset names it.
        constraints = [models.UniqueConstraint(fields=["mode", "version"], name="one_part_a_version")]

    def __str__(self) -> str:
        return self.mode.name

    @property
    def rows(self) -> int:
        return sum(stop - start for start, stop in self.stretches)
