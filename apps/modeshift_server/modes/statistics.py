"""Where a mode's signals lie, and how that differs from other modes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from modeshift.data.recording import Recording
from modeshift_server.modes.models import Mode
from modeshift_server.modes.stretches import Mask


class Spread(NamedTuple):
    cells: int
    mean: float
    deviation: float
    least: float
    greatest: float


@dataclass(frozen=True)
class Difference:
    signal: str
    unit: str | None
    ours: Spread
    theirs: Spread

    @property
    def shift(self) -> float:
        """How far our mean is above theirs, in pooled standard deviations. Infinite between two constants."""
        gap = self.ours.mean - self.theirs.mean
        pooled = float(np.hypot(self.ours.deviation, self.theirs.deviation)) / 2**0.5
        return gap / pooled if pooled else float(np.copysign(np.inf, gap)) if gap else 0.0

    @property
    def covered(self) -> float:
        """The share of our range that lies within theirs."""
        overlap = min(self.ours.greatest, self.theirs.greatest) - max(self.ours.least, self.theirs.least)
        width = self.ours.greatest - self.ours.least
        return max(overlap, 0) / width if width else float(overlap >= 0)


def measure(data: Recording, rows: Mask) -> dict[str, Spread]:
    """The spread of each signal that has a value in these rows."""
    spreads, chosen = {}, np.flatnonzero(rows)
    for name, column in zip(data.names, data.values.T, strict=True):
        values = column[chosen]
        values = values[np.isfinite(values)]
        if len(values):
            least, greatest = float(values.min()), float(values.max())
            # Scaled and shifted, so that nothing overflows and a constant has exactly no deviation.
            scale = max(-least, greatest) or 1.0
            above = values / scale - least / scale
            mean, deviation = (least / scale + float(above.mean())) * scale, float(above.std()) * scale
            spreads[name] = Spread(len(values), mean, deviation, least, greatest)
    return spreads


def spreads(mode: Mode) -> dict[str, Spread]:
    """The spread of each of a mode's signals, over all its parts."""
    parts = [part.statistics for part in mode.readable_parts]
    found = {s["name"]: [Spread(*part[s["name"]]) for part in parts if s["name"] in part] for s in mode.signals}
    return {name: _pool(each) for name, each in found.items() if each}


def differences(mode: Mode, other: Mode) -> list[Difference]:
    """The signals that both modes have in the same unit, the most shifted first."""
    ours, theirs = spreads(mode), spreads(other)
    their_units = {signal["name"]: signal["unit"] for signal in other.signals}
    found = [
        Difference(name, unit, ours[name], theirs[name])
        for name, unit in ((signal["name"], signal["unit"]) for signal in mode.signals)
        if name in ours and name in theirs and (not unit or their_units[name] in (None, unit))
    ]
    return sorted(found, key=lambda difference: -abs(difference.shift))


def _pool(parts: list[Spread]) -> Spread:
    if len(parts) == 1:
        return parts[0]
    cells, means, deviations, least, greatest = np.array(parts).T
    mean = means[0] + np.average(means - means[0], weights=cells)
    variance = np.average(deviations**2 + (means - mean) ** 2, weights=cells)
    return Spread(int(cells.sum()), float(mean), float(variance**0.5), float(least.min()), float(greatest.max()))
