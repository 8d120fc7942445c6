"""The attractors of a model at held inputs, and whether the data bears each one out."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from modeshift.cellmap.operating import windows
from modeshift.cellmap.orbits import Orbit, settle
from modeshift.cellmap.plane import MARGIN, Plane
from modeshift.core.lags import usable_rows
from modeshift.core.model import Model
from modeshift.data.clustering import spread
from modeshift.data.recording import Array, Indices

NOWHERE = -1
MAX_ATTRACTORS = 12
"""More ends than this are a continuum, as of an integrator, in which nothing attracts."""
CLOSE = 0.1
"""The share of a signal's range within which a record, or another fit's attractor, counts as the same place."""
MIN_STAYS = 5
WALK = 25
"""A model fitted to a random walk seems to settle, with a time constant of over one part in this many of the rows."""


@dataclass(eq=False)
class Ends:
    """The distinct orbits, within the mapped range, in which runs of the whole model have ended."""

    plane: Plane
    u: Array
    orbits: list[Orbit] = field(default_factory=list)
    settling: list[int] = field(default_factory=list)
    beyond: list[Orbit] = field(default_factory=list)

    @property
    def isolated(self) -> bool:
        return len(self.orbits) <= MAX_ATTRACTORS

    @property
    def time_constant(self) -> int:
        """Roughly, in samples: a third of the time that runs took to settle, or a quarter of a lap."""
        settling = np.quantile(self.settling, 0.75) if self.settling else 0
        lap = max((orbit.period or 0 for orbit in self.orbits), default=0)
        return int(max(settling / 3, lap / 4, 1))

    def follow(self, lags: Array) -> Indices:
        """The orbit in which a run from each of these past outputs ends, or NOWHERE."""
        # The nudge keeps a start from balancing on an unstable state.
        states = self.plane.states(lags + 1e-4 * self.plane.span, self.u)
        return np.array([self._place(state) for state in states], np.intp)

    def _place(self, state: Array) -> int:
        span, (low, high) = self.plane.span, self.plane.extent
        if (orbit := settle(self.plane.model, state, self.u, span)) is None:
            return NOWHERE
        self.settling.append(orbit.settling)
        if ((orbit.box < low - MARGIN * span) | (orbit.box > high + MARGIN * span)).any():
            self.beyond.append(orbit)
            return NOWHERE
        for number, known in enumerate(self.orbits):
            if known.matches(orbit, span):
                return number
        self.orbits.append(orbit)
        return len(self.orbits) - 1


def sample_records(plane: Plane, count: int) -> Indices:
    """Records spread evenly over the first coordinate's range, so that a rarely visited basin is among them."""
    order = np.argsort(plane.points[:, 0], kind="stable")
    levels = plane.points[order, 0]
    across = np.searchsorted(levels, np.linspace(levels[0], levels[-1], count // 2)).clip(max=len(order) - 1)
    return order[np.unique(np.r_[across, spread(len(order), count // 2)])]


def objections(ends: Ends, witnesses: tuple[Model, ...], dwell: int) -> list[str]:
    """For each orbit, why it may not be the plant's; empty if nothing speaks against it.

    A lone steady state among the recorded values needs no stay there: the plant has to settle somewhere.
    """
    plane = ends.plane
    low, high = np.nanmin(plane.data.y, axis=0), np.nanmax(plane.data.y, axis=0)
    jumped, latest = _jumps(ends) if len(ends.orbits) > 1 else (False, None)

    def objection(orbit: Orbit) -> str:
        among = (np.abs(orbit.centre.clip(low, high) - orbit.centre) <= CLOSE / 2 * (high - low)).all()
        lone = len(ends.orbits) == 1 and orbit.steady
        if not (lone and among) and not stays_near(plane, orbit, ends.u, dwell):
            return "the data never stays there at such inputs"
        if lone and WALK * ends.time_constant > len(plane.data) and plane.free_error > 0.5:
            return "the inputs explain little, and a random walk would seem to settle just as slowly"
        if orbit is not latest and jumped:
            return "the data gets to and from it only by jumps, as when a sensor or an unmeasured input shifts"
        if not all(_recurs(witness, orbit, ends) for witness in witnesses):
            return "another fit to the same data lacks it"
        return ""

    return [objection(orbit) for orbit in ends.orbits]


def stays_near(plane: Plane, orbit: Orbit, u: Array, dwell: int) -> bool:
    """Whether the data is near the orbit at both ends of some windows, whose mean inputs lie around `u`.

    A plant that only passes a place, or stays only while other inputs hold it there, is no evidence for it.
    """
    data, y = plane.data, plane.data.y
    dwell, rows, means = windows(data, dwell + plane.model.history)
    reach = CLOSE * (np.nanmax(y, axis=0) - np.nanmin(y, axis=0))
    near = ((y >= orbit.box[0] - reach) & (y <= orbit.box[1] + reach)).all(axis=1)
    means, inputs = means[near[rows] & near[rows - dwell // 2] & near[rows - dwell]], data.u
    if len(means) < MIN_STAYS:
        return False
    slack = CLOSE / 2 * (np.nanmax(inputs, axis=0) - np.nanmin(inputs, axis=0)) + 1e-6 * np.abs(u) + 1e-12
    return bool(((means.min(axis=0) - slack <= u) & (u <= means.max(axis=0) + slack)).all())


def _jumps(ends: Ends) -> tuple[bool, Orbit]:
    """Whether the data changes sides between the orbits, but never as the model foresees; and its last side."""
    plane = ends.plane
    centres = np.array([orbit.centre for orbit in ends.orbits]) / plane.span
    rows, y = usable_rows(plane.data, 1), plane.data.y / plane.span
    sides = np.square(np.nan_to_num(y)[:, None] - centres).sum(axis=2).argmin(axis=1)
    changes = rows[sides[rows] != sides[rows - 1]]
    gaps = np.linalg.norm(centres[sides[changes]] - centres[sides[changes - 1]], axis=1)
    surprises = np.linalg.norm(y[changes] - plane.predicted[changes] / plane.span, axis=1)
    return bool(len(changes) and (surprises > gaps / 2).all()), ends.orbits[sides[rows[-1]]]


def _recurs(witness: Model, orbit: Orbit, ends: Ends) -> bool:
    span = ends.plane.span
    again = settle(
        witness, witness.state_from_lags(orbit.path[None, ::-1][:, : witness.history], ends.u)[0], ends.u, span
    )
    return again is not None and again.steady == orbit.steady and again.matches(orbit, span, CLOSE)
