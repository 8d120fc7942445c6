"""The rows that a cell function is fitted to."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modeshift.cellmap.model import input_starts
from modeshift.core.lags import SignalLags, flatten, regressors, usable_rows
from modeshift.core.profile import Profile
from modeshift.core.sufficiency import require_rows
from modeshift.data.recording import Array, Indices, Recording
from modeshift.errors import InputError
from modeshift.linear.regression import standardised
from modeshift.linear.structure import Limits, Search

MAX_ORDER = 6
MIN_ROWS = 20
RESTART = 800
EXACT = 1e-12
"""A residual variance, in standard units, below which no fit is better than another."""


@dataclass(frozen=True, eq=False)
class Equations:
    """Standardised outputs and their past. Every candidate up to `max_order` is judged on the same `rows`."""

    data: Recording
    profile: Profile
    max_order: int
    delays: SignalLags
    """The lags at which each input first acts on an output."""

    @classmethod
    def of(cls, data: Recording, max_order: int | None = None, width: int | None = None) -> Equations:
        """Delays are found for `width` values of each input, if given. The default order is what the data can spare."""
        require_rows(data, MIN_ROWS, "a cell function")
        lengths = [rows.stop - rows.start for rows in data.segments()]
        moving = [name for name in data.inputs if np.nanmax(data[name]) > np.nanmin(data[name])]
        standard = standardised(data)[0]
        found = [Search(standard, name, Limits(width), coupled=True).best() for name in data.outputs] if moving else []
        delays = {name: sorted({lags[name][0] for lags in found if lags.get(name)}) or [1] for name in moving}
        max_order = max_order or int(np.clip(np.average(lengths, weights=lengths) // 8, 1, MAX_ORDER))
        equations = cls(standard, Profile.of(data), max_order, delays)
        if len(equations.rows) < MIN_ROWS // 2:
            raise InputError(f"Too few unbroken rows: the longest stretch has {max(lengths)}.")
        return equations

    @cached_property
    def rows(self) -> Indices:
        latest = max((lags[-1] for lags in self.delays.values()), default=1)
        return usable_rows(self.data, max(latest, 1) + self.max_order - 1)

    @cached_property
    def fresh(self) -> NDArray[np.bool_]:
        """Which equations do not follow on from the one before."""
        return np.diff(self.rows, prepend=-2) != 1

    @cached_property
    def restarts(self) -> NDArray[np.bool_]:
        """Where an observer starts cold. Doing so now and then keeps it from a gain too low ever to lock on."""
        return self.fresh | (np.arange(len(self.rows)) % RESTART == 0)

    @cached_property
    def settled(self) -> NDArray[np.bool_]:
        """Which equations are far enough past a restart for the observer to have shaken off its first state."""
        lengths = np.diff(np.flatnonzero(self.restarts), append=len(self.rows))
        return np.concatenate([np.arange(length) >= run_in(length) for length in lengths])

    @cached_property
    def y(self) -> Array:
        return self.data.y[self.rows]

    def past(self, order: int) -> Array:
        """All outputs at lag 1, then at lag 2, and so on."""
        y = self.data.y
        return np.hstack([y[self.rows - lag] for lag in range(1, order + 1)])

    def input_lags(self, width: int) -> tuple[Indices, Indices]:
        """The column and lag of `width` values of each input, from each of its delays on."""
        lags = {name: sorted({d + i for d in delays for i in range(width)}) for name, delays in self.delays.items()}
        return flatten(lags, self.data.names)

    def inputs(self, width: int) -> Array:
        return np.ascontiguousarray(regressors(self.data.values, self.rows, *self.input_lags(width)))

    def fields(self, order: int, width: int, noise_order: int, factors: Indices) -> dict[str, Any]:
        """A model's structure, from `factors` that index [past outputs, past residuals, inputs, 1]."""
        columns, lags = self.input_lags(width)
        depths = tuple(int(lags[columns == i].max(initial=0)) for i in range(len(self.data.inputs)))
        starts = input_starts((order + noise_order) * len(self.data.outputs), depths)
        slots = np.r_[np.arange(starts[0]), starts[columns] + lags, starts[-1]]
        structure = {"order": order, "noise_order": noise_order, "input_depths": depths}
        return structure | {"profile": self.profile, "factors": slots[factors]}


def run_in(rows: int) -> int:
    """How many of a segment's rows are left for a filter to settle."""
    return min(rows, RESTART) // 10


def covariance(residuals: Array) -> Array:
    return residuals.T @ residuals / len(residuals) + EXACT * np.eye(residuals.shape[1])


def criterion(residuals: Array, parameters: int, price: float) -> float:
    """N ln det Λ + price × parameters: AIC at a price of 2, and BIC at ln N."""
    if not np.abs(residuals).max() < 1e6:
        return np.inf
    return float(len(residuals) * np.linalg.slogdet(covariance(residuals))[1] + price * parameters)
