"""NARX networks in training: their coordinates, their priors and their first weights."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from modeshift.core.model import Model
from modeshift.core.profile import stat
from modeshift.data.recording import Array, Indices
from modeshift.narx.folds import Fold
from modeshift.narx.kernels import run_network
from modeshift.narx.network import NarxNetwork
from modeshift.narx.training import Dynamics, Tangent

LINEAR_PRECISION = 0.01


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
        outer, direct, through = self._feedback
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
        return inner @ self.to_hidden.T, np.hstack(
            [self.base + outer[:, :linear] @ self.to_linear.T, outer[:, linear:]]
        )

    @cached_property
    def _feedback(self) -> tuple[Array, Array, Array]:
        first, second = self.layers
        outer, direct = second[:, len(self.to_linear) :].copy(), second[:, self.fed_back]
        return outer, direct, np.einsum("oh,hj->hoj", outer, first[:, self.fed_back]).reshape(self.units, direct.size)

    def _split(self, weights: Array) -> tuple[Array, Array]:
        outputs, own = len(self.base), self.to_linear.shape[1] + self.units
        inner = weights[outputs * own :].reshape(self.units, self.to_hidden.shape[1])
        return weights[: outputs * own].reshape(outputs, own), inner


def linear_start(fold: Fold, columns: Indices, lags: Indices, *, light: bool, increments: bool) -> Neural:
    """The least-squares model, in whitened coordinates. Hidden units see `light`ly or fully whitened regressors.

    With `increments`, the model adds to the last output and sees only the outputs' changes, so it integrates.
    """
    r, y = fold.pairs(columns, lags)
    base, seen = np.zeros((y.shape[1], r.shape[1])), np.eye(r.shape[1])[:, :-1]
    if increments:
        own = np.flatnonzero(columns == len(fold.profile.inputs))
        base[0, own[0]] = 1
        seen[own[0], own] -= 1
        seen = np.delete(seen, own[0], axis=1)
        seen /= np.maximum((r @ seen).std(axis=0), 1e-12)
    z, one = r @ seen, np.eye(r.shape[1])[:, -1:]
    design, target = np.column_stack([z, r[:, -1]]), y - r @ base.T
    solution = np.linalg.lstsq(design, target, rcond=1e-10)[0]
    noise = np.maximum(np.sqrt(np.square(design @ solution - target).mean(axis=0)), 1e-6)
    power, axes = np.linalg.eigh(z.T @ z / len(z))

    def whitening(floor: float) -> Array:
        return np.hstack([seen @ axes / np.sqrt(power.clip(0) + floor**2), one])

    size = y.shape[1] * (z.shape[1] + 1)
    return Neural(
        fold.profile,
        columns,
        lags,
        np.zeros(size),
        np.full(size, LINEAR_PRECISION),
        base=base + (np.hstack([seen, one]) @ solution).T,
        reach=np.minimum(1, 5 * noise),
        to_linear=whitening(noise.min()),
        to_hidden=whitening(1.0 if light else noise.min()),
    )
