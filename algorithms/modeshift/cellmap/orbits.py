"""Where a model's runs end, with its inputs held and no noise."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modeshift.core.model import Model
from modeshift.core.profile import autocorrelation
from modeshift.data.recording import Array

MIN_ROWS = 512
MAX_ROWS = 2**17
STILL = 1e-6
NEAR = 0.02
FAR = 100
"""These three are shares of each output's range."""
MAX_EXACT_PERIOD = 64


@dataclass(frozen=True, eq=False)
class Orbit:
    path: Array
    """The outputs once they have settled. A steady state has two equal rows."""
    settling: int
    """Samples until the run stayed near the path's range."""
    state: Array
    """The model's, at the end of the path."""

    @property
    def steady(self) -> bool:
        return len(self.path) == 2

    @cached_property
    def box(self) -> Array:
        return np.array([self.path.min(axis=0), self.path.max(axis=0)])

    @property
    def centre(self) -> Array:
        laps = len(self.path) // (self.period or 1)
        return self.path[: laps * (self.period or 1)].mean(axis=0)

    @cached_property
    def period(self) -> int | None:
        """Samples in one lap, to the nearest whole number. None if the motion does not repeat."""
        if self.steady:
            return 1
        x = self.path[:, np.argmax(self.box[1] - self.box[0])]
        for lag in range(2, MAX_EXACT_PERIOD + 1):
            if np.abs(x[lag:] - x[:-lag]).max() <= STILL * np.ptp(x):
                return lag
        likeness = (autocorrelation(x) * len(x) / np.arange(len(x), 0, -1))[: 3 * len(x) // 4]
        peaks = (likeness[1:-1] > 0.9) & (likeness[1:-1] >= np.maximum(likeness[:-2], likeness[2:]))
        laps = np.flatnonzero(peaks & (np.minimum.accumulate(likeness)[1:-1] < 0)) + 1
        # Chaos can resemble itself one lap later, but not for long.
        return int(laps[0]) if len(laps) and likeness[len(likeness) // 3 :].max() > 0.97 else None

    def matches(self, other: Orbit, span: Array, tolerance: float = NEAR) -> bool:
        swing = np.minimum(np.ptp(self.box, axis=0), np.ptp(other.box, axis=0))
        share = 0.03 if self.period and other.period else 0.25
        return bool((np.abs(self.box - other.box) <= tolerance * span + share * swing).all())


def settle(model: Model, state: Array, u: Array, span: Array) -> Orbit | None:
    """Run until the outputs stand still or keep to one range. None if they run away, or drift for too long."""
    path = np.empty((0, len(span)))
    while len(path) < MAX_ROWS:
        with np.errstate(all="ignore"):
            state, tail = model.run(state, np.tile(u, (max(len(path), MIN_ROWS + 4 * model.history), 1)))
        path = np.vstack([path, tail])
        if not (np.abs(tail - path[0]) < FAR * span).all():
            return None
        early, late = np.array_split(tail, 2)
        swing = np.ptp(late, axis=0)
        if (swing <= STILL * span).all():
            return _orbit(path, late[[-1, -1]], state, span)
        shift = np.abs([early.min(axis=0) - late.min(axis=0), early.max(axis=0) - late.max(axis=0)])
        # A lightly damped swing looks steady for a while, so the test starts strict, and eases for chaos.
        if len(path) >= 8 * MIN_ROWS and (shift <= 0.05 * len(path) / MAX_ROWS * swing + STILL**2 * span).all():
            return _orbit(path, tail, state, span)
    return None


def _orbit(path: Array, tail: Array, state: Array, span: Array) -> Orbit:
    away = (path < tail.min(axis=0) - NEAR * span) | (path > tail.max(axis=0) + NEAR * span)
    return Orbit(tail, int(np.flatnonzero(away.any(axis=1)).max(initial=0)) + 1, state)
