"""The candidates that only `auto` tries."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from modeshift.auto.realisation import realise
from modeshift.core.context import Context
from modeshift.core.lags import flatten
from modeshift.linear.arx import Arx
from modeshift.narx.candidates import MAX_WEIGHTS, Candidate, Tier
from modeshift.narx.folds import Fold
from modeshift.narx.training import WHOLE, Fit, refine


@dataclass(frozen=True)
class Plain(Candidate):
    """What the `arx` plugin fits to these lags."""

    outputs: int = 1
    searched: float = np.inf
    """On how many rows `arx` found these lags, if it did. Given more, it looks again."""

    name = "Linear ARX"
    tier = Tier.ARX

    @property
    def size(self) -> int:
        return self.regressors + 1

    def work(self, rows: int) -> float:
        return (1 + self.outputs / 2) * super().work(rows)

    def fit(self, fold: Fold, rng: np.random.Generator) -> Fit:
        again = not fold.holds_out and len(fold.train) > self.searched
        model = Arx(lags=None if again else self.lags).build(fold.train, Context())
        return Fit(model, fold.errors(model))


@dataclass(frozen=True)
class States(Candidate):
    """A state-space model. `lags` has one delay for each input."""

    order: int
    units: int = 0
    decay: float = 0.3
    ramps: bool = True
    static: bool = False
    """Whether the units are kept mostly out of the states' equations, as where only the sensor is nonlinear."""
    outputs: int = 1

    @property
    def name(self) -> str:
        units = f", {self.units} {'ramp' if self.ramps else 'tanh'} units" * bool(self.units)
        units += " on the outputs" * self.static
        return f"{'State' if self.units else 'Linear state'} space of order {self.order}{units}"

    @property
    def tier(self) -> Tier:
        return Tier.NETWORK if self.units else Tier.LINEAR

    @property
    def size(self) -> int:
        fan = self.order + self.regressors + 1
        return (self.order + self.outputs) * (fan + self.units) + self.units * fan

    @property
    def loops(self) -> int:
        return self.order * (self.order + self.outputs) + 10 * (self.outputs - 1)

    @property
    def depth(self) -> int:
        return super().depth + self.order + 1

    def fit(self, fold: Fold, rng: np.random.Generator) -> Fit:
        start = realise(fold, *flatten(self.lags, fold.train.names), self.order)
        if not self.units:
            return refine(start, fold, [WHOLE], steps=12)
        # Refining the linear part first would drive its poles to the unit circle, chasing what it cannot explain.
        start = replace(start, ramps=self.ramps).widened(self.units, self.decay, rng)
        start = start.with_linear_states() if self.static else start
        return refine(start, fold, [WHOLE], steps=70, patience=1e-3, ease=10)

    def variants(self) -> list[Candidate]:
        others = [replace(self, order=self.order + 1 + (self.order > 4))]
        if self.units:
            others += [replace(self, ramps=False), replace(self, units=9, decay=0.1), replace(self, units=3, decay=1.0)]
            others.append(replace(self, static=not self.static))
        return [other for other in others if other.size <= MAX_WEIGHTS]
