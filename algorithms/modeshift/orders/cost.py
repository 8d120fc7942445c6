"""What the search minimises: the logarithm of a predictor's error, plus a price for each lag and weight."""

import numpy as np

from modeshift.data.recording import Array
from modeshift.orders.predictor import Predictor
from modeshift.orders.sample import MIN_ROWS, Sample, Term, resolution

FLOOR = 0.005
"""Errors below this share of the output's novelty may be the network's own, so lowering them counts for less."""
BELOW_FLOOR = 0.02
LAG_PRICE = 0.006
"""The share by which a lag must lower the error, however many rows there are."""
LAG_EVIDENCE = 10.0
WEIGHT_EVIDENCE = 2.3
"""What a lag and a weight must add to twice the log-likelihood."""
FREE_REDUNDANCY = 10
"""A free run's errors last: about this many say as much as one independent error."""


class Cost:
    def __init__(self, sample: Sample, free: bool = False) -> None:
        self.sample = sample
        self.floor = FLOOR * sample.novelty + min(resolution(sample.y) ** 2 / 12, 0.2 * sample.novelty)
        redundancy = FREE_REDUNDANCY if free else 1
        self.count = max(min(len(sample.rows) / redundancy, 4 * sample.changes), MIN_ROWS)
        self.price = redundancy * LAG_PRICE + LAG_EVIDENCE / self.count

    def __call__(self, model: Predictor) -> float:
        return float(self.misfit(model.error)) + self.complexity(model)

    def margin(self, winner: Predictor, loser: Predictor) -> float:
        """How clear a win is. At 0 it is a tie; at 1, the lags at stake gain twice their price, or half of it.

        A narrow win that rests on a few rows counts for less, by the t statistic of the rows' squared errors.
        """
        saved = self.complexity(loser) - self.complexity(winner)
        lost = float(self.misfit(loser.error) - self.misfit(winner.error))
        if len(loser.terms) > len(winner.terms):
            return max(saved / max(-lost, 1e-9) - 1, 0.0)
        margin = (lost + saved) / max(-saved, self.price)
        if self.price < lost < 0.5:
            gains = loser.run()[0] ** 2 - winner.run()[0] ** 2
            margin = min(margin, gains.mean() / gains.std() * np.sqrt(len(gains)) - 2)
        return max(margin, 0.0)

    def error_to_beat(self, cost: float, model: Predictor) -> float:
        """The error at which `model` would cost this much."""
        errors = self.sample.novelty * np.logspace(-12, 8, 200)
        return float(np.exp(np.interp(cost - self.complexity(model), self.misfit(errors), np.log(errors))))

    def misfit(self, error: Array | float) -> Array:
        exact = 1e-10 * self.sample.novelty
        return (1 - BELOW_FLOOR) * np.log(error + self.floor) + BELOW_FLOOR * np.log(error + exact)

    def complexity(self, model: Predictor) -> float:
        """A lag costs more after a gap, and a little more as the first of another signal."""
        lags, last = 0.0, Term(-1, 0)
        for term in model.terms:
            if term.column == last.column:
                lags += 1 + 0.4 * np.log(term.lag - last.lag)
            elif term.column == self.sample.output:
                lags += 1 + 0.4 * np.log(term.lag)
            else:
                lags += 1.2 + 0.1 * np.log1p(term.lag)
            last = term
        size = len(model.weights)
        return float(self.price * lags + WEIGHT_EVIDENCE * size / max(self.count - 2 * size, 1))
