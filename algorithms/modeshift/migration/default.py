"""The default migration: the most plausible correction around a frozen base, given a few rows."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.profile import stat
from modeshift.data.recording import Array, Recording
from modeshift.migration.centring import has_moved, input_shift, level_error
from modeshift.migration.correction import OFFSET, Correction
from modeshift.migration.model import Migrated, Wrapper, root_of
from modeshift.migration.priors import PATHS
from modeshift.migration.problem import Problem
from modeshift.migration.profiles import probe_run
from modeshift.migration.samples import Samples

STEPS = 6
REACH = 1.3
"""A correction may move the output on the probe by this many times the error that prompted it, and more if…"""
MANY_MOVES = 10
"""…the slowest input has moved about this many times."""
LEAST_EVIDENCE = 12
"""Rows times their error in deviations, at which half of a correction is kept. No model is right on every few rows."""


def migrate(parent: Model, data: Recording, ctx: Context) -> Wrapper:
    """Start from the root of `parent`, so that a model does not grow however often it migrates."""
    base = root_of(parent)
    samples = Samples.of(base, data)
    correction = Correction(base, _input_scale(base, samples))
    _, start = min(_starts(parent, correction, samples), key=lambda pair: pair[0] * samples.error(pair[1]))
    models: list[Wrapper] = [start]
    if np.isfinite(samples.error(start)):
        problem = Problem(correction, samples, start)
        numbers = _fit(problem, ctx)
        models.insert(0, problem.model(numbers * _restraint(problem, numbers, parent)))
    if isinstance(parent, Wrapper) and parent is not base:  # Another method may have made it, and know more.
        models.append(parent)
    return min(models, key=samples.error)


def _input_scale(base: Model, samples: Samples) -> Array:
    """The base's deviations. For an input that the base never saw move, half its move in the new rows."""
    std = stat(base.profile.inputs, "std")
    moved = np.abs(samples.u - stat(base.profile.inputs, "mean")).max(axis=0) / 2
    return np.where(std > 0, std, np.where(moved > 0, moved, 1))


def _starts(parent: Model, correction: Correction, samples: Samples) -> Iterator[tuple[float, Migrated]]:
    """Models to start from, each with a handicap on its error."""
    base, none = correction.base, correction.none()
    plain = correction.apply(Migrated.around(base), none)
    yield 1.0, plain
    if has_moved(base, samples):
        moved, level = plain.replace(bias=input_shift(base, samples)), none.copy()
        level[:, OFFSET] = level_error(moved, samples) / samples.scale
        yield 0.5, correction.apply(moved, level)
    if isinstance(parent, Migrated) and parent.changes.shape == none.shape:
        yield 0.8, correction.apply(parent, parent.changes)


def _fit(problem: Problem, ctx: Context) -> Array:
    """Find the best fit with the base's own paths, then hedge between it, simpler changes and freer ones."""
    priors, before = problem.priors, problem.samples.error(problem.start)
    numbers, own, linear = np.zeros_like(priors.deviations), priors.groups != PATHS, ~priors.nonlinear

    def error(numbers: Array) -> float:
        return problem.samples.error(problem.model(numbers)) if np.isfinite(numbers).all() else np.inf

    for step in range(STEPS):
        ctx.progress(step / (STEPS + 2), "Fitting gains, speeds and dead times")
        trial = problem.shift_delays(numbers) if step in (0, 2) else numbers
        # The level and gains come first: until they are near, the speeds' derivatives can have the wrong sign.
        trial = problem.improve(trial, own if step else own & linear, hedged=False)
        if error(trial) > 3 * before:
            break
        numbers = trial
    for step, free in enumerate((np.ones_like(linear), linear), STEPS):
        ctx.progress(step / (STEPS + 2), "Weighing the evidence")
        trial = problem.improve(numbers, free, hedged=True)
        numbers = trial if np.isfinite(error(trial)) else numbers
    return numbers


def _restraint(problem: Problem, numbers: Array, parent: Model) -> float:
    """The share of a correction to keep, given the unchanged model's error on the new rows."""
    if has_moved(parent, problem.samples):  # That error then says more of the levels than of the dynamics.
        return 1.0
    start, samples, surprise = problem.start, problem.samples, problem.samples.error(parent)
    before, after = (probe_run(m, start, np.nanmean(samples.y, axis=0)) for m in (start, problem.model(numbers)))
    change = np.sqrt(np.mean(((after - before) / samples.scale) ** 2))
    moves = len(samples.u) / max(stat(start.base.profile.inputs, "memory").max(), 4)
    allowed = REACH * surprise * (1 + (moves / MANY_MOVES) ** 2)
    drifts = ~problem.correction.settles & ~problem.correction.response.bursts  # Then any change grows on the probe.
    within_reach = allowed / change if change > allowed and not drifts.any() else 1.0
    return min(within_reach, 1 / (1 + (LEAST_EVIDENCE / max(surprise * len(samples.y), 1e-9)) ** 2))
