"""One output regressed on its lags: least squares, free-run error, and refinement on that error."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from modeshift.core.lags import SignalLags, flatten, regressors, usable_rows
from modeshift.core.profile import autocorrelation
from modeshift.data.recording import Array, Indices, Recording
from modeshift.linear.kernels import recur
from modeshift.linear.marquardt import minimise
from modeshift.linear.prior import regress, stiffness

FOLDS = 4
MAX_STEPS = 10
WILD = 10.0
"""Standard deviations of error past which one bad run is no worse than another."""


@dataclass(frozen=True, eq=False)
class Regression:
    """y = x @ θ + e, on standardised signals. The last column of `x` is the constant.

    If A(q) is the output's own polynomial, a free run from measured history errs by exactly e / A(q). So simulating,
    and differentiating the simulation, are both one filter over the rows.
    """

    x: Array
    y: Array
    rows: Indices
    """Each equation's row in the recording. Consecutive rows make a run."""
    columns: Indices
    lags: Indices
    output: int
    driven: NDArray[np.bool_]
    """The columns that the prior on input weights applies to."""

    @classmethod
    def of(cls, data: Recording, output: str, lags: SignalLags, depth: int = 1, *, prior: bool = True) -> Regression:
        """On the rows that have these lags, and at least `depth` rows, before them."""
        columns, steps = flatten(lags, data.names)
        rows = usable_rows(data, int(steps.max(initial=depth)))
        x = np.column_stack([regressors(data.values, rows, columns, steps), np.ones(len(rows))])
        driven = np.append(columns < len(data.inputs), False) & prior
        return cls(x, data[output][rows], rows, columns, steps, data.names.index(output), driven)

    @cached_property
    def own(self) -> Indices:
        """The regressors that are the output's own past."""
        return np.flatnonzero(self.columns == self.output)

    @cached_property
    def ages(self) -> Indices:
        index = np.arange(len(self.rows))
        return index - np.maximum.accumulate(np.where(np.diff(self.rows, prepend=-2) == 1, 0, index))

    def subset(self, keep: np.ndarray) -> Regression:
        return replace(self, x=self.x[keep], y=self.y[keep], rows=self.rows[keep])

    def filtered(self, values: Array, lags: Indices, feedback: Array) -> Array:
        """values / A(q) within each run, where A(q) = 1 - Σ feedback[i] q^-lags[i]."""
        values = np.array(values, order="C")
        recur(values.reshape(len(values), -1), lags, feedback, self.ages)
        return values

    def free_run_errors(self, theta: Array) -> Array:
        errors = self.filtered(self.y - self.x @ theta, self.lags[self.own], theta[self.own])
        return np.nan_to_num(errors, nan=WILD).clip(-WILD, WILD)

    def solve(self, refine: bool) -> Array:
        theta = regress(self.x, self.y[:, None], self.driven, stiffness(self.y[:, None]))[0][0]
        if not (refine and len(self.own)):
            return theta
        # From a single start, a pole near 1 could turn the noise in the first rows into whatever offset fits.
        return replace(self, rows=self.rows + self._folds)._refine(theta)

    def cross_validate(self, refine: bool) -> float:
        """Free-run RMSE over blocks of time, each predicted by a fit to the others.

        It is doubled for an unstable model, which short blocks do not give the time to run away.
        """
        blocks = [self._folds == k for k in np.unique(self._folds)]
        errors = [self.subset(block).free_run_errors(self.subset(~block).solve(refine)) for block in blocks]
        unstable = len(self.own) and self._radius(self.solve(refine=False)) > self._integrator
        return float(np.sqrt(np.mean(np.concatenate(errors) ** 2))) * (2 if unstable else 1)

    @property
    def _folds(self) -> Indices:
        return np.arange(len(self.y)) * FOLDS // len(self.y)

    @property
    def _integrator(self) -> float:
        """The largest pole that these rows cannot tell from 1."""
        return 1 + 1 / len(self.y)

    def _refine(self, theta: Array) -> Array:
        """Minimise the free-run error, with the prior as further errors.

        No step may make the model more unstable: a pole that a zero cancels can fit these very rows and no others.
        """
        bound = max(self._radius(theta), self._integrator)

        def errors(pull: Array, theta: Array) -> Array:
            return np.append(self.free_run_errors(theta), -pull @ theta) * (
                1 if self._radius(theta) <= bound else np.inf
            )

        def slopes(pull: Array, theta: Array, errors: Array) -> Array:
            return -np.vstack([self._jacobian(theta, errors[: len(self.y)]), pull])

        for _ in range(2):  # The prior weighs as much as the errors, which are at first too large.
            run = self.free_run_errors(theta)
            pull = np.diag(self.driven)[self.driven] * np.sqrt(stiffness(self.y) * correlation_time(run) * run.var())
            theta = minimise(partial(errors, pull), partial(slopes, pull), theta, MAX_STEPS, patience=2e-3)
        return theta

    def _jacobian(self, theta: Array, errors: Array) -> Array:
        simulated = self.x.copy()
        for i, lag in zip(self.own, self.lags[self.own], strict=True):
            simulated[lag:, i] -= np.where(self.ages[lag:] >= lag, errors[:-lag], 0)
        return self.filtered(simulated, self.lags[self.own], theta[self.own])

    def _radius(self, theta: Array) -> float:
        """The size of the largest pole."""
        polynomial = np.zeros(self.lags[self.own].max() + 1)
        polynomial[0], polynomial[self.lags[self.own]] = 1, -theta[self.own]
        return float(np.abs(np.roots(polynomial)).max())


def standardised(data: Recording) -> tuple[Recording, Array, Array]:
    """(the recording in standard units, means, scales). A constant signal has scale 1."""
    means = np.nanmean(data.values, axis=0)
    varies = np.nanmax(data.values, axis=0) > np.nanmin(data.values, axis=0)
    scales = np.where(varies, np.nanstd(data.values, axis=0), 1.0)
    return replace(data, values=(data.values - means) / scales * varies), means, scales


def correlation_time(errors: Array) -> float:
    """How many of these errors are worth one independent error."""
    correlation = autocorrelation(errors[:16384])
    faded = np.flatnonzero(correlation < 0.05)
    return float(max(2 * correlation[: faded[0] if len(faded) else None].sum() - 1, 1))
