"""Pattern classes: the regions of output space in which the plant is found."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from modeshift.data.clustering import MIN_CLASS_SHARE, MIN_POINTS, SCAN_POINTS, Projection, choose_eps, spread
from modeshift.data.dbscan import NOISE, dbscan, renumbered
from modeshift.data.recording import Array, Indices, Recording


@dataclass(frozen=True, eq=False)
class Classes:
    data: Recording
    y: Array
    """The outputs as they were clustered."""
    projection: Projection
    labels: Indices
    """Each row's class, or NOISE."""
    names: list[str]
    eps: float | None

    @cached_property
    def centres(self) -> Array:
        """In the data's units."""
        return np.array([self.y[self.labels == i].mean(axis=0) for i in range(len(self.names))])

    @property
    def radii(self) -> list[float]:
        """From each centre to its farthest member, in standard deviations along the principal components."""
        return [
            float(np.linalg.norm(self.projection(self.y[self.labels == i]) - centre, axis=1).max())
            for i, centre in enumerate(self.projection(self.centres))
        ]

    @cached_property
    def moves(self) -> Indices:
        """Entry (i, j) counts the steps from class i to class j, passing over rows in no class."""
        rows = np.flatnonzero(self.labels != NOISE)
        joined = np.diff(self.data.breaks_before(rows)) == 0
        count = len(self.names)
        pairs = self.labels[rows[:-1]] * count + self.labels[rows[1:]]
        return np.bincount(pairs[joined], minlength=count**2).reshape(count, count)

    def classify(self, y: Array) -> Indices:
        """The class of the nearest member."""
        rows = np.flatnonzero(self.labels != NOISE)
        rows = rows[spread(len(rows), SCAN_POINTS)]
        return self.labels[rows[KDTree(self.projection(self.y[rows])).query(self.projection(y))[1]]]


def find_classes(
    data: Recording, *, smoothing: int = 1, eps: float | None = None, modes: list[tuple[str, int]] | None = None
) -> Classes:
    """Cluster the outputs' principal components, or take `modes`, as (name, rows) in order, for the classes."""
    y = _moving_mean(data, smoothing) if smoothing > 1 else data.y
    complete = np.isfinite(y).all(axis=1)
    projection, labels = Projection.fit(y[complete]), np.full(len(y), NOISE)
    if modes:
        labels[complete] = np.repeat(np.arange(len(modes)), [rows for _, rows in modes])[complete]
        names = [modes[i][0] for i in np.unique(labels[complete])]
        return Classes(data, y, projection, renumbered(labels), names, None)
    points = projection(y[complete])
    eps = eps or choose_eps(points, _min_points(min(len(points), SCAN_POINTS)))
    found = dbscan(points, eps, _min_points(len(points)))
    large = np.bincount(found + 1)[found + 1] >= MIN_CLASS_SHARE * len(found)
    found = np.where(large, found, NOISE)
    labels[complete] = renumbered(found) if (found != NOISE).any() else 0
    return Classes(data, y, projection, labels, [f"Class {i + 1}" for i in range(labels.max() + 1)], eps)


def _min_points(rows: int) -> int:
    """Density is judged by share, so that more rows of a change-over do not join two classes."""
    return max(MIN_POINTS, round(MIN_CLASS_SHARE * rows))


def _moving_mean(data: Recording, window: int) -> Array:
    """Of each row and those before it in its segment."""
    y = data.y
    for rows in data.segments(data.outputs):
        sums = np.cumsum(np.vstack([np.zeros(y.shape[1]), y[rows]]), axis=0)
        stops = np.arange(1, len(sums))
        starts = (stops - window).clip(0)
        y[rows] = (sums[stops] - sums[starts]) / (stops - starts)[:, None]
    return y
