"""From a tournament's finalists to the few models that are kept."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.profile import stat
from modeshift.data.recording import Array, quoted
from modeshift.narx.candidates import Tier
from modeshift.narx.folds import WARMUP, size
from modeshift.narx.neural import Neural
from modeshift.narx.panel import Panel
from modeshift.narx.proposals import distinct, interleaved
from modeshift.narx.search import FOLDS, Tournament
from modeshift.narx.standings import EXACT, SURE, Entry
from modeshift.narx.tracking import tracked
from modeshift.narx.training import WHOLE, Fit, refine

SEATS = 8
"""A panel runs so many members for little more than the price of one."""
MAX_ROWS = 40_000
OVERFIT = 1.8
"""Networks whose error relapses by more than this cannot be trained without held-out rows to stop them."""
PLENTY = 12
"""So many fits to all the rows need no help from fits that have seen fewer."""
DEEP_STEPS = 60
PROBE_ROWS = 4000
STRAY = 4.0
"""Multiples of the usual scatter past which one run that strays is no worse than another."""


def elect(tournament: Tournament, team: list[Entry], budget: float, ctx: Context, *, widen: bool = True) -> Model:
    """A few models whose median stays nearest to that of every good model that the budget allows."""
    if team[0].candidate.tier == Tier.ARX:
        seated = [(team[0], team[0].candidate.fit(tournament.fold(None, len(tournament.data)), ctx.rng()).model)]
    else:
        pool = _pool(tournament, team, budget, ctx.part(0, 0.9), widen)
        # More members than folds pay only where chance plays a large part in each.
        seats = SEATS if team[0].candidate.tier == Tier.NETWORK and team[0].luck >= SURE else FOLDS
        seated = [pool[i] for i in _nearest(_probe(tournament, [model for _, model in pool], ctx), seats)]
    for entry, _ in seated:
        entry.chosen = True
    members = [model for _, model in seated]
    model = Panel(profile=tournament.profile, members=members) if len(members) > 1 else members[0]
    return tracked(model, [fit.errors for fit in team[0].fits], tournament.fold(None, tournament.most))


def _pool(
    tournament: Tournament, team: list[Entry], budget: float, ctx: Context, widen: bool
) -> list[tuple[Entry, Model]]:
    """The team's good fits on each fold, and more that the budget pays for."""
    luck, networks, pool = team[0].luck, team[0].candidate.tier == Tier.NETWORK, []
    fits = [[(entry, entry.fits[number]) for entry in team] for number in range(len(team[0].fits))]
    relapse = np.median([fit.relapse for each in fits for _, fit in each])
    if tournament.rows > 2 * tournament.most or (luck < SURE and networks):
        deeper = _deepen(tournament, team, budget, ctx, widen)
        fits = [[*each, champion] for each, champion in zip(fits, deeper, strict=True)]
        if tournament.rows > 4 * tournament.most:
            return [(entry, fit.model) for entry, fit in (min(each, key=lambda pair: pair[1].error) for each in fits)]
    elif team[0].candidate.integrates or relapse < (OVERFIT if networks else 1.1):
        pool += _refit(tournament, team, budget, ctx)
        if len(pool) >= PLENTY:
            return pool
    for each in fits:
        enough = (1.02 + 4 * luck) * min(fit.error for _, fit in each) + EXACT
        pool += [(entry, fit.model) for entry, fit in each if fit.error <= enough]
    return pool


def _refit(tournament: Tournament, team: list[Entry], budget: float, ctx: Context) -> list[tuple[Entry, Model]]:
    """Fresh fits to all the rows."""
    fold, luck, field = tournament.fold(None, MAX_ROWS), team[0].luck, team
    if (tier := team[0].candidate.tier) == Tier.NETWORK:
        # Where errors are large and the ranking is mostly luck, variety does more good than rank.
        reach = int(100 * luck * min(team[0].error / 0.15, 1) ** 2)
        rest = [e for e in tournament.reserves if e.candidate.tier == tier and e.candidate.handicap(luck) == 1]
        field = _turns(team + [entry for entry in rest if entry not in team], len(team) + reach)
    costs = np.cumsum([entry.candidate.work(len(fold.tape)) for entry in field])
    field = field[: max(int((costs <= budget).sum()), 1)]
    message = f"Fitting {quoted(tournament.data.outputs)} on all rows"
    fits = ctx.map(lambda i: field[i].candidate.fit(fold, ctx.rng(i)), range(len(field)), message)
    enough = min((1.2 + 2 * luck) * np.quantile([fit.error for fit in fits], 0.25), 2 * team[0].error)
    return [(entry, fit.model) for entry, fit in zip(field, fits, strict=True) if fit.error <= enough]


