"""Checks on a run's frozen inputs, which need no rows to be loaded."""

from collections import Counter
from collections.abc import Sequence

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
    return _count([*one, *other]) < _count(one) + _count(other)


def repeats_rows(sources: Sequence[FrozenData]) -> bool:
    return _count(sources) < sum(stop - start for _, start, stop in _stretches(sources))


def _stretches(sources: Sequence[FrozenData]) -> list[tuple[str, int, int]]:
    parts = [part for source in sources for part in source["parts"]]
    return sorted((part["checksum"], start, stop) for part in parts for start, stop in part["stretches"])


def _count(sources: Sequence[FrozenData]) -> int:
    """How many different rows there are."""
    count, reached = 0, Counter[str]()
    for file, start, stop in _stretches(sources):
        count += max(stop - max(start, reached[file]), 0)
        reached[file] = max(reached[file], stop)
    return count
