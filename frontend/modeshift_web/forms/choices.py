"""The data and model versions that forms offer."""

from collections.abc import Collection

from django.db.models import OuterRef, QuerySet, Subquery

from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.models import Mode
from modeshift_server.paging import first
from modeshift_server.registry.models import ModelVersion
from modeshift_server.teams.models import Role, User, team_ids

MOST_OFFERED = 200


class Choices:
    """All that a user may pick, and the usual part of it, which a form lists."""

    def __init__(self, user: User) -> None:
        self.user = user
        self.versions = ModelVersion.objects.visible_to(user).select_related("model", "mode", "team")
        self.modes = Mode.objects.visible_to(user).with_parts()
        self.datasets = DatasetVersion.objects.visible_to(user).select_related("dataset")

    @property
    def own_modes(self) -> QuerySet[Mode]:
        return self.modes.filter(archived=False, team__in=team_ids(self.user, Role.EDITOR))

    def usual_versions(self) -> list[ModelVersion]:
        return list(first(self.versions.filter(archived=False, model__archived=False), MOST_OFFERED))

    def usual_modes(self, signals: Collection[str] = ()) -> list[Mode]:
        return _having(signals, self.own_modes)

    def usual_datasets(self, signals: Collection[str] = ()) -> list[DatasetVersion]:
        newest = DatasetVersion.objects.filter(dataset=OuterRef("dataset")).values("pk")[:1]
        return _having(signals, self.datasets.filter(dataset__archived=False, pk=Subquery(newest)))


def options(picked: list, usual: list, prefix: str = "") -> list[tuple[str, str]]:
    """A field's choices: the usual rows, after any others that have been picked."""
    return [(f"{prefix}{row.pk}", _label(row)) for row in (*(row for row in picked if row not in usual), *usual)]


def _having(signals: Collection[str], rows: QuerySet) -> list:
    return [row for row in rows[:MOST_OFFERED] if {signal["name"] for signal in row.signals}.issuperset(signals)]


def _label(row: Mode | DatasetVersion | ModelVersion) -> str:
    if isinstance(row, ModelVersion):
        return " · ".join(str(part) for part in (row, row.mode, row.team) if part)
    return str(row)