def _turns(ranking: list[Entry], count: int) -> list[Entry]:
    """The first `count` entries several times over, with an equal share for each class of model among them."""
    classes = distinct(type(entry.candidate) for entry in ranking[:count])
    each = [
        [entry for entry in ranking if type(entry.candidate) is kind][: -(-count // len(classes))] for kind in classes
    ]
    return interleaved(*(list(islice(cycle(entries), 5 * count // len(classes))) for entries in each))


def _deepen(
    tournament: Tournament, team: list[Entry], budget: float, ctx: Context, widen: bool
) -> list[tuple[Entry, Fit]]:
    """Each fold's best fit, trained on with more rows and, if it is a network, more units."""

    folds = len(team[0].fits)

    def deepen(number: int) -> tuple[Entry, Fit]:
        entry = min(team, key=lambda entry: entry.fits[number].score + entry.error)
        if not (network := entry.candidate.tier == Tier.NETWORK):
            entry = max(team, key=lambda entry: entry.candidate.size)  # More rows will bear more terms.
        candidate, start, rng = entry.candidate, entry.fits[number], ctx.rng(number)
        # The work grows with the weights, and units are added only where the budget also allows more rows.
        each_row = candidate.work(10_000) / 10_000 * (1.8 if network else 1)
        rows = min(budget / folds / each_row, MAX_ROWS)
        fold = tournament.fold(number, int(max(rows, tournament.most)))
        if not (network and isinstance(dynamics := start.dynamics, Neural)):
            return entry, candidate.fit(fold, rng) if rows > tournament.most else start
        if widen and rows > tournament.most:
            dynamics = dynamics.widened(dynamics.units + 3, dynamics.precision[-1], rng, start.error / 20)
        return entry, refine(dynamics, fold, [WHOLE], int(DEEP_STEPS * min(rows / len(fold.tape), 1)), patience=1e-3)

    return ctx.map(deepen, range(folds), f"Refining the best models of {quoted(tournament.data.outputs)}")


def _probe(tournament: Tournament, models: Sequence[Model], ctx: Context) -> Array:
    """Free runs (model, row, output), in deviations, on real inputs and then on new ones like them."""
    data, rng, outputs = tournament.data, ctx.rng(), tournament.profile.outputs
    longest = data.take(max(data.segments(), key=lambda rows: rows.stop - rows.start))
    known, rows = min(WARMUP + tournament.depth, len(longest)), max(PROBE_ROWS, 2 * tournament.most)
    real = data.u[np.isfinite(data.u).all(axis=1)]
    mean, spread, length = real.mean(axis=0), real.std(axis=0), min(len(real) // 2, rows // 4)
    pieces = [longest.u[known : known + rows]]
    for number in range(rows // length):
        # Reversing, stretching and blending real stretches makes new ones that are just as smooth.
        one, other = (real.take(start + np.arange(length), 0, mode="wrap") - mean for start in rng.choice(len(real), 2))
        angle = rng.uniform(-1, 1) * (number % 2)
        blend = (np.cos(angle) * one + np.sin(angle) * other)[:: rng.choice([1, -1])]
        pieces.append(mean + rng.uniform(0.8, 1.15) * blend + 0.15 * rng.normal() * spread)
    u = np.vstack(pieces)
    with np.errstate(all="ignore"):
        runs = np.array([model.run(model.start(longest.u[:known], longest.y[:known]), u)[1] for model in models])
        return np.nan_to_num(runs / stat(outputs, "scale"), nan=1e100).clip(-1e100, 1e100)


def _nearest(runs: Array, seats: int) -> list[int]:
    """Which runs have the median nearest to that of them all: by filling each seat in turn, then reconsidering it."""
    if len(runs) <= seats:
        return list(range(len(runs)))
    runs = runs[:, :: runs.shape[1] // 1500 + 1]
    strays = runs - np.median(runs, axis=0)
    # Without this scaling, the few rows on which the models scatter widely would decide everything.
    scatter = np.median(np.abs(strays), axis=0)
    strays = (strays / (scatter + np.median(scatter, axis=0) + EXACT)).clip(-STRAY, STRAY)
    seated: list[int] = []
    for _ in range(2 * seats):
        seated = seated[1:] if len(seated) == seats else seated
        # A small charge for its own distance keeps out a member that is only harmless for being outvoted.
        costs = {
            i: size(np.median(strays[[*seated, i]], axis=0)) + 0.05 * size(strays[i])
            for i in range(len(runs))
            if i not in seated
        }
        seated.append(min(costs, key=costs.__getitem__))
    return sorted(seated)
