"""Checks on a run's frozen inputs, which need no rows to be loaded."""

from collections.abc import Sequence
from itertools import pairwise, product

from modeshift.data.recording import quoted
from modeshift.errors import InputError
from modeshift_server.modes.frozen import FrozenData, frozen_versions
from modeshift_server.registry.models import ModelVersion
from modeshift_server.runs.models import Run
from modeshift_server.teams.models import Team


def given_versions(run: Run) -> list[ModelVersion]:
    """The run's models, provided that its team may still use them all."""
    found = run.used_versions.usable_by(run.team).select_related("model", "team").in_bulk()
    for given in run.given_models:
        if given["id"] not in found:
            raise InputError(
                f"'{given['name']} v{given['number']}' has been deleted, or is no longer shared with {run.team}."
            )
    return [found[given["id"]] for given in run.given_models]


def require_signals(data: FrozenData, team: Team, names: Sequence[str]) -> None:
    for version in frozen_versions(data, team):
        present = set(version.names)
        if missing := [name for name in names if name not in present]:
            raise InputError(f"There is no signal {quoted(missing)} in {version}. It has {quoted(version.names)}.")


def overlap(one: Sequence[FrozenData], other: Sequence[FrozenData]) -> bool:
    """Whether any row is in both."""
    parts = [[part for data in side for part in data["parts"]] for side in (one, other)]
    return any(a["checksum"] == b["checksum"] and _meet(a["stretches"], b["stretches"]) for a, b in product(*parts))


def _meet(one: list[list[int]], other: list[list[int]]) -> bool:
    """Each list is disjoint in itself, so any two neighbours that overlap come from different lists."""
    ordered = sorted([*one, *other])
    return any(later[0] < earlier[1] for earlier, later in pairwise(ordered))
