"""Gaussian mixtures with full covariances, fitted by EM or by a genetic search around EM (GA-EM)."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from modeshift.data.recording import Array

SLOTS = 10
POPULATION = 10
MATINGS = 2
STEPS_PER_GENERATION = 5
MAX_GENERATIONS = 50
PATIENCE = 5
TWIN_CORRELATION = 0.95
MUTATION = 0.02
MAX_STEPS = 300
TOLERANCE = 1e-4
JITTER = 1e-6


@dataclass(frozen=True, eq=False)
class Mixture:
    """Slots for components. One whose weight is 0 is switched off, but keeps its mean and covariance."""

    weights: Array
    means: Array
    covariances: Array
    length: float = np.inf
    """The description length (MDL) of the points that it was fitted to."""
    posteriors: tuple[Array, float] | None = None
    """`Points.posteriors` of those points, kept for the next step."""

    @property
    def on(self) -> NDArray[np.bool_]:
        return self.weights > 0

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.weights))


class Points:
    """Rows z, kept as the features [1, z, z_a z_b], so that each half of an EM step is one matrix product."""

    def __init__(self, z: Array) -> None:
        self.z = z
        self.count, self.width = z.shape
        self.a, self.b = np.triu_indices(self.width)
        self.features = np.ascontiguousarray(np.vstack([np.ones(self.count), z.T, (z[:, self.a] * z[:, self.b]).T]))
        self._halves = np.where(self.a == self.b, -0.5, -1.0)
        self._square = np.empty((self.width, self.width), np.intp)
        self._square[self.a, self.b] = self._square[self.b, self.a] = 1 + self.width + np.arange(len(self.a))
        self._jitter = JITTER * np.eye(self.width)

    def start(self, slots: int, size: int, rng: np.random.Generator) -> Mixture:
        """Small round components at random rows, of which `size` are on."""
        means = self.z[rng.choice(self.count, slots, replace=False)]
        return Mixture((rng.permutation(slots) < size) / size, means, np.tile(0.1 * np.eye(self.width), (slots, 1, 1)))

    def posteriors(self, mixture: Mixture) -> tuple[Array, float]:
        """(each row's membership of each component that is on, as (component, row); the log-likelihood)"""
        memberships = np.empty((mixture.size, self.count))
        return self._expect(mixture.weights[None], mixture.means[None], mixture.covariances[None], memberships)[0]

    def improve(self, mixtures: list[Mixture], steps: int) -> list[Mixture]:
        """Up to `steps` of EM on all at once. A component with too few rows for a covariance is switched off."""
        weights, means, covariances = (
            np.array([getattr(m, field) for m in mixtures]) for field in ("weights", "means", "covariances")
        )
        posteriors = [mixture.posteriors or self.posteriors(mixture) for mixture in mixtures]
        memberships = np.concatenate([each for each, _ in posteriors])
        for _ in range(steps):
            sums = np.zeros((*weights.shape, len(self.features)))
            sums[weights > 0] = memberships @ self.features.T
            counts = sums[:, :, 0]
            on = counts >= np.minimum(self.width + 1, counts.max(axis=1, keepdims=True))
            weights, moments = on * counts / (on * counts).sum(axis=1, keepdims=True), sums[on] / counts[on, None]
            means[on] = centres = moments[:, 1 : 1 + self.width]
            covariances[on] = moments[:, self._square] - centres[:, :, None] * centres[:, None] + self._jitter
            memberships = memberships[: len(centres)]
            before, posteriors = posteriors, self._expect(weights, means, covariances, memberships)
            if all(abs(new[1] - old[1]) < TOLERANCE * self.count for new, old in zip(posteriors, before, strict=True)):
                break
        price = len(self.features) * np.log(self.count) / 2
        return [
            Mixture(weights[i], means[i], covariances[i], price * len(each) - likelihood, (each, likelihood))
            for i, (each, likelihood) in enumerate(posteriors)
        ]

    def _expect(self, weights: Array, means: Array, covariances: Array, out: Array) -> list[tuple[Array, float]]:
        """The posteriors of each of a stack of mixtures. Their memberships are written to `out`, one after another."""
        on = weights > 0
        precisions, centres = np.linalg.inv(covariances[on]), means[on]
        pulls = (precisions @ centres[:, :, None])[:, :, 0]
        volumes = np.linalg.slogdet(covariances[on])[1] + self.width * np.log(2 * np.pi)
        constants = np.log(weights[on]) - (volumes + (pulls * centres).sum(axis=1)) / 2
        np.matmul(np.column_stack([constants, pulls, precisions[:, self.a, self.b] * self._halves]), self.features, out)
        posteriors = []
        for first, stop in pairwise([0, *on.sum(axis=1).cumsum().tolist()]):
            logs = out[first:stop]
            logs -= (peaks := logs.max(axis=0))
            shares = np.exp(logs.clip(-60.0, 0.0, out=logs), out=logs)  # Underflow is slow.
            shares *= 1 / (totals := shares.sum(axis=0))
            posteriors.append((shares, (peaks + np.log(totals)).sum()))
        return posteriors


def fit_em(points: Points, rng: np.random.Generator, size: int = 6) -> Mixture:
    return points.improve([points.start(size, size, rng)], MAX_STEPS)[0]


def fit_ga_em(points: Points, rng: np.random.Generator) -> Mixture:
    """Evolve mixtures of every size by description length, until the best one's size has settled."""
    population = [points.start(SLOTS, 1 + number % SLOTS, rng) for number in range(POPULATION)]
    sizes: list[int] = []
    for _ in range(MAX_GENERATIONS):
        population, children = points.improve(population, STEPS_PER_GENERATION), []
        for _ in range(MATINGS):
            one, other = (population[number] for number in rng.choice(POPULATION, 2, replace=False))
            cut = int(rng.integers(1, SLOTS))
            children += [_cross(one, other, cut, rng), _cross(other, one, cut, rng)]
        population += points.improve(children, STEPS_PER_GENERATION)
        best, *others = sorted(population, key=lambda mixture: mixture.length)[:POPULATION]
        sizes.append(best.size)
        if sizes[-PATIENCE - 1 :] == [best.size] * (PATIENCE + 1):
            break
        population = [best, *(_mutate(mixture, points, rng) for mixture in others)]
    return points.improve([best], MAX_STEPS)[0]


def _cross(head: Mixture, tail: Mixture, cut: int, rng: np.random.Generator) -> Mixture:
    def spliced(field: str) -> NDArray:
        return np.concatenate([getattr(head, field)[:cut], getattr(tail, field)[cut:]])

    return Mixture(_uniform(spliced("on"), rng), spliced("means"), spliced("covariances"))


def _mutate(mixture: Mixture, points: Points, rng: np.random.Generator) -> Mixture:
    """Part components that hold the same rows, then flip switches and redraw coordinates at random."""
    on, means, slots = mixture.on, mixture.means.copy(), np.flatnonzero(mixture.on)
    memberships = (mixture.posteriors or points.posteriors(mixture))[0]
    shares = memberships.mean(axis=1)
    overlap = (memberships @ memberships.T / points.count - np.outer(shares, shares)).clip(0)
    twins = overlap > TWIN_CORRELATION * np.sqrt(np.outer(overlap.diagonal(), overlap.diagonal()))
    for pair in np.argwhere(np.triu(twins, 1)):
        slot = slots[rng.choice(pair)]
        if rng.random() < 0.5:
            on[slot] = False
        else:
            means[slot] = points.z[rng.integers(points.count)]

    on ^= rng.random(SLOTS) < MUTATION
    for slot, axis in np.argwhere(rng.random(means.shape) < MUTATION / (len(points.features) - 1)):
        means[slot, axis] = rng.uniform(points.z[:, axis].min(), points.z[:, axis].max())
    if (on != mixture.on).any():
        return Mixture(_uniform(on, rng), means, mixture.covariances)
    return mixture if (means == mixture.means).all() else Mixture(mixture.weights, means, mixture.covariances)


def _uniform(on: NDArray[np.bool_], rng: np.random.Generator) -> Array:
    """Equal weights for the slots that are on, or one at random if none is."""
    return on / on.sum() if on.any() else np.eye(SLOTS)[rng.integers(SLOTS)]
