"""Values that a sensor or a logger made up: up to three rows that leap away from their neighbours and back."""

from dataclasses import replace

import numpy as np

from modeshift.data.recording import Array, Indices, Recording

WINDOW = 7
WILD = 3
"""How far a wild value lies from its neighbours, in ranges of the middle 98% of its signal."""
FEWEST = 10
"""Fewer readings do not show what is usual."""
SPIKE_SIZE = 10
"""A spike is so many times the upper quartile of a signal's changes."""
QUIET_ROWS = 200
"""In fewer rows, any real event may be the only one of its size."""
DELAYS = 101
"""As far back as the default searches for dead times look."""
CHANCE = 0.2
"""How often one glitch may pass for the plant's own answer, which it would be worse to hide. More spikes show more."""


def blank_wild(data: Recording) -> tuple[Recording, dict[str, int]]:
    """(`data` without spikes that dwarf all else, such as error codes; how many in each signal)"""
    values, counts = data.values.copy(), {}
    for name, column in zip(data.names, values.T, strict=True):
        known = np.flatnonzero(np.isfinite(column))
        readings = column[known]
        ends = max(round(0.01 * (len(known) - 1)), 1)  # So that one spike among a few rows is not taken as usual.
        usual = np.ptp(np.sort(readings)[ends:-ends]) if len(known) >= FEWEST else 0
        if usual and np.ptp(readings) > WILD * usual:
            wild = known[np.abs(readings - _running_median(readings)) > WILD * usual]
            column[wild], counts[name] = np.nan, len(wild)
    return replace(data, values=values), {name: count for name, count in counts.items() if count}


def level_glitches(data: Recording) -> tuple[Recording, dict[str, int]]:
    """(`data` with its neighbours' median for each output spike that no input explains; how many in each output)

    Such spikes can be many. Left empty, they would cut the record into pieces too short to show a long dead time.
    """
    values, counts = data.values.copy(), {}
    for name in data.outputs:
        known = np.flatnonzero(np.isfinite(data[name]))
        places, medians = _too_fast(data[name][known], data.breaks_before(known))
        if len(places) and not _follow_moves(known[places], data.u):
            values[known[places], data.names.index(name)], counts[name] = medians, len(places)
    return replace(data, values=values) if counts else data, counts


def _too_fast(x: Array, segment: Indices) -> tuple[Indices, Array]:
    """(where `x` leaps much further than its noise and than any move that lasts, the running median there)"""
    changes = np.abs(np.diff(x))
    if len(x) < QUIET_ROWS or changes.max() <= (noise := usual_limit(changes)):
        return np.empty(0, np.intp), np.empty(0)
    median, half = _running_median(x), WINDOW // 2
    far = np.abs(x - median) > max(noise, WILD * np.abs(np.diff(median)).max())
    places = np.flatnonzero(far[half:-half] & (segment[: -2 * half] == segment[2 * half :])) + half
    return places, median[places]


def usual_limit(changes: Array) -> float:
    """The size past which one of these absolute changes may be a spike."""
    moved = changes[changes > 0]
    return SPIKE_SIZE * float(np.quantile(moved, 0.75)) if len(moved) >= FEWEST else np.inf


def _follow_moves(rows: Indices, u: Array) -> bool:
    """Whether, at some delay, an input's moves before these spikes are too rare for chance, by Fisher's method."""
    from scipy.special import gammaincc

    starts = rows[np.diff(rows, prepend=-2) > 1][:1000]
    before = (starts[:, None] - np.arange(DELAYS)).clip(0)
    for x in u.T:
        moves = np.nan_to_num(np.abs(np.diff(x, prepend=x[0])))
        as_large = 1 - np.searchsorted(np.sort(moves), moves[before]) / len(moves)
        chance = gammaincc(len(starts), np.log(1 / as_large).sum(axis=0).max()) * DELAYS * u.shape[1]
        if chance < CHANCE / len(starts):
            return True
    return False


def _running_median(x: Array) -> Array:
    from scipy.ndimage import median_filter

    return np.asarray(median_filter(x, WINDOW, mode="mirror"))
