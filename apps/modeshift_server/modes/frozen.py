"""The data of a job: a mode or a whole dataset version, frozen as JSON so that later edits cannot change it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias, TypedDict

import numpy as np

from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.models import Mode
from modeshift_server.modes.stretches import Mask, Stretches, to_mask
from modeshift_server.teams.models import Team
from modeshift_server.teams.sharing import require_usable

Marks: TypeAlias = Sequence[tuple[DatasetVersion, Stretches]]


class FrozenPart(TypedDict):
    version: int
    name: str
    checksum: str
    stretches: list[list[int]]


class FrozenData(TypedDict):
    name: str
    mode: int | None
    conditions: dict[str, float]
    simulated: bool
    parts: list[FrozenPart]


def freeze(source: Mode | DatasetVersion, team: Team) -> FrozenData:
    """Describe `source` as it is now, for a job that `team` will own."""
    if isinstance(source, DatasetVersion):
        require_usable(source, team)
        parts = [(source, [[0, source.rows]])]
    else:
        parts = _mode_parts(source, team)
    return {
        "name": str(source),
        "mode": source.pk if isinstance(source, Mode) else None,
        "conditions": source.conditions if isinstance(source, Mode) else {},
        "simulated": any(version.dataset.simulated for version, _ in parts),
        "parts": [{"version": v.pk, "name": str(v), "checksum": v.checksum, "stretches": rows} for v, rows in parts],
    }


def frozen_versions(frozen: FrozenData, team: Team) -> list[DatasetVersion]:
    """The version behind each part, provided that `team` may still use them all."""
    usable = DatasetVersion.objects.usable_by(team).select_related("dataset")
    found = usable.in_bulk([part["version"] for part in frozen["parts"]])
    held = {(version.pk, version.checksum) for version in found.values()}  # A restored site gives deleted ids again.
    if any((part["version"], part["checksum"]) not in held for part in frozen["parts"]):
        raise InputError(f"The data of '{frozen['name']}' has been deleted, or is no longer shared with {team}.")
    return [found[part["version"]] for part in frozen["parts"]]


def marks_of(sources: Sequence[FrozenData]) -> Marks:
    """The stretches of each part whose version still exists. The caller has checked access."""
    parts = [part for source in sources for part in source["parts"]]
    found = DatasetVersion.objects.select_related("dataset").in_bulk([part["version"] for part in parts])
    return [(found[part["version"]], part["stretches"]) for part in parts if part["version"] in found]


def frozen_recording(frozen: FrozenData, team: Team, columns: Iterable[str] | None = None) -> Recording:
    """Load frozen data: the named signals and labels, or all that its parts have in common."""
    columns = None if columns is None else list(columns)
    pieces = [
        _stretches_of(version.load(columns), part["stretches"])
        for version, part in zip(frozen_versions(frozen, team), frozen["parts"], strict=True)
    ]
    if len(pieces) > 1:
        common = [name for name in pieces[0].names if all(name in piece.names for piece in pieces)]
        pieces[0] = replace(pieces[0].select(common, ()), inputs=())
    data = Recording.concat(pieces)
    conditions = {**data.conditions, **frozen["conditions"]}
    return replace(data, name=frozen["name"], conditions=conditions, simulated=frozen["simulated"])


def mode_recording(mode: Mode, columns: Iterable[str] | None = None) -> Recording:
    return frozen_recording(freeze(mode, mode.team), mode.team, columns)


def locate(frozen: FrozenData, team: Team, stretches: Stretches) -> dict[DatasetVersion, Mask]:
    """Trace stretches of a frozen recording back to the rows of the versions that it was made from."""
    versions = frozen_versions(frozen, team)
    masks = [to_mask(part["stretches"], v.rows) for v, part in zip(versions, frozen["parts"], strict=True)]
    ends = np.cumsum([mask.sum() for mask in masks])
    for mask, chosen in zip(masks, np.split(to_mask(stretches, int(ends[-1])), ends[:-1]), strict=True):
        mask[mask.copy()] = chosen
    return {version: mask for version, mask in zip(versions, masks, strict=True) if mask.any()}


def _mode_parts(mode: Mode, team: Team) -> list[tuple[DatasetVersion, list[list[int]]]]:
    if mode.team != team:
        raise InputError(f"The mode '{mode}' belongs to {mode.team}, not to {team}.")
    parts = mode.readable_parts
    if len(parts) < mode.parts.count():
        raise InputError(f"Some of the mode '{mode}' is on data that is no longer shared. Remove that on its page.")
    if not parts:
        raise InputError(f"The mode '{mode}' has no rows yet. Mark a stretch for it on a dataset's plot.")
    # Earliest first where every file has a clock, since held-out rows are taken from the end.
    if all(part.version.period for part in parts):
        parts = sorted(parts, key=lambda part: part.version.period or ())
    return [(part.version, part.stretches) for part in parts]


def _stretches_of(data: Recording, stretches: Stretches) -> Recording:
    mask = to_mask(stretches, len(data))
    return data if mask.all() else data.take(mask)
