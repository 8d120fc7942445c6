"""Ways to find modes in a dataset. Each gives drafts, which `services.create_modes` keeps."""

from dataclasses import dataclass, field

import numpy as np

from modeshift.core.result import ProposedMode
from modeshift.errors import InputError
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.frozen import FrozenData, locate
from modeshift_server.modes.stretches import Mask, Stretches, to_mask, without_short
from modeshift_server.teams.models import Team

MAX_VALUES = 50


@dataclass(frozen=True)
class Draft:
    name: str
    rows: dict[DatasetVersion, Mask]
    conditions: dict[str, float] = field(default_factory=dict)
    description: str = ""

    @property
    def size(self) -> int:
        return sum(int(rows.sum()) for rows in self.rows.values())


def from_stretches(
    version: DatasetVersion, name: str, stretches: Stretches | None = None, conditions: dict[str, float] | None = None
) -> Draft:
    """The given stretches, or by default the whole file."""
    return Draft(name, {version: to_mask(stretches, version.rows)}, conditions or {})


def from_proposal(proposal: ProposedMode, data: list[FrozenData], team: Team) -> Draft:
    """A mode that a job proposed, where `data` is what that job was given."""
    rows: dict[DatasetVersion, Mask] = {}
    for number, frozen in enumerate(data):
        stretches = [(each.start, each.stop) for each in proposal.stretches if each.recording == number]
        for version, mask in locate(frozen, team, stretches).items():
            rows[version] = rows.get(version, mask) | mask
    return Draft(proposal.name, rows, proposal.conditions)


def from_column(version: DatasetVersion, column: str, *, prefix: str = "") -> list[Draft]:
    """One mode for each value of a text column, such as a grade, or of a stepped signal, such as a set value."""
    data = version.load([column])
    is_text = column in data.labels
    cells = data.labels[column] if is_text else data[column]
    values = sorted(set(cells.tolist()) - {None}) if is_text else np.unique(cells[np.isfinite(cells)]).tolist()
    if not 1 <= len(values) <= MAX_VALUES:
        raise InputError(
            f"'{column}' takes {len(values):,} different values; a column can make 1 to {MAX_VALUES} modes. "
            "For a measured signal, use a rule or automatic proposals."
        )
    return [
        Draft(
            f"{prefix or column} {value if is_text else np.format_float_positional(value, trim='-')}",
            {version: cells == value},
            {} if is_text else {column: value},
        )
        for value in values
    ]


def from_rule(
    version: DatasetVersion,
    name: str,
    signal: str,
    *,
    at_least: float | None = None,
    below: float | None = None,
    min_rows: int = 1,
    conditions: dict[str, float] | None = None,
) -> Draft:
    """The rows where `at_least` <= signal < `below`, for at least `min_rows` in a row."""
    if at_least is None and below is None:
        raise InputError("Give a lower limit, an upper limit, or both.")
    values = version.load([signal])[signal]
    low, high = -np.inf if at_least is None else at_least, np.inf if below is None else below
    rows = without_short((values >= low) & (values < high), min_rows)
    rule = f"{'' if at_least is None else f'{low:g} ≤ '}{signal}{'' if below is None else f' < {high:g}'}"
    if not rows.any():
        raise InputError(f"No stretch of {min_rows:,} or more rows has {rule}.")
    return Draft(name, {version: rows}, conditions or {}, f"Marked where {rule}.")
