"""The structures that a search tries."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from modeshift.core.lags import SignalLags, flatten
from modeshift.narx.folds import Fold
from modeshift.narx.neural import linear_start
from modeshift.narx.terms import choose_terms
from modeshift.narx.training import WHOLE, Fit, refine

HORIZONS = (1, 16, 256, 4096, WHOLE)


def work(rows: int, steps: int, weights: int, feedback: int) -> float:
    """An estimate of what training takes, in units of about a second. `feedback` counts outputs times fed-back values."""
    return 1e-9 * steps * (2e5 + 0.02 * weights**3 + rows * (120 + weights * (1.5 + 0.2 * feedback + 0.012 * weights)))


@dataclass(frozen=True, eq=False)
class Candidate(ABC):
    lags: SignalLags

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """About how many weights it has."""

    @abstractmethod
    def work(self, rows: int) -> float: ...

    @abstractmethod
    def fit(self, fold: Fold, rng: np.random.Generator) -> Fit: ...

    @property
    def depth(self) -> int:
        return max(1, *(lag for steps in self.lags.values() for lag in steps))

    @property
    def regressors(self) -> int:
        return sum(map(len, self.lags.values()))


@dataclass(frozen=True, eq=False)
class Network(Candidate):
    """With no `units`, a linear model."""

    units: int = 0
    decay: float = 1.0
    ramps: bool = False
    light: bool = True
    increments: bool = False

    @property
    def name(self) -> str:
        name = f"NARX network, {self.units} {'ramp' if self.ramps else 'tanh'} units" if self.units else "Linear"
        return name + ", integrating" * self.increments

    @property
    def size(self) -> int:
        return (self.regressors + 1) * (self.units + 1) + self.units - self.increments

    def work(self, rows: int) -> float:
        return work(rows, 50 if self.units else 20, self.size, self.regressors // 2)

    def fit(self, fold: Fold, rng: np.random.Generator) -> Fit:
        start = linear_start(fold, *flatten(self.lags, fold.train.names), light=self.light, increments=self.increments)
        return refine(replace(start, ramps=self.ramps).widened(self.units, self.decay, rng), fold, HORIZONS, steps=16)


@dataclass(frozen=True, eq=False)
class Sum(Candidate):
    """A polynomial."""

    degree: int
    terms: int
    all_linear: bool = False

    @property
    def name(self) -> str:
        return f"Polynomial, degree {self.degree}"

    @property
    def size(self) -> int:
        return 1 + self.terms + self.regressors * self.all_linear

    @property
    def pool(self) -> int:
        """How many terms there are to choose from."""
        return math.comb(self.regressors + self.degree, self.degree)

    def work(self, rows: int) -> float:
        return work(rows, 40, self.size, self.regressors) + 1e-9 * rows * self.pool * self.size

    def fit(self, fold: Fold, rng: np.random.Generator) -> Fit:
        columns, lags = flatten(self.lags, fold.train.names)
        start = choose_terms(fold, columns, lags, degree=self.degree, most=self.terms, all_linear=self.all_linear)
        return refine(start, fold, HORIZONS[1:], steps=12)
