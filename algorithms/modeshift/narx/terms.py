"""Polynomials in training, and the choice of their terms."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from modeshift.core.profile import Channel, stat
from modeshift.data.recording import Array, Indices
from modeshift.linear.prior import Coordinates, regress, stiffness, whitening
from modeshift.narx.folds import Fold
from modeshift.narx.kernels import run_polynomial
from modeshift.narx.polynomial import MAX_DEGREE, Polynomial
from modeshift.narx.training import EXACT, Dynamics, Tangent

FAR = 3
"""A signal whose mean is more than this many deviations from zero is measured from a round number near its mean."""


@dataclass(frozen=True)
class Terms(Dynamics):
    """The coefficients are base + basis @ weights."""

    centres: Array
    factors: Indices
    base: Array
    basis: Array

    def simulate(self, tape: Array, pieces: Indices) -> tuple[Array, Array]:
        rows = int(np.diff(pieces).sum())
        predicted, features = np.empty((rows, 1)), np.empty((rows, len(self.lags) + 1))
        terms = (self.centres, self.factors, self.coefficients)
        run_polynomial(tape, pieces, self.behind, *terms, True, predicted, features)
        return predicted, features

    def tangent(self, features: Array) -> Tangent:
        a, b, c = features.T.copy()[self.factors.T]
        pairs = (b * c, a * c, a * b)
        gains = sum(others.T @ share for others, share in zip(pairs, self._shares, strict=True))
        none = np.empty((len(features), 0))
        return Tangent((a * pairs[0]).T @ self.basis, none, none, none[:1], np.asarray(gains)[:, None], np.ones(1))

    def model(self) -> Polynomial:
        channels, output = self.profile.channels, self.profile.outputs[0]
        scales = np.r_[stat(channels, "scale")[self.columns], 1]
        coefficients = self.coefficients * output.scale / scales[self.factors].prod(axis=1)
        coefficients[0] += output.mean
        return Polynomial(
            profile=self.profile,
            columns=self.columns,
            lags=self.lags,
            centres=[origin(channels[column]) for column in self.columns],
            factors=self.factors,
            coefficients=coefficients,
        )

    @cached_property
    def coefficients(self) -> Array:
        return self.base + self.basis @ self.weights

    @cached_property
    def _shares(self) -> Array:
        """(place, term, fed-back regressor): the coefficient, wherever that regressor is the factor in that place."""
        return (self.factors.T[:, :, None] == self.fed_back) * self.coefficients[:, None]


def origin(channel: Channel) -> float:
    if abs(channel.mean) <= FAR * channel.scale:
        return 0.0
    return round(channel.mean, -int(np.floor(np.log10(channel.scale))))


def choose_terms(fold: Fold, columns: Indices, lags: Indices, *, degree: int, most: int, all_linear: bool) -> Terms:
    """The likeliest polynomial of at most `most` terms, besides the constant and perhaps every linear term."""
    r, y = fold.pairs(columns, lags)
    channels, one = [fold.profile.channels[column] for column in columns], len(lags)
    centres = np.array([(origin(channel) - channel.mean) / channel.scale for channel in channels])
    f = (r - np.r_[centres, 0]).T.copy()
    pool = np.array(
        [
            term + (one,) * (MAX_DEGREE - order)
            for order in range(degree + 1)
            for term in combinations_with_replacement(range(one), order)
        ]
    )
    values = np.empty((len(pool), len(r)))
    for row, (a, b, c) in zip(values, pool, strict=True):
        np.multiply(f[a] * f[b], f[c], out=row)
    driven, stiff = np.append(columns < len(fold.profile.inputs), False)[pool].any(axis=1), stiffness(y)
    chosen = select(values, y[:, 0], 1 + one * all_linear, most, stiff * driven)

    design, factors = values[chosen].T, pool[chosen]
    start, noise = regress(design, y, driven[chosen], stiff)
    basis = whitening(design, noise.repeat(len(chosen))) * np.minimum(1, 5 * noise)
    linear = Coordinates.around(start, basis, np.ones(1), driven[chosen], stiff)
    used = np.unique(np.r_[factors.ravel(), one])
    return Terms(
        fold.profile,
        columns[used[:-1]],
        lags[used[:-1]],
        linear.weights,
        linear.precision,
        centres=centres[used[:-1]],
        factors=np.searchsorted(used, factors),
        base=linear.base[0],
        basis=linear.basis,
    )


def select(values: Array, y: Array, forced: int, most: int, stiff: Array | float = 0.0) -> list[int]:
    """Which rows of `values` explain `y`: the first `forced`, and at most `most` that each pay for themselves by BIC.

    Orthogonal forward selection takes twice as many as wanted; the least useful then leave, one by one. A term
    gains less if it needs a large coefficient, whose prior has the precision `stiff`.
    """
    rows = len(y)
    price, floor = (np.log(rows) + np.log(len(values))) / rows, rows * EXACT**2
    whole = np.einsum("tk,tk->t", values, values)
    left, overlap, residual = whole.copy(), values @ y, y.copy()
    basis = np.empty((min(forced + 2 * most, len(values), max(rows // 3, 1)), rows))
    chosen: list[int] = []
    for count in range(len(basis)):
        fresh = left > 1e-13 * whole
        gains = np.where(fresh, overlap**2 / np.where(fresh, left + stiff * (residual @ residual) / rows, 1), 0)
        # Of terms that are equal on this data, such as u and u^3 of a switch, the first is the simplest.
        term = count if count < forced else int(np.argmax(gains >= gains.max() * (1 - 1e-9)))
        if count >= forced and (gains[term] <= price / 4 * (residual @ residual) or residual @ residual < floor):
            break
        direction = values[term] * fresh[term]
        for _ in range(2):
            direction = direction - (basis[:count] @ direction) @ basis[:count]
        basis[count] = direction / (np.linalg.norm(direction) or 1)
        residual -= (basis[count] @ residual) * basis[count]
        left -= (values @ basis[count]) ** 2
        left[term], overlap = 0, values @ residual
        chosen += [term] * bool(fresh[term])

    triangle = np.asarray(np.linalg.qr(np.column_stack([values[chosen].T, y]), mode="r"))
    while len(chosen) > (fixed := sum(term < forced for term in chosen)):
        inverse = np.linalg.pinv(triangle[: len(chosen), :-1])
        losses = (inverse @ triangle[: len(chosen), -1]) ** 2 / np.square(inverse).sum(axis=1).clip(1e-300)
        weakest = fixed + int(losses[fixed:].argmin())
        if len(chosen) <= fixed + most and losses[weakest] > max(price * triangle[-1, -1] ** 2, floor):
            break
        del chosen[weakest]
        triangle = np.asarray(np.linalg.qr(np.delete(triangle, weakest, axis=1), mode="r"))
    return sorted(chosen)
