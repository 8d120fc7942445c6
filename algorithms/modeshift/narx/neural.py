"""NARX networks in training: their coordinates, their priors and their first weights."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from modeshift.core.model import Model
from modeshift.core.profile import stat
from modeshift.data.recording import Array, Indices
from modeshift.linear.prior import Coordinates, regress, stiffness, whitening
from modeshift.narx.folds import Fold
from modeshift.narx.kernels import run_network
from modeshift.narx.network import NarxNetwork
from modeshift.narx.training import Dynamics, Tangent

FINEST = 0.03
"""Hidden units that see finer changes, in deviations, use them to learn a slow output's drift by heart."""


@dataclass(frozen=True)
class Neural(Dynamics):
    """With r ending in a 1, the outputs are  base @ r + reach * outer @ [r @ to_linear, tanh(inner @ (r @ to_hidden))].

    The weights are `outer`, then `inner`.
    """

    base: Array
    reach: Array
    to_linear: Array
    to_hidden: Array
    units: int = 0
    ramps: bool = False

    def widened(self, units: int, decay: float, rng: np.random.Generator, spread: float = 0.02) -> Self:
        """With more hidden units, which as yet change the outputs by about `spread` times their reach."""
        outer, inner = self._split(self.weights)
        added, fan = units - self.units, self.to_hidden.shape[1]
        fresh = np.column_stack([rng.normal(0, max(fan - 1, 1) ** -0.5, (added, fan - 1)), rng.normal(0, 0.7, added)])
        outer = np.hstack([outer, rng.normal(0, spread, (len(outer), added))])
        precision = np.full(outer.shape, decay)
        precision[:, : self.to_linear.shape[1]] = self._split(self.precision)[0][:, : self.to_linear.shape[1]]
        return replace(
            self,
            units=units,
            weights=np.concatenate([outer.ravel(), inner.ravel(), fresh.ravel()]),
            precision=np.concatenate([precision.ravel(), np.full(units * fan, decay)]),
        )

    def simulate(self, tape: Array, pieces: Indices) -> tuple[Array, Array]:
        first, second = self.layers
        rows = int(np.diff(pieces).sum())
        predicted, features = np.empty((rows, len(second))), np.empty((rows, second.shape[1]))
        run_network(tape, pieces, self.behind, first[None], second[None], self.ramps, True, predicted, features)
        return predicted, features

    def tangent(self, features: Array) -> Tangent:
        r, active = features[:, : len(self.to_linear)], features[:, len(self.to_linear) :]
        slopes = 1 - 0.25 / (active * active + 0.25) if self.ramps else 1 - active * active
        (first, second), fed_back = self.layers, self.fed_back
        outer, direct = second[:, len(self.to_linear) :].copy(), second[:, fed_back]
        through = (outer.T[:, :, None] * first[:, None, fed_back]).reshape(self.units, direct.size)
        gains = (slopes @ through).reshape(len(r), *direct.shape) + direct
        return Tangent(np.hstack([r @ self.to_linear, active]), r @ self.to_hidden, slopes, outer, gains, self.reach)

    def model(self) -> Model:
        first, second = self.layers
        return NarxNetwork(
            profile=self.profile,
            columns=self.columns,
            lags=self.lags,
            centre=stat(self.profile.channels, "mean"),
            scale=stat(self.profile.channels, "scale"),
            hidden=first,
            output=second[:, len(self.lags) :],
            bypass=second[:, : len(self.lags)],
            ramps=self.ramps,
        )

    @cached_property
    def layers(self) -> tuple[Array, Array]:
        """As `run_network` takes them."""
        outer, inner = self._split(self.weights)
        outer, linear = outer * self.reach[:, None], self.to_linear.shape[1]
        direct = self.base + outer[:, :linear] @ self.to_linear.T
        return inner @ self.to_hidden.T, np.concatenate([direct, outer[:, linear:]], axis=1)

    def _split(self, weights: Array) -> tuple[Array, Array]:
        outputs, own = len(self.base), self.to_linear.shape[1] + self.units
        inner = weights[outputs * own :].reshape(self.units, self.to_hidden.shape[1])
        return weights[: outputs * own].reshape(outputs, own), inner


def linear_start(fold: Fold, columns: Indices, lags: Indices, *, light: bool) -> Neural:
    """The likeliest linear model, in whitened coordinates. Hidden units see `light`ly or fully whitened regressors."""
    r, y = fold.pairs(columns, lags)
    driven, stiff = np.append(columns < len(fold.profile.inputs), False), stiffness(y)
    start, noise = regress(r, y, driven, stiff)
    reach = np.minimum(1, 5 * noise)

    def whitened(floors: Array) -> Array:
        basis = np.eye(len(driven))
        basis[:-1, :-1] = whitening(r[:, :-1], floors)
        return basis

    full = np.full(len(lags), noise.min())
    linear = Coordinates.around(start, whitened(full), reach, driven, stiff)
    # Nor may the hidden units magnify an input's small changes beyond what the prior allows.
    floors = np.maximum(full.clip(FINEST), driven[:-1] * min((reach * stiff**0.5).max(), 1))
    return Neural(
        fold.profile,
        columns,
        lags,
        linear.weights,
        linear.precision,
        base=linear.base,
        reach=reach,
        to_linear=linear.basis,
        to_hidden=whitened(np.ones(len(lags)) if light else floors),
    )
