"""A tournament of candidates over blocked folds, within a budget of work."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from modeshift.core.context import Context
from modeshift.core.lags import usable_rows
from modeshift.core.profile import Profile
from modeshift.data.recording import Recording, quoted
from modeshift.errors import InputError
from modeshift.narx.candidates import Candidate
from modeshift.narx.folds import Fold, blocks
from modeshift.narx.proposals import distinct, interleaved
from modeshift.narx.standings import HOPELESS, SURE, Entry, queue, ranked
from modeshift.narx.training import Fit

FOLDS = 4
ROWS = 2400
"""Training rows of a fold, unless the output is so slow that these would show little."""


class Tournament:
    """Many candidates are fitted on one fold, and fewer on each fold after it."""

    def __init__(self, data: Recording, candidates: Sequence[Candidate]) -> None:
        self.data, self.profile = data, Profile.of(data)
        self._lengths = np.array([rows.stop - rows.start for rows in data.segments()], np.intp)
        self.rows = self._usable(1)
        self.seeds = [c for c in candidates if self._has_room(c)] or [min(candidates, key=lambda c: (c.size, c.depth))]
        self.depth = max(c.depth for c in self.seeds)
        if self._usable(self.depth) < FOLDS:
            raise self._too_few_rows()
        self.entries: list[Entry] = []
        """Those that have been fitted."""
        self._seeded = list(map(Entry, self.seeds))
        self.spent = 0.0

    def fold(self, number: int | None, most: int) -> Fold:
        """With no `number`, nothing is held out, and the checks are on training rows."""
        if number is None:
            return Fold.whole(self.data, self.profile, self.depth, most)
        return Fold.of(self.data, self.profile, blocks(self.data, FOLDS, self.depth)[-1 - number], self.depth, most)

    @cached_property
    def most(self) -> int:
        return max(int(np.clip(12 * max(c.memory for c in self.profile.outputs), ROWS, 8 * ROWS)), 24 * self.depth)

    def play(self, budget: float, ctx: Context, *, explore: bool) -> None:
        """With `explore`, variants of the best candidates join in, and then variants of those."""
        first = self.fold(0, self.most)
        self.entries += self._round(self._seeded, 3, first, 0.28 * budget, ctx.part(0, 0.2))
        if not self.entries:
            raise self._too_few_rows()
        opening = (0.68 if ranked(self.entries)[0].luck < SURE else 0.5) * budget
        for left in (2, 1) if explore else ():
            share, part = (opening - self.spent) / left, ctx.part(0.4 - left / 10, 0.5 - left / 10)
            self.entries += self._round(self._newcomers(), 0, first, share, part)
        alive = self.entries
        for number in range(1, FOLDS):
            share, part = (budget - self.spent) / (FOLDS - number), ctx.part((1 + number) / 5, (2 + number) / 5)
            alive = self._round(*self._hopeful(alive), self.fold(number, self.most), share, part)
            if not alive or self.spent > 2 * budget:  # The rows, or the budget, are too little even for the leaders.
                break

    @property
    def reserves(self) -> list[Entry]:
        """Every entry, the most promising first, and last those that the budget did not reach."""
        return queue(self.entries)[0] + [entry for entry in self._seeded if not entry.fits]

    def _newcomers(self) -> list[Entry]:
        """The best candidate's later variants take turns with the runners-up's first, and with seeds not yet tried."""
        hopeful = enumerate(self._hopeful(self.entries)[0])
        turns = [(i + 2 * j, other) for i, entry in hopeful for j, other in enumerate(entry.candidate.variants())]
        known = [entry.candidate for entry in (*self.entries, *self._seeded)]
        others = distinct(other for _, other in sorted(turns, key=lambda turn: turn[0]) if other not in known)
        variants = [Entry(other) for other in others if self._has_room(other)]
        return interleaved(variants[::2], variants[1::2], [entry for entry in self._seeded if not entry.fits])

    def _hopeful(self, entries: list[Entry]) -> tuple[list[Entry], int]:
        (order, leaders), best = queue(entries), min(entry.error for entry in entries)
        return [entry for entry in order if entry.error <= HOPELESS * best], leaders

    def _usable(self, depth: int) -> int:
        return int((self._lengths - depth).clip(0).sum())

    def _has_room(self, candidate: Candidate) -> bool:
        return self._usable(candidate.depth) >= max(0.6 * self.rows, 3 * candidate.regressors, candidate.size, 8)

    def _round(self, entries: list[Entry], least: int, fold: Fold, budget: float, ctx: Context) -> list[Entry]:
        """Fit the first `least` entries, and as many more as the budget allows."""
        admitted: list[Entry] = []
        limit = self.spent + budget
        for entry in entries:
            work = entry.candidate.work(len(fold.tape))
            if len(admitted) < least or self.spent + work <= limit:
                admitted.append(entry)
                self.spent += work

        def fit(place: int) -> Fit | None:
            entry = admitted[place]
            if len(usable_rows(fold.train, entry.candidate.depth)) <= entry.candidate.regressors + 1:
                return None
            return entry.candidate.fit(fold, ctx.rng(len(self.entries), len(entry.fits), place))

        fits = ctx.map(fit, range(len(admitted)), f"Comparing models of {quoted(self.data.outputs)}")
        for entry, outcome in zip(admitted, fits, strict=True):
            if outcome:
                entry.add(outcome)
        return [entry for entry, outcome in zip(admitted, fits, strict=True) if outcome]

    def _too_few_rows(self) -> InputError:
        return InputError(
            f"Too few rows: a lag of {self.depth} leaves {self._usable(self.depth)} usable rows, which cannot both fit "
            f"and check {self.seeds[0].regressors} lagged values of {quoted(self.data.outputs)}."
        )
