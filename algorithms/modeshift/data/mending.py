"""Filling short gaps, for analyses that a few missing cells would otherwise starve. Stored data is never changed."""

from dataclasses import replace

import numpy as np

from modeshift.data.recording import Array, Indices, Recording

MAX_BRIDGE = 2
"""The most missing cells in a row that are guessed."""


def bridge_gaps(data: Recording) -> Recording:
    """Short runs of missing cells get their likeliest values. A label of each output's name marks its guessed rows."""
    values = data.values.copy()
    segment = data.breaks_before(np.arange(len(data)))
    for column in values.T:
        known, missing = np.flatnonzero(np.isfinite(column)), np.flatnonzero(np.isnan(column))
        short = (np.diff(known) <= MAX_BRIDGE + 1) & (np.diff(segment[known]) == 0)
        rows = missing[np.r_[False, short, False][np.searchsorted(known, missing)]] if len(known) else known
        if len(rows):
            after = np.searchsorted(known, rows)
            column[rows] = _between(column, known[after - 1], rows, known[after])
    return replace(data, values=values, labels={name: np.isnan(data[name]) for name in data.outputs})


def _between(x: Array, before: Indices, rows: Indices, after: Indices) -> Array:
    """The mean of a first-order process, given the values on both sides: a straight line only if `x` is smooth.

    A line through a rough signal would copy its neighbours into the gap, and so feign other lags.
    """
    mean, moves = np.nanmean(x), np.diff(x)
    moves = moves[np.isfinite(moves)]
    pole = np.clip(1 - moves @ moves / (2 * len(moves) * np.nanvar(x) or 1), 0, 1 - 1e-9)
    a, b = pole ** (rows - before), pole ** (after - rows)
    return mean + (a * (1 - b**2) * (x[before] - mean) + b * (1 - a**2) * (x[after] - mean)) / (1 - (a * b) ** 2)
