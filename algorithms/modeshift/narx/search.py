"""A tournament of candidates over blocked folds, within a budget of work."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from modeshift.core.context import Context
from modeshift.core.profile import Profile
from modeshift.data.recording import Array, Recording, quoted
from modeshift.errors import InputError
from modeshift.narx.candidates import Candidate, Tier
from modeshift.narx.folds import Fold, blocks
from modeshift.narx.proposals import distinct
from modeshift.narx.training import Fit

FOLDS = 4
ROWS = 2400
"""Training rows of a fold, unless the output is so slow that these would show little."""
EXACT = 1e-7
"""Smaller errors, in deviations, count as equal."""
HOPELESS = 4.0
CLOSE = 1.3
MIN_MARGIN, MAX_MARGIN = 0.04, 0.12


@dataclass(eq=False)
class Entry:
    candidate: Candidate
    fits: list[Fit] = field(default_factory=list)
    """One for each fold that it reached."""
    chosen: bool = False

    @property
    def errors(self) -> Array:
        return np.array([max(fit.error, EXACT) for fit in self.fits])

    @property
    def error(self) -> float:
        return float(self.errors.mean())

    def matches(self, best: Entry) -> bool:
        """Whether `best` gains no more on this than luck would: a few percent, and the gain's standard error."""
        gaps = (self.errors - best.errors) / best.error
        return bool(gaps.mean() <= min(MIN_MARGIN + gaps.std(ddof=1) / np.sqrt(len(gaps)), MAX_MARGIN))


class Tournament:
    """Many candidates are fitted on one fold, and fewer on each fold after it. They rank by held-out free run."""

    def __init__(self, data: Recording, candidates: Sequence[Candidate]) -> None:
        self.data, self.profile = data, Profile.of(data)
        self._lengths = np.array([rows.stop - rows.start for rows in data.segments()], np.intp)
        self.rows = self._usable(1)
        self.seeds = [c for c in candidates if self._has_room(c)] or [min(candidates, key=lambda c: (c.depth, c.size))]
        self.depth = max(c.depth for c in self.seeds)
        if self._usable(self.depth) < max(FOLDS, 1.5 * self.seeds[0].regressors):
            raise InputError(
                f"Too few rows: a lag of {self.depth} leaves {self._usable(self.depth)} usable rows for "
                f"{self.seeds[0].regressors} lagged values of {quoted(data.outputs)}."
            )
        self.entries: list[Entry] = []
        self.spent = 0.0

    def fold(self, number: int | None, most: int) -> Fold:
        """With no `number`, nothing is held out, and the checks are on training rows."""
        if number is None:
            return Fold.whole(self.data, self.profile, self.depth, most)
        return Fold.of(self.data, self.profile, blocks(self.data, FOLDS, self.depth)[-1 - number], self.depth, most)

    @cached_property
    def most(self) -> int:
        return int(np.clip(12 * max(output.memory for output in self.profile.outputs), ROWS, 8 * ROWS))

    def play(self, budget: float, ctx: Context, *, explore: bool = True) -> None:
        """With `explore`, variants of the best candidates join in."""
        first, opening = self.fold(0, self.most), 0.55 if explore else 1 / FOLDS
        alive = self._round(
            list(map(Entry, self.seeds)), first, (0.33 if explore else opening) * budget, ctx.part(0, 0.3)
        )
        self.entries += alive
        if explore:
            hopeful = [entry.candidate.variants() for entry in alive if entry.error <= HOPELESS * alive[0].error]
            # The best candidate's later variants take turns with the runners-up's first.
            turns = [(i + 1.5 * j, c) for i, variants in enumerate(hopeful) for j, c in enumerate(variants)]
            variants = distinct(c for _, c in sorted(turns, key=lambda turn: turn[0]) if self._has_room(c))
            self.entries += self._round(
                list(map(Entry, variants)), first, opening * budget - self.spent, ctx.part(0.3, 0.5)
            )
        alive = self.ranking
        for number in range(1, FOLDS):
            queue, safe = _queue(alive)
            share, part = (budget - self.spent) / (FOLDS - number), ctx.part((2 + number) / 6, (3 + number) / 6)
            alive = self._round(queue, self.fold(number, self.most), share, part, least=max(safe, 2))

    @property
    def ranking(self) -> list[Entry]:
        return sorted(self.entries, key=lambda entry: (-len(entry.fits), entry.error, entry.candidate.size))

    @property
    def finalists(self) -> list[Entry]:
        """The best of the simplest tier that is as good as any, and those near it that are no less simple."""
        done = [entry for entry in self.ranking if len(entry.fits) == FOLDS]
        tier = min(entry.candidate.tier for entry in done if entry.matches(done[0]))
        kept = [entry for entry in done if entry.candidate.tier <= tier]
        return [entry for entry in kept if entry.error <= (CLOSE if tier > Tier.LINEAR else 1.1) * kept[0].error]

    @property
    def shortlist(self) -> list[Candidate]:
        """What to try on more data: the best of each tier that is near the lead, then the rest by rank."""
        return [entry.candidate for entry in _queue(self.ranking)[0]]

    def _usable(self, depth: int) -> int:
        return int((self._lengths - depth).clip(0).sum())

    def _has_room(self, candidate: Candidate) -> bool:
        usable = self._usable(candidate.depth)
        return usable >= max(0.6 * self.rows, 3 * candidate.regressors, candidate.size, 2 * FOLDS)

    def _round(self, queue: list[Entry], fold: Fold, budget: float, ctx: Context, least: int = 2) -> list[Entry]:
        """Fit as many of the queue as the budget allows, and rank them."""
        admitted: list[Entry] = []
        limit = self.spent + budget
        for entry in queue:
            work = entry.candidate.work(len(fold.tape))
            if len(admitted) < least or self.spent + work <= limit:
                admitted.append(entry)
                self.spent += work

        def fit(place: int) -> Fit:
            entry = admitted[place]
            return entry.candidate.fit(fold, ctx.rng(len(self.entries), len(entry.fits), place))

        fits = ctx.map(fit, range(len(admitted)), f"Comparing models of {quoted(self.data.outputs)}")
        for entry, outcome in zip(admitted, fits, strict=True):
            entry.fits.append(outcome)
        return sorted(admitted, key=lambda entry: entry.error)


def _queue(ranking: list[Entry]) -> tuple[list[Entry], int]:
    """Who goes on, in order, and how many of the first are the leaders of their tiers, who go on at any cost."""
    hopeful = [entry for entry in ranking if entry.error <= HOPELESS * ranking[0].error]
    firsts = {entry.candidate.tier: entry for entry in reversed(hopeful)}.values()
    leaders = [entry for entry in hopeful if entry in firsts and entry.error <= 2 * ranking[0].error]
    return leaders + [entry for entry in hopeful if entry not in leaders], len(leaders)
