"""How far a new mode is expected to differ from its base, before its outputs are fitted."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modeshift.core.profile import stat
from modeshift.data.recording import Array, Indices
from modeshift.migration.correction import COMMON, DELAY, EXTRA, FLOW, GAIN, OFFSET, PACE, SHARE, SPEED, Correction
from modeshift.migration.model import Migrated
from modeshift.migration.samples import Samples

LEVEL, GAINS, TIMING, PATHS, MAP, THROUGHPUT = range(6)
"""The groups of numbers that a hypothesis switches on or off together."""
LARGE_CHANGE = (2, 2, 2, 1, 1, 1)
"""One more hypothesis, as a multiple of each group's deviations."""
NO_CHANGE_ODDS = 4

LEVEL_DEVIATION = 0.3
LOCAL = 0.8
"""The size of local changes, relative to lasting ones, where a slow input has been seen at one value only."""
CREPT, SWEPT = 0.2, 0.5
"""How far an input has moved, as a share of its deviation in the base's record."""
MATTERS = 0.05
"""The share of an output's variance from which an input matters to it."""


class Hypotheses(NamedTuple):
    lasting: Array
    """(hypothesis, number): the deviations of changes that belong to the new mode."""
    local: Array
    """Those of the base's own errors in the corner of its range that the new rows happen to visit.

    Such an error looks like a change of mode but holds nowhere else, so it is fitted and then dropped.
    """
    odds: Array
    """Logarithms."""


@dataclass(frozen=True)
class Priors:
    """Over a table of numbers: each output's row of changes, then the inputs' stretches and shifts."""

    correction: Correction
    samples: Samples
    start: Migrated

    @cached_property
    def deviations(self) -> Array:
        """Of each number: levels in deviations, delays in samples, the rest as shares. Zero holds it fixed."""
        correction, response, trust = self.correction, self.correction.response, self._trust
        table, settles = correction.none(), correction.settles
        errors = (self.samples.y - self.samples.simulate(self.start)) / self.samples.scale
        table[:, OFFSET] = np.hypot(LEVEL_DEVIATION, np.sqrt(np.nanmean(errors**2, axis=0)))
        table[:, COMMON] = 0.35 * settles * trust.max()
        table[:, FLOW] = 0.4 * settles
        table[:, SHARE] = 0.3 * ~(settles & correction.linear | response.bursts) * self._breadth
        table[:, PACE] = 0.5 * settles
        each, felt = correction.by_input(table), (response.effects > 0) * trust
        each[..., GAIN] = 0.35 * felt
        each[..., SPEED] = 0.2 * felt
        each[..., DELAY] = (1 + 0.3 * response.dead_times.clip(0) + 0.05 * response.rise_times) * felt
        each[..., EXTRA:] = 0.1 * trust[:, None]
        # An integrator turns a shifted input into a drift. A stable linear base needs no map at all, and one that
        # bursts must see its inputs as they are.
        shifts = (0.2 if settles.all() else 0.03) * np.maximum(trust, self.start.bias != 0)
        remap = np.r_[0.3 * trust, shifts] * (not ((correction.linear and settles.all()) or response.bursts.any()))
        return np.hstack([table, np.tile(remap, (len(table), 1))])

    @cached_property
    def groups(self) -> Indices:
        groups = self.correction.none()[0]
        each = self.correction.by_input(groups)
        groups[[OFFSET, COMMON, FLOW, SHARE, PACE]] = LEVEL, GAINS, THROUGHPUT, GAINS, TIMING
        each[:, GAIN], each[:, [SPEED, DELAY]], each[:, EXTRA:] = GAINS, TIMING, PATHS
        return np.r_[groups, np.full(2 * len(each), MAP)].astype(np.intp)

    @property
    def nonlinear(self) -> NDArray[np.bool_]:
        return np.isin(self.groups, (TIMING, MAP, THROUGHPUT))

    def untie(self, numbers: Array) -> Array:
        """The changes that the outputs' numbers stand for, since two of them move several changes together.

        COMMON scales every gain. FLOW is a change of throughput, which divides the time constants, the dead times and
        the gains of a flow-through process alike.
        """
        changes = numbers.copy()
        each, flow = self.correction.by_input(changes), np.expm1(-numbers[:, FLOW])
        gain = numbers[:, COMMON] + flow
        changes[:, PACE] += numbers[:, FLOW]
        changes[:, SHARE] += gain * self._breadth
        each[..., GAIN] += gain[:, None] * self._trust
        each[..., DELAY] += flow[:, None] * self.correction.response.dead_times.clip(0)
        return changes

    def hypotheses(self, output: int, *, hedged: bool) -> Hypotheses:
        """If `hedged`: no change, a large one, and a new level with each set of the other groups. Else all groups."""
        deviations = self.deviations[output]
        if not hedged:
            lasting = np.array([LARGE_CHANGE, np.ones(6)])[:, self.groups] * deviations
            return Hypotheses(lasting, np.zeros_like(lasting), np.zeros(2))
        sizes = np.array([np.zeros(6), LARGE_CHANGE, *((1, *rest) for rest in product((0, 1), repeat=5))])
        local = np.maximum(sizes, 1)[:, self.groups] * deviations
        local[:, OFFSET] = LEVEL_DEVIATION
        slow = np.minimum(self._memories / (2 * len(self.samples.u)), 1) ** 2
        unseen = slow * (1 - np.minimum(self._movement / SWEPT, 1))
        corner = unseen[self.correction.response.shares[output] > MATTERS].max(initial=0)
        odds = np.log(NO_CHANGE_ODDS) * (np.arange(len(sizes)) == 0)
        return Hypotheses(sizes[:, self.groups] * deviations, LOCAL * np.sqrt(corner) * local, odds)

    @cached_property
    def _memories(self) -> Array:
        return stat(self.correction.base.profile.inputs, "memory")

    @cached_property
    def _movement(self) -> Array:
        return self.samples.u.std(axis=0) * self.start.slope / self.correction.input_scale

    @cached_property
    def _trust(self) -> Array:
        """From 0 to 1 for each input. A slow one that has only crept along cannot be told from a drift."""
        lively, slow = (np.interp(self._movement, ends, [0, 1]) for ends in ([0, CREPT], [CREPT, SWEPT]))
        return np.where(self._memories < len(self.samples.u), lively, slow)

    @cached_property
    def _breadth(self) -> Array:
        """For each output, the least trust in an input that matters to it."""
        return np.where(self.correction.response.shares > MATTERS, self._trust, self._trust.max()).min(axis=1)
