"""A tournament of candidates over blocked folds, within a budget of work."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from modeshift.core.composite import Committee
from modeshift.core.context import Context
from modeshift.core.lags import usable_rows
from modeshift.core.model import Model
from modeshift.core.profile import Profile
from modeshift.data.recording import Recording, quoted
from modeshift.errors import InputError
from modeshift.narx.candidates import Candidate
from modeshift.narx.folds import Fold, blocks
from modeshift.narx.training import Fit

FOLDS = 4
ROWS = 6000
SHARES = (0.55, 0.2, 0.125, 0.125)


@dataclass(eq=False)
class Entry:
    candidate: Candidate
    fits: list[Fit] = field(default_factory=list)

    @property
    def error(self) -> float:
        return float(np.mean([fit.error for fit in self.fits]))


class Tournament:
    def __init__(self, data: Recording, candidates: Sequence[Candidate]) -> None:
        self.data, self.profile = data, Profile.of(data)
        rows = len(usable_rows(data, 1))
        usable = {depth: len(usable_rows(data, depth)) for depth in {c.depth for c in candidates}}
        roomy = [c for c in candidates if usable[c.depth] >= max(0.6 * rows, 3 * c.regressors, c.size, 2 * FOLDS)]
        roomy = roomy or [min(candidates, key=lambda c: (c.depth, c.size))]
        self.depth = max(c.depth for c in roomy)
        if usable[self.depth] < max(FOLDS, 1.5 * roomy[0].regressors):
            raise InputError(
                f"Too few rows: a lag of {self.depth} leaves {usable[self.depth]} usable rows for "
                f"{roomy[0].regressors} lagged values of {quoted(data.outputs)}."
            )
        self.entries = [Entry(candidate) for candidate in roomy]

    @cached_property
    def folds(self) -> list[Fold]:
        most = int(np.clip(30 * self.profile.outputs[0].memory, ROWS, 5 * ROWS))
        held = blocks(self.data, FOLDS, self.depth)[::-1]
        return [Fold.of(self.data, self.profile, block, self.depth, most) for block in held]

    def play(self, budget: float, ctx: Context) -> Model:
        alive = self.entries
        for number, (fold, share) in enumerate(zip(self.folds, SHARES, strict=True)):
            costs = np.cumsum([entry.candidate.work(len(fold.tape)) for entry in alive])
            alive = alive[: max(int((costs <= share * budget).sum()), 2)]

            def fit(entry: Entry, fold: Fold = fold, number: int = number) -> Fit:
                return entry.candidate.fit(fold, ctx.rng(number, self.entries.index(entry)))

            part = ctx.part(sum(SHARES[:number]), sum(SHARES[: number + 1]))
            for entry, outcome in zip(alive, part.map(fit, alive, f"Fitting {quoted(self.data.outputs)}"), strict=True):
                entry.fits.append(outcome)
            alive = sorted(alive, key=lambda entry: entry.error)
        best = [e for e in alive[:3] if e.error <= 1.25 * alive[0].error]
        return Committee(profile=self.profile, members=[fit.model for e in best for fit in e.fits])
