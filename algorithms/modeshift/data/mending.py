"""Small repairs, for analyses that a few bad cells would otherwise mislead. Stored data is never changed."""

from dataclasses import replace

import numpy as np

from modeshift.data.recording import Array, Indices, Recording

MAX_BRIDGE = 2
"""The most missing cells in a row that are guessed."""
WILD = 3
"""How far a wild value lies from its neighbours, in ranges of the middle 98% of its signal."""
FEWEST = 10
"""Fewer readings do not show what is usual."""


def bridge_gaps(data: Recording) -> Recording:
    """Short runs of missing cells get their likeliest values. A label of each output's name marks its guessed rows."""
    values = data.values.copy()
    segment = np.searchsorted(data.breaks, np.arange(len(data)), side="right")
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


def blank_wild(data: Recording) -> tuple[Recording, dict[str, int]]:
    """(`data` without spikes of up to three rows that dwarf all else, such as error codes; how many in each signal)"""
    from scipy.ndimage import median_filter

    values, counts = data.values.copy(), {}
    for name, column in zip(data.names, values.T, strict=True):
        known = np.flatnonzero(np.isfinite(column))
        readings = column[known]
        ends = max(round(0.01 * (len(known) - 1)), 1)  # So that one spike among a few rows is not taken as usual.
        usual = np.ptp(np.sort(readings)[ends:-ends]) if len(known) >= FEWEST else 0
        if usual and np.ptp(readings) > WILD * usual:
            wild = known[np.abs(readings - median_filter(readings, 7, mode="mirror")) > WILD * usual]
            column[wild], counts[name] = np.nan, len(wild)
    return replace(data, values=values), {name: count for name, count in counts.items() if count}
