"""False nearest neighbours (FNN): with enough lags, rows with a similar past have a similar next value."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from modeshift.data.recording import Array, Indices
from modeshift.orders.mixture import Mixture, Points
from modeshift.orders.sample import Sample, Term, Terms, resolution

FEW_FALSE = 0.05
MIXTURE_ROWS = 2000

Slopes = Literal["eigenvector", "least-squares"]


@dataclass(frozen=True)
class Verdicts:
    """The test of each scored row against its nearest neighbour."""

    false: float
    """The share of false neighbours."""
    adjacent: float
    """The share of neighbours that are identical or within ten samples, and so prove little."""
    clusters: Indices | None = None


def false_neighbours(sample: Sample, terms: Terms, threshold: Array | float) -> Verdicts:
    """Row k's neighbour j is false if |y[k] - y[j]| > threshold[k] ‖x[k] - x[j]‖ + the sensor's step."""
    from scipy.spatial import KDTree

    x, y = sample.lagged(terms)[sample.rows], sample.y[sample.rows]
    distances, nearest = KDTree(x).query(x, 2)
    rows = np.arange(len(x))
    neighbours = np.where(nearest[:, 0] == rows, nearest[:, 1], nearest[:, 0])  # A twin may come before the row itself.
    false = np.abs(y - y[neighbours]) > threshold * distances[:, 1] + resolution(y) * (1 + 1e-9)
    return Verdicts(float(false.mean()), float(np.mean((np.abs(neighbours - rows) <= 10) | (distances[:, 1] == 0))))


def clustered_false_neighbours(
    sample: Sample,
    terms: Terms,
    fit: Callable[[Points, np.random.Generator], Mixture],
    slopes: Slopes,
    rng: np.random.Generator,
) -> Verdicts:
    """The same test, with each row's threshold the steepness of the clusters of (x, y) that it belongs to."""
    z = np.column_stack([sample.lagged(terms), sample.y])[sample.rows]
    mixture = fit(Points(z[rng.permutation(len(z))[:MIXTURE_ROWS]]), rng)
    memberships = Points(z).posteriors(mixture)[0]
    verdicts = false_neighbours(sample, terms, steepness(mixture.covariances[mixture.on], slopes) @ memberships)
    return Verdicts(verdicts.false, verdicts.adjacent, memberships.argmax(axis=0))


def steepness(covariances: Array, slopes: Slopes) -> Array:
    """The norm of the gradient of y, the last coordinate, on the plane that each cluster lies in."""
    if slopes == "least-squares":
        return np.linalg.norm(np.linalg.solve(covariances[:, :-1, :-1], covariances[:, :-1, -1:]), axis=(1, 2))
    normals = np.linalg.eigh(covariances)[1][:, :, 0]
    return np.linalg.norm(normals[:, :-1], axis=1) / np.maximum(np.abs(normals[:, -1]), 1e-6)


def embedding_order(sample: Sample, threshold: float) -> tuple[int, list[float]]:
    """(one signal's order, its false shares with 1, 2, … of its own lags, to two past that order)

    The order is the first with under 5% false, or the last before the share stops falling.
    """
    shares: list[float] = []
    order = sample.depth
    for count in range(1, sample.depth + 1):
        if count > order + 2:
            break
        terms = tuple(Term(sample.output, lag) for lag in range(1, count + 1))
        shares.append(false_neighbours(sample, terms, threshold).false)
        if count > 1 and shares[-1] >= shares[-2]:
            order = min(order, count - 1)
        elif shares[-1] < FEW_FALSE:
            order = min(order, count)
    return order, shares
