"""A candidate for positions: a mass that the inputs push, against friction that does not depend on where it is."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from modeshift.core.lags import flatten
from modeshift.linear.prior import VAGUE, whitening
from modeshift.narx.candidates import HORIZONS, Candidate, Tier
from modeshift.narx.folds import Fold
from modeshift.narx.neural import Neural
from modeshift.narx.training import Fit, refine

SHARPNESS = 10
"""Dry friction starts as tanh of this many usual speeds: a weight that no prior on plain lags would allow."""


@dataclass(frozen=True)
class Friction(Candidate):
    """A network that sees the output's last move but not its level, and predicts the next. Its own lags are 1 and 2."""

    units: int = 6

    tier = Tier.NETWORK
    integrates = True

    @property
    def name(self) -> str:
        return f"Integrating network with friction, {self.units} tanh unit{'s' * (self.units > 1)}"

    @property
    def size(self) -> int:
        return self.regressors + (self.regressors + 2) * self.units

    def fit(self, fold: Fold, rng: np.random.Generator) -> Fit:
        return refine(self._start(fold).widened(self.units, 1.0, rng), fold, HORIZONS, steps=16)

    def variants(self) -> list[Candidate]:
        return [replace(self, units=units) for units in (1, 10)]

    def _start(self, fold: Fold) -> Neural:
        """By least squares, with one unit for the sign of the move."""
        columns, lags = flatten(self.lags, fold.train.names)
        r, y = fold.pairs(columns, lags)
        driven, pick = np.flatnonzero(columns < len(fold.profile.inputs)), np.eye(len(lags) + 1)
        (last, before), one = np.delete(pick[:-1], driven, axis=0), pick[-1]
        speed = (last - before) / max(np.sqrt(np.mean((r @ (last - before)) ** 2)), 1e-12)
        seen = np.column_stack([*pick[driven], speed, one])
        design, move = np.column_stack([r @ seen, np.tanh(SHARPNESS * r @ speed)]), y[:, 0] - r @ last
        solution = np.linalg.lstsq(design, move, rcond=1e-10)[0]
        noise, count = max(np.std(design @ solution - move), 1e-9), seen.shape[1]
        return Neural(
            fold.profile,
            columns,
            lags,
            weights=np.r_[np.zeros(count), solution[-1] / (5 * noise), 1, np.zeros(count)],
            precision=np.r_[np.full(count + 1, VAGUE), np.ones(count + 1)],
            base=(last + seen @ solution[:-1])[None],
            reach=np.array([5 * noise]),
            to_linear=seen @ whitening(r @ seen, np.full(count, 1e-3)),
            to_hidden=np.column_stack([SHARPNESS * speed, seen]),
            units=1,
        )
