"""The inputs at which a plant has really run."""

import numpy as np
from scipy.spatial import KDTree

from modeshift.core.lags import usable_rows
from modeshift.data.clustering import spread
from modeshift.data.recording import Array, Indices, Recording

CANDIDATES = 1000
COMPANY = 0.05
"""The share of the other windows by whose distance one is judged to be common or rare."""
NEAR = 0.1
"""A share of the inputs' ranges."""


def windows(data: Recording, length: int) -> tuple[int, Indices, Array]:
    """(the `length`, cut to what the segments allow; the last row of each unbroken window; its mean inputs)"""
    length = max(1, min(length, max(rows.stop - rows.start for rows in data.segments()) // 4))
    rows, sums = usable_rows(data, length), np.nancumsum(data.u, axis=0)
    return length, rows, (sums[rows] - sums[rows - length]) / length


def usual_instead(u: Array, data: Recording, time_constant: int) -> Array | None:
    """None if the plant has run near the inputs `u`. Otherwise, the most central setting at which it often ran.

    What the plant feels are the inputs' means over one time constant. Medians can be a setting that never occurred.
    """
    if not data.inputs:
        return None
    means = windows(data, time_constant)[2]
    means, low, high = means[spread(len(means), CANDIDATES)], np.nanmin(data.u, axis=0), np.nanmax(data.u, axis=0)
    span = np.where(high > low, high - low, np.inf)
    tree = KDTree(points := means / span)
    isolation = tree.query(points, [int(COMPANY * len(points)) + 1])[0][:, 0]
    reach = 2 * np.median(isolation) + 1e-6
    if tree.query(u / span)[0] <= reach + NEAR:
        return None
    common = np.flatnonzero(isolation <= reach)
    return means[common[np.square(points[common] - points[common].mean(axis=0)).sum(axis=1).argmin()]].clip(low, high)
