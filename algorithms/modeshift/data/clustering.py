"""Pattern classes: principal components, and DBSCAN at an eps found from the data."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from modeshift.data.dbscan import MAX_DIMENSIONS, NOISE, dbscan
from modeshift.data.recording import Array, Indices

MIN_POINTS = 10
SCAN_POINTS = 5000
SCAN_STEPS = 24
MIN_PLATEAU = 3
MIN_CLASS_SHARE = 0.01
MAX_NOISE_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Projection:
    """Standardising, then the leading principal components."""

    means: Array
    scales: Array
    axes: Array
    """(signals, components)"""
    explained: float
    """The share of the variance that the components hold."""

    @classmethod
    def fit(cls, values: Array, share: float = 0.95, most: int = MAX_DIMENSIONS) -> "Projection":
        """Keep the components that hold `share` of the variance, but no more than `most`."""
        means, scales = values.mean(axis=0), np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1.0)
        standard = (values - means) / scales
        variances, axes = np.linalg.eigh(standard.T @ standard)
        shares = np.cumsum(variances[::-1]) / (variances.sum() or 1.0)
        count = min(int((shares < share).sum()) + 1, most, len(shares))
        axes = axes[:, ::-1][:, :count]
        signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
        return cls(means, scales, axes * signs, float(shares[count - 1]))

    def __call__(self, values: Array) -> Array:
        return (values - self.means) / self.scales @ self.axes


def choose_eps(points: Array, min_points: int = MIN_POINTS) -> float:
    """The middle of the widest range of eps that gives the same two or more classes.

    With no such range, an eps large enough to give, as a rule, one class.
    """
    from scipy.spatial import KDTree

    sample = points[spread(len(points), SCAN_POINTS)]
    reach = KDTree(sample).query(sample, [min(min_points, len(sample))])[0]
    least = 1e-3 * (np.ptp(sample, axis=0).max() or 1.0)  # Repeated points are at no distance at all.
    tries = np.geomspace(max(np.median(reach), least), 4 * max(np.quantile(reach, 0.99), least), SCAN_STEPS)
    steady = plateau([count_classes(dbscan(sample, eps, min_points)) for eps in tries])
    return float(tries[steady[len(steady) // 2] if steady else -1])


def count_classes(labels: Indices) -> int:
    """How many clusters are of some size, or 0 if too many points are noise."""
    if np.mean(labels == NOISE) > MAX_NOISE_SHARE:
        return 0
    return int((np.bincount(labels[labels != NOISE]) >= MIN_CLASS_SHARE * len(labels)).sum())


def plateau(counts: list[int]) -> list[int]:
    """The positions of the longest run of one count of two or more; empty if none is MIN_PLATEAU long."""
    runs = [list(run) for count, run in groupby(range(len(counts)), counts.__getitem__) if count >= 2]
    return max((run for run in runs if len(run) >= MIN_PLATEAU), key=len, default=[])


def spread(count: int, most: int) -> Indices:
    """At most `most` of `count` rows, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
