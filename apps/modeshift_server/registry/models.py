"""A model is a name for numbered versions, which never change. Aliases point at them, and shares open them."""

from __future__ import annotations

from typing import Any, Self

from django.db import models
from django.db.models import Count, OuterRef, Prefetch, Q, Subquery
from django.urls import reverse

from modeshift.errors import InputError
from modeshift_server.datasets.models import DataUse
from modeshift_server.modes.models import Mode
from modeshift_server.teams.models import TeamOwned, TeamOwnedQuerySet, User
from modeshift_server.teams.rows import protect_within_team
from modeshift_server.teams.sharing import Share, SharedQuerySet, Teams
from modeshift_server.teams.storage import Stored


class ModelQuerySet(SharedQuerySet):
    def shared_with(self, teams: Teams, **terms: Any) -> Q:
        return Q(pk__in=ModelShare.objects.held_by(teams).values("subject"))

    def for_list(self) -> Self:
        """Fetch what a list shows, in a constant number of queries."""
        counts = ModelVersion.objects.filter(model=OuterRef("pk")).order_by().values("model").annotate(n=Count("pk"))
        newest = ModelVersion.objects.filter(model=OuterRef("model")).order_by("-number").values("pk")[:1]
        return self.annotate(version_count=Subquery(counts.values("n"))).prefetch_related(
            "team",
            "tags",
            Prefetch("versions", ModelVersion.objects.filter(pk=Subquery(newest)), "newest"),
            Prefetch("history", AliasEntry.objects.in_use().select_related("mode", "version"), "aliases"),
        )


class VersionQuerySet(SharedQuerySet):
    def shared_with(self, teams: Teams, download: bool = False, **terms: Any) -> Q:
        """To view and run or, with `download`, also to take away and derive models from."""
        held = ModelShare.objects.held_by(teams).values("subject")
        if not download:
            return Q(model__in=held)
        without_rows = Q(model__in=held.filter(download=True), contains_rows=False)
        return without_rows | Q(model__in=held.filter(include_rows=True))

    def for_list(self) -> Self:
        aliases = Prefetch("history", AliasEntry.objects.in_use().select_related("mode"), "aliases")
        return self.prefetch_related("model__team", "team", "mode", "created_by", aliases)


class RegisteredModel(TeamOwned):
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True, max_length=10_000)
    archived = models.BooleanField(default=False)
    last_number = models.PositiveIntegerField(default=0, editable=False)
    """A deleted version's number is never given again."""

    objects = ModelQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        ordering = ["name", "id"]
        verbose_name = "model"
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="one_model_a_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("model", args=[self.pk])

    @property
    def reference(self) -> str:
        return f"{self.team.slug}/{self.name}"

    @property
    def latest(self) -> ModelVersion | None:
        return next(iter(self.newest), None) if hasattr(self, "newest") else self.versions.order_by("-number").first()


class Tag(TeamOwned):
    model = models.ForeignKey(RegisteredModel, models.CASCADE, related_name="tags")
    name = models.CharField(max_length=50)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["model", "name"], name="one_tag_a_name")]

    def __str__(self) -> str:
        return self.name


