"""Fitting a correction to the new rows, one linearised step at a time."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modeshift.core.profile import stat
from modeshift.data.recording import Array, Indices
from modeshift.migration import bank
from modeshift.migration.correction import COMMON, DELAY, FLOW, NUDGE, OFFSET, PACE, SHARE, Correction
from modeshift.migration.inference import Rows, regress
from modeshift.migration.model import Migrated
from modeshift.migration.priors import MAP, TIMING, Priors
from modeshift.migration.samples import Samples

MAX_FITTED = 1500
"""Longer records are thinned to this many rows after simulation."""
STRIDE = 1.5
"""How many prior deviations a nonlinear number may move in one step."""
SCAN_NOISE = (32.0, 0.05)
JUMP = 10
"""How much lower -2 log probability must be at another dead time, to jump there."""


class Tangent(NamedTuple):
    """A model's free run, and how the numbers would change it. All is in deviations of the outputs."""

    errors: Array
    columns: Array
    """(output, row, number)"""
    pivots: Array
    """The means that were taken out of the columns, so that only the offset moves the level of the new rows."""
    fading: Array
    filters: Array
    """(input, row, pole)"""


@dataclass(frozen=True)
class Problem:
    """The numbers, laid out as in `Priors`, are changes from `start`."""

    correction: Correction
    samples: Samples
    start: Migrated

    @cached_property
    def priors(self) -> Priors:
        return Priors(self.correction, self.samples, self.start)

    def model(self, numbers: Array) -> Migrated:
        changes, remap = np.split(numbers, [self.start.changes.shape[1]], axis=1)
        stretch, shift = np.split(remap[0], 2)
        slope = self.start.slope * np.exp(stretch)
        bias = self.start.bias + (self.start.slope - slope) * self._level + shift * self.correction.input_scale
        changes = self.start.changes + self.priors.untie(changes)
        return self.correction.apply(self.start, changes, slope=slope, bias=bias)

    def improve(self, numbers: Array, free: NDArray[np.bool_], *, hedged: bool) -> Array:
        """One Gauss-Newton step in the `free` columns: to the best fit or, if `hedged`, to the posterior mean."""
        priors = self.priors
        tangent = self._tangent(numbers, free)
        now = numbers * free
        now[:, OFFSET] += (tangent.pivots * numbers).sum(axis=1)
        means, variances = now.copy(), priors.deviations**2
        for j, (columns, errors) in enumerate(zip(tangent.columns, tangent.errors.T, strict=True)):
            kept, rows = self._rows(errors, tangent.fading[:, j])
            active = free & (priors.deviations[j] > 0)
            x = columns[np.ix_(kept, active)]
            lasting, local, odds = priors.hypotheses(j, hedged=hedged)
            posterior = regress(rows, x, errors[kept] + x @ now[j, active], lasting[:, active], local[:, active], odds)
            means[j, active], variances[j, active] = posterior.mean, posterior.variance
        if (shared := free & (priors.groups == MAP) & priors.deviations.any(axis=0)).any():
            # Outputs share the map of the inputs: weigh each by what it has learned.
            prior = priors.deviations[0, shared] ** -2
            learned = (1 / variances[:, shared].clip(1e-12) - prior).clip(0) + prior / len(means)
            means[:, shared] = np.average(means[:, shared], axis=0, weights=learned)
        move = means - now
        if not hedged:
            reach = np.divide(np.abs(move), priors.deviations, where=priors.deviations > 0, out=np.zeros_like(move))
            move /= max(1, reach[:, priors.nonlinear].max() / STRIDE)
        move[:, OFFSET] -= (tangent.pivots * move).sum(axis=1)
        return numbers + move

    def shift_delays(self, numbers: Array) -> Array:
        """Jump to better dead times, which small steps cannot reach when the inputs move faster than the change."""
        correction, numbers = self.correction, numbers.copy()
        count = self.start.changes.shape[1]
        tangent = self._tangent(numbers, np.zeros(numbers.shape[1], bool))
        changes = self.model(numbers).changes
        delays = correction.by_input(numbers[:, :count])[..., DELAY]
        spreads = correction.by_input(self.priors.deviations[:, :count])[..., DELAY]
        tries = np.linspace(-4, 4, 33)
        moves = np.r_[[0 * delays], tries[:, None, None] * spreads - delays]  # The first stays put.
        weights = correction.response.warped(
            correction.speeds(changes), correction.by_input(changes)[..., DELAY] + moves
        )
        fitted = correction.weights(changes)
        for j, i in zip(*np.nonzero(spreads), strict=True):
            kept, rows = self._rows(tangent.errors[:, j], tangent.fading[:, j])
            own = tangent.filters[i, kept] / self.samples.scale[j]
            target = tangent.errors[kept, j] + own @ fitted[j, :, i]
            whitened = rows.whiten(np.column_stack([target, own @ weights[:, j, i].T]), SCAN_NOISE)[0]
            target, paths = whitened[:, 0], whitened[:, 1:]
            explained = (target @ paths).clip(0) ** 2 / (paths**2).sum(axis=0).clip(1e-300)
            unlikely = rows.free * np.log((target @ target - explained).clip(1e-300))
            best = np.argmin(unlikely[1:] + tries**2)
            if unlikely[1 + best] + tries[best] ** 2 + JUMP < unlikely[0]:
                delays[j, i] = tries[best] * spreads[j, i]
        return numbers

    @cached_property
    def _level(self) -> Array:
        """What the inputs stretch about. An integrator must keep its balance."""
        balance = (stat(self.start.base.profile.inputs, "mean") - self.start.bias) / self.start.slope
        return self.samples.u.mean(axis=0) if self.correction.settles.all() else balance

    def _rows(self, errors: Array, fading: Array) -> tuple[Indices, Rows]:
        kept = np.flatnonzero(np.isfinite(errors))
        kept = kept[:: len(kept) // MAX_FITTED + 1]
        run, time = self.samples.clock[kept].T
        gaps = np.where(np.diff(run, prepend=-1), np.inf, np.diff(time, prepend=0))
        return kept, Rows(gaps, np.where(np.isinf(gaps) & (np.abs(fading[kept]) < 1e-6), 1e-6, fading[kept]))

    def _tangent(self, numbers: Array, free: NDArray[np.bool_]) -> Tangent:
        samples, model = self.samples, self.model(numbers)
        predicted = samples.simulate(model)

        def slope(nudged: Array) -> Array:
            return np.nan_to_num((nudged - predicted) / (NUDGE * samples.scale), posinf=0, neginf=0)

        # The linear part's columns come from one run of the filter bank; the others need a run of the base each.
        mapped = [model.slope * run.u + model.bias - stat(model.base.profile.inputs, "mean") for run in samples.runs]
        traces = [bank.trace(model.poles, bank.at_rest(model.poles, v[0]), v) for v in mapped]
        filters = np.vstack([trace[run.fitted] for trace, run in zip(traces, samples.runs, strict=True)])
        filters = filters.reshape(len(filters), len(model.poles), -1).transpose(2, 0, 1).copy()
        columns = np.zeros((len(numbers), len(predicted), numbers.shape[1]))
        moves = self.correction.slopes(model.changes) / samples.scale[:, None, None, None]
        self.correction.by_input(columns[..., : model.changes.shape[1]])[:] = (filters @ moves).swapaxes(1, 2)
        simulated = self.priors.groups == MAP
        simulated[[COMMON, FLOW, SHARE, PACE]] = True
        for i in np.flatnonzero(simulated & free & self.priors.deviations.any(axis=0)):
            columns[..., i] = slope(samples.simulate(self.model(numbers + NUDGE * (np.arange(len(free)) == i)))).T
        pivots = columns.mean(axis=1) * (self.priors.groups != TIMING)
        columns -= pivots[:, None]
        columns[..., OFFSET] = 1
        fading = slope(samples.simulate(model, NUDGE * samples.scale))
        return Tangent((samples.y - predicted) / samples.scale, columns, pivots, fading, filters)
