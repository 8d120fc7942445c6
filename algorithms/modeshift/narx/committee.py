"""From a tournament's finalists to the few models that are kept."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from modeshift.core.composite import Committee
from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.profile import stat
from modeshift.data.recording import Array, quoted
from modeshift.narx.candidates import Tier
from modeshift.narx.folds import WARMUP, size
from modeshift.narx.neural import Neural
from modeshift.narx.search import FOLDS, Entry, Tournament
from modeshift.narx.tracking import tracked
from modeshift.narx.training import WHOLE, Fit, refine

MAX_FINALISTS = 8
MAX_ROWS = 40_000
DEEP_STEPS = 60
PROBE_ROWS = 5000
STRAY = 3.0
"""Deviations past which one run that strays is no worse than another."""


def elect(tournament: Tournament, budget: float, seats: int, ctx: Context, *, widen: bool = True) -> Model:
    """At most `seats` models, whose median stays nearest to that of every good model that the budget allows."""
    finalists = tournament.finalists[:MAX_FINALISTS]
    if finalists[0].candidate.tier == Tier.ARX:
        finalists[0].chosen = True
        return finalists[0].candidate.fit(tournament.fold(None, len(tournament.data)), ctx.rng()).model

    fits = [[(entry, entry.fits[number]) for entry in finalists] for number in range(FOLDS)]
    long = tournament.rows > tournament.most
    if long:
        deeper = _deepen(tournament, finalists, budget, ctx.part(0, 0.9), widen)
        fits = [[*each, champion] for each, champion in zip(fits, deeper, strict=True)]
    pool = []
    for each in fits:
        enough = (1.15 if long else 2) * min(fit.error for _, fit in each)
        pool += [(entry, fit.model) for entry, fit in each if fit.error <= enough]
    if not long:
        pool += _refit(tournament, finalists, budget, ctx.part(0, 0.9))

    seated = [pool[i] for i in _nearest(_probe(tournament, [model for _, model in pool], ctx), seats)]
    for entry, _ in seated:
        entry.chosen = True
    committee = Committee(profile=tournament.profile, members=[model for _, model in seated])
    return tracked(committee, [fit.errors for fit in finalists[0].fits], tournament.fold(None, tournament.most))


def _refit(tournament: Tournament, finalists: list[Entry], budget: float, ctx: Context) -> list[tuple[Entry, Model]]:
    """Fresh fits to all the rows, taking the finalists in turn."""
    fold = tournament.fold(None, MAX_ROWS)
    queue = finalists + [entry for entry in finalists * 3 if entry.candidate.tier == Tier.NETWORK]
    costs = np.cumsum([entry.candidate.work(len(fold.tape)) for entry in queue])
    queue = queue[: max(int((costs <= budget).sum()), 1)]
    message = f"Fitting {quoted(tournament.data.outputs)} on all rows"
    fits = ctx.map(lambda i: queue[i].candidate.fit(fold, ctx.rng(i)), range(len(queue)), message)
    return [(entry, fit.model) for entry, fit in zip(queue, fits, strict=True) if fit.error <= 2 * entry.error]


def _deepen(
    tournament: Tournament, finalists: list[Entry], budget: float, ctx: Context, widen: bool
) -> list[tuple[Entry, Fit]]:
    """Each fold's best fit, trained on with more rows and, if it is a network, more units."""

    def deepen(number: int) -> tuple[Entry, Fit]:
        entry = min(finalists, key=lambda entry: entry.fits[number].error + entry.error)
        start = entry.fits[number]
        rows = budget / FOLDS / (1.6 * DEEP_STEPS * entry.candidate.step_work(10_000) / 10_000)
        fold = tournament.fold(number, int(np.clip(rows, tournament.most, MAX_ROWS)))
        if (dynamics := start.dynamics) is None:
            return entry, start
        if widen and isinstance(dynamics, Neural) and dynamics.units:
            dynamics = dynamics.widened(dynamics.units + 3, dynamics.precision[-1], ctx.rng(number), start.error / 20)
        return entry, refine(dynamics, fold, [WHOLE], DEEP_STEPS, patience=1e-3)

    return ctx.map(deepen, range(FOLDS), f"Refining the best models of {quoted(tournament.data.outputs)}")


def _probe(tournament: Tournament, models: Sequence[Model], ctx: Context) -> Array:
    """Free runs (model, row, output), in deviations, on real inputs and then on jumbled, stretched pieces of them."""
    data, rng, outputs = tournament.data, ctx.rng(), tournament.profile.outputs
    longest = data.take(max(data.segments(), key=lambda rows: rows.stop - rows.start))
    known = min(max(WARMUP, tournament.depth), len(longest))
    real = data.u[np.isfinite(data.u).all(axis=1)]
    mean, length = real.mean(axis=0), int(min(20 + 4 * stat(outputs, "memory").max(), len(real) // 2))
    pieces = [
        mean + (real[start : start + length] - mean) * rng.uniform(0.8, 1.2) + 0.15 * rng.normal() * real.std(axis=0)
        for start in rng.integers(len(real) - length, size=PROBE_ROWS // length)
    ]
    u = np.vstack([longest.u[known : known + max(PROBE_ROWS // 2, 3 * length)], *pieces])
    with np.errstate(all="ignore"):
        runs = np.array([model.run(model.start(longest.u[:known], longest.y[:known]), u)[1] for model in models])
        return np.nan_to_num(runs / stat(outputs, "scale"), nan=1e100).clip(-1e100, 1e100)


def _nearest(runs: Array, seats: int) -> list[int]:
    """Which runs have the median nearest to that of them all: by filling each seat in turn, then reconsidering it."""
    if len(runs) <= seats:
        return list(range(len(runs)))
    strays = (runs - np.median(runs, axis=0)).clip(-STRAY, STRAY)[:, ::4]
    seated: list[int] = []
    for _ in range(2 * seats):
        seated = seated[1:] if len(seated) == seats else seated
        # A small charge for its own distance keeps out a member that is only harmless for being outvoted.
        costs = {
            i: size(np.median(strays[[*seated, i]], axis=0)) + 0.1 * size(strays[i])
            for i in range(len(runs))
            if i not in seated
        }
        seated.append(min(costs, key=costs.__getitem__))
    return sorted(seated)
