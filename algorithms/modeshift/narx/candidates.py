"""The structures that a search tries."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import ClassVar

import numpy as np

from modeshift.core.lags import SignalLags, flatten
from modeshift.narx.folds import Fold
from modeshift.narx.neural import linear_start
from modeshift.narx.terms import choose_terms
from modeshift.narx.training import WHOLE, Fit, refine

HORIZONS = (1, 16, 256, 4096, WHOLE)
MAX_WEIGHTS = 330
MAX_POOL = 700


class Tier(IntEnum):
    """A lower tier is simpler, and wins unless a higher one is clearly better."""

    ARX = 0
    LINEAR = 1
    POLYNOMIAL = 2
    NETWORK = 3


@dataclass(frozen=True)
class Candidate(ABC):
    lags: SignalLags

    integrates: ClassVar[bool] = False
    """Then its held-out error wanders by chance during training, and it drifts unless it has seen all the rows."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def tier(self) -> Tier: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """About how many weights it has."""

    @abstractmethod
    def fit(self, fold: Fold, rng: np.random.Generator) -> Fit: ...

    def variants(self) -> list[Candidate]:
        """What else to try if this does well."""
        return []

    def handicap(self, luck: float) -> float:
        """A factor on its held-out error, for what folds with this much luck in them cannot show."""
        return 1.0

    def work(self, rows: int) -> float:
        return (20 if self.tier <= Tier.LINEAR else 50) * self.step_work(rows)

    def step_work(self, rows: int) -> float:
        """An estimate of one training step, in seconds of a typical core. No clock is read, so results repeat."""
        each_row = 150 + self.size * (2 + 0.25 * self.loops + 0.014 * self.size)
        return 1e-9 * (3e5 + 0.03 * self.size**3 + rows * each_row)

    @property
    def loops(self) -> int:
        """About how many paths lead from the model's outputs back to them."""
        return min(self.regressors // 2, 10)

    @property
    def depth(self) -> int:
        return max(1, *(lag for steps in self.lags.values() for lag in steps))

    @property
    def regressors(self) -> int:
        return sum(map(len, self.lags.values()))


@dataclass(frozen=True)
class Network(Candidate):
    """With no `units`, a linear model. See `neural.linear_start` and `Neural.widened` for the rest."""

    units: int = 0
    decay: float = 1.0
    ramps: bool = False
    light: bool = True
    outputs: int = 1
    fixed: bool = False
    """Whether the user chose the number of units."""
    tailored: bool = False
    """Whether a search picked the lags, on the very rows that check it."""

    @property
    def name(self) -> str:
        return f"NARX network, {self.units} {'ramp' if self.ramps else 'tanh'} units" if self.units else "Linear model"

    @property
    def tier(self) -> Tier:
        return Tier.NETWORK if self.units else Tier.LINEAR

    @property
    def size(self) -> int:
        return (self.regressors + 1) * (self.units + self.outputs) + self.units * self.outputs

    @property
    def loops(self) -> int:
        return super().loops * self.outputs**2

    def handicap(self, luck: float) -> float:
        return 1 + 2 * luck * self.tailored

    def fit(self, fold: Fold, rng: np.random.Generator) -> Fit:
        start = linear_start(fold, *flatten(self.lags, fold.train.names), light=self.light)
        return refine(replace(start, ramps=self.ramps).widened(self.units, self.decay, rng), fold, HORIZONS, steps=16)

    def variants(self) -> list[Candidate]:
        others = [
            replace(self, decay=0.1, ramps=False, units=self.units if self.fixed else self.units * 5 // 3),
            replace(self, decay=3.0 if self.ramps else 1.0, ramps=not self.ramps),
            replace(self, decay=0.3, ramps=True, light=False),
            replace(self, decay=1.0, ramps=False, light=False),
        ]
        return [other for other in others if self.units and other.size <= max(self.size, MAX_WEIGHTS)]


@dataclass(frozen=True)
class Sum(Candidate):
    """A polynomial with at most so many `terms`, besides the constant and, if a `rival`, the linear ones."""

    degree: int
    terms: int
    rival: bool = False
    """Whether it competes with other kinds of model, rather than having to be short."""
    counts: tuple[int, ...] = ()
    """Other numbers of terms to try."""

    @property
    def name(self) -> str:
        return f"Polynomial of degree {self.degree}, up to {self.size} terms"

    @property
    def tier(self) -> Tier:
        return Tier.POLYNOMIAL if self.degree > 1 else Tier.LINEAR

    @property
    def size(self) -> int:
        return min(1 + self.terms + self.regressors * self.rival, self.pool)

    @property
    def pool(self) -> int:
        """How many terms there are to choose from."""
        return math.comb(self.regressors + self.degree, self.degree)

    def work(self, rows: int) -> float:
        return 50 * self.step_work(rows) + 1e-9 * rows * self.pool * (self.size + 5)

    def fit(self, fold: Fold, rng: np.random.Generator) -> Fit:
        columns, lags = flatten(self.lags, fold.train.names)
        start = choose_terms(fold, columns, lags, degree=self.degree, most=self.terms, all_linear=self.rival)
        fit = refine(start, fold, HORIZONS[1:], steps=12)
        return fit._replace(relapse=np.inf) if fold.runs_away(fit.model) else fit

    def handicap(self, luck: float) -> float:
        """Slow errors mean a polynomial that is only roughly right, and those go far wrong on new inputs."""
        return min(1 + (luck / 0.16) ** 4, 3) if self.rival else 1

    def variants(self) -> list[Candidate]:
        others = [replace(self, terms=count, counts=()) for count in self.counts]
        return list({other.size: other for other in others if other.size != self.size}.values())
