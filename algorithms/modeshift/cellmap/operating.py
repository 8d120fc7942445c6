"""The inputs at which a plant has really run."""

import numpy as np
from scipy.spatial import KDTree

from modeshift.core.lags import usable_rows
from modeshift.data.clustering import spread
from modeshift.data.recording import Array, Indices, Recording

CANDIDATES = 1000
COMPANY = 0.05
"""The share of the other windows by whose distance one is judged to be common or rare."""


def windows(data: Recording, length: int) -> tuple[int, Indices, Array]:
    """(the `length`, cut to what the segments allow; the last row of each unbroken window; its mean inputs)"""
    length = max(1, min(length, max(rows.stop - rows.start for rows in data.segments()) // 4))
    rows, sums = usable_rows(data, length), np.nancumsum(data.u, axis=0)
    return length, rows, (sums[rows] - sums[rows - length]) / length


def usual_inputs(data: Recording, time_constant: int) -> Array:
    """Of the inputs' means over one time constant, which are what the plant feels, the most central that is common.

    Medians taken one input at a time can make a setting that never occurred, and means can fall between two modes.
    """
    if not data.inputs:
        return np.empty(0)
    means = windows(data, time_constant)[2]
    means, u = means[spread(len(means), CANDIDATES)], data.u
    low, high = np.nanmin(u, axis=0), np.nanmax(u, axis=0)
    points = (means - low) / np.where(high > low, high - low, np.inf)
    isolation = KDTree(points).query(points, [int(COMPANY * len(points)) + 1])[0][:, 0]
    common = np.flatnonzero(isolation <= 2 * np.median(isolation) + 1e-6)
    central = common[np.square(points[common] - points[common].mean(axis=0)).sum(axis=1).argmin()]
    return means[central].clip(low, high)
