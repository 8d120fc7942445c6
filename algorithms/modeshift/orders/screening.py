"""A quick, generous shortlist of lags, by forward regression on single lags and products of two."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from modeshift.data.recording import Array
from modeshift.orders.sample import Sample, Term

MAX_OUTPUT_LAG = 20
MAX_PAIRED = 400
ROUNDS = 16
PER_ROUND = 3
SHORTLIST = 12

Feature = tuple[Array, tuple[int, ...]]
"""A column of the regression, and the candidates that it is made of."""


class Screen:
    """Every lag that a sample allows, shortest first, ready to be tested against a target."""

    def __init__(self, sample: Sample, coupled: bool) -> None:
        """Unless `coupled`, the other outputs are left out."""
        self.terms = sorted(_candidates(sample, coupled), key=lambda term: term.lag)
        columns, lags = np.array(self.terms, np.intp).reshape(-1, 2).T
        values = np.ascontiguousarray(sample.data.values.T)
        places = (columns * len(sample.age) - lags)[:, None] + sample.rows
        self.linear = _unit(values.take(places))
        bump = np.exp(-(values**2) / 2)
        self.odd, self.even, self.wave = (
            _unit(shape.astype(np.float32).take(places)) for shape in (np.tanh(values / 2), bump, values * bump**2)
        )

    def lookalikes(self, term: Term) -> list[Term]:
        """The other candidates that are closely correlated with `term`, the closest first."""
        likeness = np.abs(self.linear @ self.linear[self._numbers[term]]).round(6) if term in self._numbers else []
        order = np.argsort(np.negative(likeness), kind="stable")
        return [self.terms[i] for i in order if likeness[i] > 0.5 and self.terms[i] != term]

    def select(self, target: Array, known: Sequence[Term], most: int, floor: float) -> list[Term]:
        """Up to `most` further lags that help to predict `target`. A mean square below `floor` counts for little."""
        chosen = [self._numbers[term] for term in known if term in self._numbers]
        first = len(chosen)
        fit = _Regression(target, self.linear, floor)
        for number in chosen:
            fit.add(self.linear[number])
        for _ in range(ROUNDS):
            if len(chosen) >= first + most or not (
                self._extend(fit, chosen, self._features(fit, chosen)) or self._extend(fit, chosen, self._pairs(fit))
            ):
                break
        return [self.terms[number] for number in chosen[first : first + most]]

    @cached_property
    def _numbers(self) -> dict[Term, int]:
        return {term: number for number, term in enumerate(self.terms)}

    def _features(self, fit: _Regression, chosen: list[int]) -> list[Feature]:
        """The most promising lags, curves of one lag, and products of any lag with a chosen one."""
        features: list[Feature] = [(self.linear[i], (i,)) for i in _largest(fit.linear_gains(), SHORTLIST)]
        features += [(shape[i], (i,)) for shape in (self.odd, self.even, self.wave) for i in chosen]
        residual = fit.residual.astype(np.float32)
        features += [(self.wave[i], (i,)) for i in _largest(self.wave @ residual, 2)]
        partners = np.vstack(
            [np.full((1, len(residual)), len(residual) ** -0.5, np.float32), self.odd[chosen], self.even[chosen]]
        )
        owners = [(), *[(i,) for i in chosen] * 2]
        for shape in (self.odd, self.even):
            match = shape @ (partners * residual).T
            for among in (np.arange(len(match)), np.array(chosen, np.intp)):
                for place in _largest(match[among].ravel(), SHORTLIST):
                    i, partner = int(among[place // len(partners)]), place % len(partners)
                    features.append((shape[i] * partners[partner], (i, *owners[partner])))
        return features

    def _pairs(self, fit: _Regression) -> list[Feature]:
        """The most promising products of two lags, of which neither need have any effect alone."""
        odd = self.odd[:MAX_PAIRED]
        match = np.triu((odd * fit.residual.astype(np.float32)) @ odd.T, 1)
        pairs = [divmod(place, len(odd)) for place in _largest(match.ravel(), SHORTLIST)]
        return [(odd[i] * odd[j], (i, j)) for i, j in pairs]

    def _extend(self, fit: _Regression, chosen: list[int], features: list[Feature]) -> bool:
        """Add the best few features that are worth their price. Whether there were any."""
        if not features:
            return False
        columns = fit.orthogonal(np.array([column for column, _ in features], np.float64))
        for count in range(PER_ROUND):
            prices = [self._price(parts, chosen) for _, parts in features]
            worth = fit.evidence(columns) - prices
            if worth[best := int(worth.argmax())] <= 0:
                return count > 0
            added = fit.add(columns[best])
            columns -= np.outer(columns @ added, added)
            if new := [number for number in dict.fromkeys(features[best][1]) if number not in chosen]:
                chosen += new
                for number in new:
                    fit.add(self.linear[number])
                break
        return True

    def _price(self, parts: tuple[int, ...], chosen: list[int]) -> float:
        """In units of twice the log-likelihood. A new lag costs more the further it is from its signal's others."""
        price = 6.0 * len(parts)
        for column, lag in (self.terms[number] for number in parts if number not in chosen):
            near = [-1, *(self.terms[number].lag for number in chosen if self.terms[number].column == column)]
            price += 3 + 3 * np.log(min(abs(lag - other) for other in near))
        return price


class _Regression:
    """Least squares, one orthonormalised column at a time. Columns are stored as rows."""

    def __init__(self, target: Array, candidates: Array, floor: float) -> None:
        self.residual = target - target.mean()
        self.basis = np.full((1, len(target)), len(target) ** -0.5)
        self.candidates = candidates
        self.unexplained = np.ones(len(candidates))
        self.floor = floor * len(target)

    def orthogonal(self, columns: Array) -> Array:
        columns = _unit(columns)
        return columns - columns @ self.basis.T @ self.basis

    def add(self, column: Array) -> Array:
        column = self.orthogonal(column[None])[0]
        if (size := np.linalg.norm(column)) < 1e-5:
            return np.zeros_like(column)
        column /= size
        self.basis = np.vstack([self.basis, column])
        self.residual = self.residual - column * (column @ self.residual)
        self.unexplained -= (self.candidates @ column) ** 2
        return column

    def linear_gains(self) -> Array:
        return (self.candidates @ self.residual) ** 2 / np.maximum(self.unexplained, 1e-9)

    def evidence(self, columns: Array) -> Array:
        """Twice the log-likelihood that each of these columns, orthogonal to the basis, would add."""
        gains = (columns @ self.residual) ** 2 / (np.einsum("ij,ij->i", columns, columns) + 1e-9)
        spare = max(len(self.residual) - 2 * len(self.basis), 0)
        return -spare * np.log1p(-gains / (self.residual @ self.residual + self.floor))


def _candidates(sample: Sample, coupled: bool) -> Iterator[Term]:
    for column in np.flatnonzero(np.ptp(sample.data.values, axis=0)).tolist():
        if sample.is_input(column):
            yield from (Term(column, lag) for lag in range(1 + sample.depth * sample.moves(column)))
        elif coupled or column == sample.output:
            yield from (Term(column, lag) for lag in range(1, 1 + min(sample.depth, MAX_OUTPUT_LAG)))


def _unit(rows: NDArray) -> NDArray:
    """Each row centred and of length 1, or 0 if it is constant."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    rows /= np.where(lengths > 1e-6, lengths, np.inf)
    return rows


def _largest(values: Array, count: int) -> list[int]:
    """Where the largest magnitudes are, in the order of their places."""
    if len(values) <= count:
        return list(range(len(values)))
    return sorted(np.argpartition(-np.abs(values), count)[:count].tolist())
