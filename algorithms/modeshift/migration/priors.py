"""How far a new mode is expected to differ from its base, before its outputs are seen."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from modeshift.core.profile import stat
from modeshift.data.recording import Array, Indices
from modeshift.migration.correction import COMMON, DELAY, EXTRA, GAIN, OFFSET, PACE, SHARE, SPEED, Correction
from modeshift.migration.model import Migrated
from modeshift.migration.samples import Samples

T = dict(
    margin=0.1,
    passes=6,
    k=7,
    cap=1.3,
    capn=10,
    lwide=1.0,
    common=0.35,
    tie=0.5,
    ishift=0.03,
    gain=0.35,
    share=0.3,
    pace=0.5,
    speed=0.2,
    extra=0.1,
    slope=0.3,
    shift=0.2,
    offset=0.3,
    lo=0.2,
    hi=0.5,
    odds=0.0,
    none=4,
    wide=3.0,
    wextra=3.0,
    scan=1,
    delay=1.0,
    local=0.8,
    slow=2,
    frozen=0,
    lextra=1.0,
    loff=1.0,
    final=1,
    n0=0,
    plain=1.5,
    full=0.5,
)
LEVEL, GAINS, TIMING, PATHS, MAP = range(5)
"""The groups of numbers that a hypothesis switches on or off together."""


@dataclass(frozen=True)
class Priors:
    correction: Correction
    samples: Samples
    start: Migrated
    surprise: float

    @cached_property
    def movement(self) -> Array:
        """Each input's deviation in the new rows, as a share of the base's."""
        return self.samples.u.std(axis=0) * self.start.slope / self.correction.input_scale

    @cached_property
    def trust(self) -> Array:
        """From 0 to 1 for each input. A slow one that has only crept along cannot be told from a drift."""
        lively = stat(self.start.base.profile.inputs, "memory") < len(self.samples.u)
        return np.where(
            lively, np.interp(self.movement, [0, T["lo"]], [0, 1]), np.interp(self.movement, [T["lo"], T["hi"]], [0, 1])
        )

    @cached_property
    def breadth(self) -> Array:
        """For each output, the least trust in an input that matters to it."""
        return np.where(self.correction.response.shares > 0.05, self.trust, self.trust.max()).min(axis=1)

    @cached_property
    def deviations(self) -> Array:
        """Of each number. Zero holds it at the base's value."""
        correction, response = self.correction, self.correction.response
        table, settles = correction.none(), correction.settles
        errors = (self.samples.y - self.samples.simulate(self.start)) / self.samples.scale
        table[:, OFFSET] = np.hypot(T["offset"], np.sqrt(np.nanmean(errors**2, axis=0)))
        table[:, SHARE] = T["share"] * ~(settles & correction.linear) * self.breadth
        table[:, COMMON] = T["common"] * self.trust.max() * settles
        table[:, PACE] = T["pace"] * settles
        each, felt = correction.by_input(table), (response.effects > 0) * self.trust
        each[..., GAIN] = T["gain"] * felt
        each[..., SPEED] = T["speed"] * felt
        each[..., DELAY] = T["delay"] * (1 + 0.3 * response.dead_times.clip(0) + 0.05 * response.rise_times) * felt
        each[..., EXTRA:] = T["extra"] * self.trust[:, None]
        remap = np.r_[
            T["slope"] * self.trust,
            np.maximum(self.trust, self.start.bias != 0) * (T["shift"] if settles.all() else T["ishift"]),
        ]
        return np.hstack([table, np.tile(remap * (not (correction.linear and settles.all())), (len(table), 1))])

    @cached_property
    def ties(self) -> Array:
        """Row i is the changes that number i brings about."""
        ties = np.eye(self.correction.none().shape[1])
        ties[COMMON, SHARE] = self.breadth.min()
        self.correction.by_input(ties)[COMMON, :, GAIN] = self.trust / max(self.trust.max(), 1e-9)
        self.correction.by_input(ties)[PACE, :, GAIN] = -T["tie"] * self.trust
        return ties

    @cached_property
    def groups(self) -> Indices:
        groups = self.correction.none()[0]
        each = self.correction.by_input(groups)
        groups[[OFFSET, COMMON, SHARE, PACE]] = LEVEL, GAINS, GAINS, TIMING
        each[:, GAIN], each[:, [SPEED, DELAY]], each[:, EXTRA:] = GAINS, TIMING, PATHS
        return np.r_[groups, np.full(2 * len(each), MAP)].astype(np.intp)

    @property
    def shared(self) -> NDArray[np.bool_]:
        return self.groups == MAP

    @property
    def timing(self) -> NDArray[np.bool_]:
        return self.groups == TIMING

    @property
    def nonlinear(self) -> NDArray[np.bool_]:
        return self.shared | self.timing

    def hypotheses(self, output: int, hedged: bool) -> tuple[Array, Array, Array]:
        """The deviations of lasting changes under each hypothesis, those of local ones, and the log odds.

        A local change is the base's own error in the corner of its range that the new rows happen to visit. It looks
        like a change of mode there but holds nowhere else, so it is fitted and then dropped.
        """
        deviations = self.deviations[output]
        wide = (T["wide"], T["wide"], 2, T["wextra"], 1)
        if not hedged:
            return (
                np.array([wide, np.ones(5)])[:, self.groups] * deviations,
                np.zeros((2, len(deviations))),
                np.zeros(2),
            )
        switches = np.array([np.zeros(5), wide, *((1, *rest) for rest in product((0, 1), repeat=4))])
        unseen = 1 - np.minimum(self.movement / T["full"], 1)
        slow = np.minimum(stat(self.start.base.profile.inputs, "memory") / (T["slow"] * len(self.samples.u)), 1) ** 2
        corner = (unseen * slow)[self.correction.response.shares[output] > 0.05].max(initial=0)
        local = np.maximum(switches * T["lwide"], 1)[:, self.groups] * deviations
        local[:, OFFSET] = T["offset"] * T["loff"]
        local[:, self.groups == PATHS] *= T["lextra"]
        local *= T["local"] * np.sqrt(corner)
        odds = T["odds"] * np.clip(np.log(self.surprise / 0.3), -1, 2) * (switches > 0).sum(axis=1)
        odds[0] += np.log(T["none"])
        return switches[:, self.groups] * deviations, local, odds
