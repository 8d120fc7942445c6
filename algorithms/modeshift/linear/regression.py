"""One output regressed on its lags: least squares, free-run error, and refinement on that error."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from modeshift.core.lags import SignalLags, flatten, regressors, usable_rows
from modeshift.data.recording import Array, Indices, Recording
from modeshift.linear.kernels import recur

FOLDS = 4
MAX_STEPS = 20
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

    @classmethod
    def of(cls, data: Recording, output: str, lags: SignalLags, depth: int = 1) -> Regression:
        """On the rows that have these lags, and at least `depth` rows, before them."""
        columns, steps = flatten(lags, data.names)
        rows = usable_rows(data, int(steps.max(initial=depth)))
        x = np.column_stack([regressors(data.values, rows, columns, steps), np.ones(len(rows))])
        return cls(x, data[output][rows], rows, columns, steps, data.names.index(output))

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
        theta = np.linalg.lstsq(self.x, self.y)[0].astype(float)
        return self._refine(theta) if refine and len(self.own) else theta

    def cross_validate(self, refine: bool) -> float:
        """Free-run RMSE over blocks of time, each predicted by a fit to the others."""
        fold = np.arange(len(self.y)) * FOLDS // len(self.y)
        errors = [self.subset(fold == k).free_run_errors(self.subset(fold != k).solve(refine)) for k in np.unique(fold)]
        return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))

    def _refine(self, theta: Array) -> Array:
        """Levenberg-Marquardt on the free-run error.

        No step may make the model more unstable: a pole that a zero cancels can fit these very rows and no others.
        """
        errors, damping = self.free_run_errors(theta), 1e-6
        bound = max(self._radius(theta), 1 + 1 / len(self.y))  # An integrator sits on 1, and needs room.
        for _ in range(MAX_STEPS):
            jacobian = self._jacobian(theta, errors)
            if not np.abs(jacobian).max() < 1e50:
                break
            gram = jacobian.T @ jacobian
            norms = np.sqrt(gram.diagonal()) + 1e-150
            curvatures, directions = np.linalg.eigh(gram / np.outer(norms, norms))
            pull = errors @ jacobian / norms @ directions
            while damping < 1e3:
                trial = theta + directions @ (pull / (np.abs(curvatures) + damping)) / norms
                if self._radius(trial) <= bound and (tried := self.free_run_errors(trial)) @ tried < errors @ errors:
                    break
                damping *= 10
            else:
                break
            settled = tried @ tried > 0.998 * (errors @ errors)
            theta, errors, damping = trial, tried, max(damping / 30, 1e-15)
            if settled:
                break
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
