"""The default migration: the most plausible correction around a frozen base, given a few rows."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.profile import stat
from modeshift.data.recording import Array, Recording
from modeshift.migration.centring import has_moved, input_shift, level_error, probe_run, root_of
from modeshift.migration.correction import OFFSET, Correction
from modeshift.migration.model import Migrated
from modeshift.migration.priors import PATHS, T
from modeshift.migration.problem import Problem
from modeshift.migration.samples import Samples


def migrate(parent: Model, data: Recording, ctx: Context) -> Migrated:
    base = root_of(parent)
    samples = Samples.of(base, data)
    with np.errstate(all="ignore"):
        correction = Correction(base, _input_scale(base, samples))
        start = min(_starts(parent, correction, samples), key=lambda pair: pair[0] * samples.error(pair[1]))[1]
        model = (
            _fit(Problem(correction, samples, start, samples.error(parent)), ctx)
            if np.isfinite(samples.error(start))
            else start
        )
    return model


def _fit(problem: Problem, ctx: Context) -> Migrated:
    """Find the best fit of the base's own kind, then hedge between it, simpler changes and freer ones."""
    priors, error = problem.priors, problem.samples.error
    numbers, before = np.zeros_like(priors.deviations), error(problem.start)
    P = T["passes"]
    for number in range(P):
        ctx.progress(number / (P + 2), "Fitting gains, speeds and dead times")
        trial = problem.shift_delays(numbers) if number in (0, 2) and T["scan"] else numbers
        trial = problem.improve(trial, (priors.groups != PATHS) & ~(priors.nonlinear & (number == 0)), hedged=False)
        if not error(problem.model(trial)) < 3 * before:
            break
        numbers = trial
    ctx.progress(P / (P + 2), "Weighing the evidence")
    for free in (np.ones_like(priors.nonlinear), ~priors.nonlinear)[: 1 + T["final"]]:
        trial = problem.improve(numbers, free, hedged=True)
        numbers = trial if np.isfinite(error(problem.model(trial))) else numbers
    return min(problem.model(numbers * _restraint(problem, numbers)), problem.start, key=error)


def _restraint(problem: Problem, numbers: Array) -> float:
    """The share of the change to keep, so that it is not much larger elsewhere than the error that prompted it."""
    start, samples, profile = problem.start, problem.samples, problem.start.base.profile
    paths = [probe_run(model, start, np.nanmean(samples.y, axis=0)) for model in (start, problem.model(numbers))]
    change = np.sqrt(np.mean(((paths[1] - paths[0]) / samples.scale) ** 2))
    moves = len(samples.u) / max(stat(profile.inputs, "memory").max(), 4)
    error = problem.surprise
    allowed = T["cap"] * error * (1 + (moves / T["capn"]) ** 2)
    share = allowed / change if change > allowed and problem.correction.settles.all() else 1.0
    return min(share, 1 / (1 + (T["k"] / max(error * len(samples.y), 1e-9)) ** 2))


def _input_scale(base: Model, samples: Samples) -> Array:
    """The base's deviations. For an input that the base never saw move, half its move in the new rows."""
    std = stat(base.profile.inputs, "std")
    moved = np.abs(samples.u - stat(base.profile.inputs, "mean")).max(axis=0) / 2
    return np.where(std > 0, std, np.where(moved > 0, moved, 1))


def _starts(parent: Model, correction: Correction, samples: Samples) -> Iterator[tuple[float, Migrated]]:
    """Models to start from, each with a handicap on its error."""
    base, none = correction.base, correction.none()
    plain = held = correction.apply(Migrated.around(base), none)
    if not correction.linear and correction.settles.all():
        low, high = stat(base.profile.inputs, "low"), stat(base.profile.inputs, "high")
        held = plain.replace(low=low - T["margin"] * (high - low), high=high + T["margin"] * (high - low))
    yield 1.0, held
    yield T["plain"], plain
    if has_moved(base, samples):
        moved, level = held.replace(bias=input_shift(base, samples)), none.copy()
        level[:, OFFSET] = level_error(moved, samples) / samples.scale
        yield 0.5, correction.apply(moved, level)
    if isinstance(parent, Migrated) and parent.changes.shape == none.shape:
        yield 0.8, correction.apply(parent, parent.changes)