class ModelVersion(Stored):
    """Share holders read these fields, so none of them names a dataset or holds its rows."""

    model = models.ForeignKey(RegisteredModel, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    mode = models.ForeignKey(Mode, models.PROTECT, null=True, related_name="model_versions")
    parent = models.ForeignKey("self", protect_within_team, null=True, related_name="children")
    parent_snapshot = models.JSONField(null=True, help_text="The parent's team, name, number and checksum.")
    note = models.TextField(blank=True, max_length=10_000)
    archived = models.BooleanField(default=False)

    file = models.FileField(max_length=255)
    checksum = models.CharField(max_length=64)
    kind = models.CharField(max_length=200)
    structure = models.TextField()
    inputs = models.JSONField(help_text="Each input's name, unit, and the low and high ends of its training range.")
    outputs = models.JSONField(help_text="The same for each output.")
    signal_names = models.TextField()
    """Each name between line breaks, for searching."""
    sample_time = models.FloatField(null=True)
    conditions = models.JSONField(default=dict)
    simulated = models.BooleanField()
    contains_rows = models.BooleanField(help_text="The file holds training rows, as support vectors are.")
    exportable = models.BooleanField(help_text="It can be exported to ONNX.")

    origin = models.JSONField(default=dict, help_text="The plugin, parameters, seed and software that made it.")
    verdict = models.TextField(blank=True)
    grade = models.CharField(max_length=10, default="unknown")
    scores = models.JSONField(default=list)
    warnings = models.JSONField(default=list)

    objects = VersionQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["model", "number"], name="one_model_version_a_number")]

    def __str__(self) -> str:
        return f"{self.model.name} v{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("version", args=[self.pk])

    @property
    def reference(self) -> str:
        return f"{self.model.reference}@{self.number}"

    @property
    def input_names(self) -> list[str]:
        return [signal["name"] for signal in self.inputs]

    @property
    def output_names(self) -> list[str]:
        return [signal["name"] for signal in self.outputs]


class Source(DataUse):
    """Data that a version was fitted to or judged on, which therefore cannot be deleted."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="sources")
    stretches = models.JSONField(help_text="The rows that it learned from: none if it was only judged on the data.")

    class Meta:
        verbose_name = "model version"  # As a refusal to delete the dataset names it.

    def __str__(self) -> str:
        return str(self.version)


class AliasQuerySet(TeamOwnedQuerySet):
    def in_use(self) -> Self:
        return self.filter(current=True, version__isnull=False).order_by("alias", "mode__name")


class AliasEntry(TeamOwned):
    """One move of an alias in one mode: who, when and why. It holds until the next, and is never edited."""

    model = models.ForeignKey(RegisteredModel, models.PROTECT, related_name="history")
    alias = models.CharField(max_length=50)
    mode = models.ForeignKey(Mode, models.PROTECT, null=True, related_name="alias_history")
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="history")
    """None once the alias is retired."""
    reason = models.TextField(max_length=2000)
    requested_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    fallback = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    """The entry that a rollback returns to."""
    is_rollback = models.BooleanField(default=False)
    current = models.BooleanField(default=True)

    objects = AliasQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        ordering = ["-id"]
        verbose_name = "the history of the alias"

    def __str__(self) -> str:
        return f"{self.alias} in {self.mode}" if self.mode else self.alias


class AliasRequest(TeamOwned):
    class State(models.TextChoices):
        OPEN = "open"
        APPROVED = "approved"
        DECLINED = "declined"

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="requests")
    alias = models.CharField(max_length=50)
    mode = models.ForeignKey(Mode, models.CASCADE, null=True, related_name="+")
    reason = models.TextField(max_length=2000)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    decided = models.DateTimeField(null=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    answer = models.TextField(blank=True, max_length=2000)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.version} as {self.alias}" + (f" in {self.mode}" if self.mode else "")


class ModelShare(Share):
    """Its holders may view and run every version of the model."""

    subject = models.ForeignKey(RegisteredModel, models.CASCADE, related_name="shares")
    download = models.BooleanField(default=False, help_text="They may also download and migrate it.")
    include_rows = models.BooleanField(default=False, help_text="Even the versions whose files hold training rows.")

    def settle_terms(self) -> dict[str, Any]:
        """Without `include_rows`, a later version that holds training rows can be run but not downloaded."""
        self.include_rows &= self.download
        if (
            self.download
            and not self.include_rows
            and (holder := self.subject.versions.filter(contains_rows=True).first())
        ):
            raise InputError(
                f"The file of '{holder}' holds rows of its training data, which a download would give away. "
                "Confirm that they may be included, or share the model to view and run only."
            )
        return {"download": self.download, "include_rows": self.include_rows}
