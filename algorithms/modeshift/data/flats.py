"""Stretches in which a live signal holds one value. Both functions take the sizes of its changes."""

import numpy as np

from modeshift.data.recording import Array, Indices
from modeshift.data.spikes import usual_limit

FLAT_ROWS = 20


def flat_lines(sizes: Array) -> Indices:
    """The [first, last] rows of runs that are too long to be chance, in a signal that otherwise keeps moving."""
    still = sizes == 0
    if np.count_nonzero(still) < FLAT_ROWS:
        return np.empty((0, 2), np.intp)
    runs = np.flatnonzero(np.diff(np.r_[False, still, False])).reshape(-1, 2)
    lengths, moving = runs[:, 1] - runs[:, 0], np.count_nonzero(sizes > 0)
    # Set values and valves rest after nearly every move; a live sensor seldom does.
    live = moving >= max(FLAT_ROWS, 2 * len(runs))
    ordinary = np.median(lengths) if len(lengths) > 4 else 1
    return runs[live & (lengths >= FLAT_ROWS * ordinary)]


def outages(sizes: Array) -> Indices:
    """The flat lines that begin or end with a leap, unlike those of a plant that settles or meets a limit."""
    runs, padded = flat_lines(sizes), np.r_[0, np.nan_to_num(sizes), 0]
    leaps = np.maximum(padded[runs[:, 0]], padded[runs[:, 1] + 1])
    return runs[(runs[:, 0] > 0) & (leaps > usual_limit(sizes))]
