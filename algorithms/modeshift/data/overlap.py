"""Whether two recordings hold the same measurements, as a year's export and its last month's do."""

import numpy as np
from numpy.typing import NDArray

from modeshift.data.recording import Array, Recording

CHANGES = 20
"""No plant repeats this many successive changes of all its signals by chance."""
SHARE = 0.05


def repeats(data: Recording, earlier: Recording) -> bool:
    """Whether a noticeable part of `data` is also in `earlier`, going by the values of their signals alone."""
    ours = fingerprints(data.columns(data.names))
    found = np.isin(ours, fingerprints(earlier.columns(data.names))).sum()
    return bool(found > max(CHANGES, SHARE * len(ours)))


def fingerprints(values: Array, times: Array | float = 0.0) -> NDArray[np.uint64]:
    """A hash for each different run of CHANGES changes of the values, with their `times`."""
    rows = np.column_stack([np.broadcast_to(times, len(values)), values])
    bits = rows[np.isfinite(values).all(axis=1)].view(np.uint64)
    bits = bits[1:][(bits[1:, 1:] != bits[:-1, 1:]).any(axis=1)]
    weights = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64) | np.uint64(1)
    sums = ((bits ^ (bits >> np.uint64(32))) * weights).sum(axis=1).cumsum()
    return np.unique(sums[CHANGES:] - sums[:-CHANGES])
