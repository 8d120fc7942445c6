"""Sets of rows, as [start, stop) ranges and as masks."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from modeshift.errors import InputError

Mask: TypeAlias = NDArray[np.bool_]
Stretches: TypeAlias = Sequence[Sequence[int]]

MAX_STRETCHES = 20_000


def to_mask(stretches: Stretches | None, rows: int) -> Mask:
    """None stands for every row."""
    mask = np.zeros(rows, bool)
    for start, stop in [(0, rows)] if stretches is None else stretches:
        if not 0 <= start < stop <= rows:
            raise InputError(f"[{start}, {stop}) is not a stretch of {rows:,} rows, which count from 0.")
        mask[start:stop] = True
    return mask


def from_mask(mask: Mask) -> list[list[int]]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    if len(edges) > 2 * MAX_STRETCHES:
        raise InputError(
            f"That makes {len(edges) // 2:,} separate stretches; the limit is {MAX_STRETCHES:,} for each dataset."
        )
    return edges.reshape(-1, 2).tolist()


def without_short(mask: Mask, least: int) -> Mask:
    """Drop the stretches of fewer than `least` rows."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    lengths = np.diff(np.r_[0, edges, len(mask)])
    return mask & np.repeat(lengths >= least, lengths)
