"""Rows in order of time, each time once."""

from __future__ import annotations

from dataclasses import replace
from datetime import timedelta

import numpy as np

from modeshift.data.notes import counted
from modeshift.data.reading.clock import Clock
from modeshift.data.reading.table import Findings, Track
from modeshift.data.recording import Array, Indices
from modeshift.data.resample import since_midnight
from modeshift.errors import InputError

HOUR = 3600
_RESET_YEAR = 2001
"""A logger whose clock was never set starts every run in this year or an earlier one."""
_AUTUMN_MONTHS = (3, 4, 9, 10, 11)
"""In either hemisphere."""


def in_order(clock: Clock, tracks: list[Track], findings: Findings) -> tuple[Clock, list[Track], Indices]:
    """Also returns the rows at which the clock was started again."""
    restarts = np.empty(0, np.intp)
    direction = oldest_first(clock.time, findings)
    clock, tracks = replace(clock, time=clock.time[direction]), [track.take(direction) for track in tracks]
    if (np.diff(clock.time) > 0).all():
        return clock, tracks, restarts
    time = unfold_autumn(clock, np.zeros(len(clock.time), np.intp), findings)
    rows = np.flatnonzero(np.isfinite(time))
    time = time[rows]
    _check_half_days(time, clock)
    time = _spread_ties(time, rows, tracks, findings)

    order = np.argsort(time, kind="stable")
    tied = np.diff(time[order]) == 0
    copies = np.zeros(len(tied), bool)
    copies[tied] = _same(tracks, rows[order[:-1][tied]], rows[order[1:][tied]])
    backward = np.flatnonzero(np.diff(time) < 0) + 1
    if _are_runs(time, order[np.r_[True, ~copies]], backward):
        if clock.origin and clock.origin.year > _RESET_YEAR and tied.mean() > 0.4:
            raise InputError(
                "It goes through the same dates and times more than once, with other values. "
                "If these are tables of different signals, save them apart or side by side."
            )
        restarts, step = backward, np.median(np.diff(time))
        shifts = np.zeros(len(time))
        shifts[restarts] = time[restarts - 1] - time[restarts] + step
        time = time + np.cumsum(shifts)
        message = f"Time starts again {counted(len(restarts), 'time')}. Each run is a segment, placed after the last."
        findings.note("assumed", message)
    else:
        if len(backward):
            findings.note("assumed", "The rows were out of order, and are sorted by time.")
        if copies.any():
            findings.note("dropped", f"Left out {counted(int(copies.sum()), 'row')} that the file has twice.")
        if clashes := int((tied & ~copies).sum()):
            tracks = [_carried(track, rows[order], tied) for track in tracks]
            _report_clashes(clashes, len(time), findings)
        order = order[np.r_[~tied, True]]
        rows, time = rows[order], time[order]
    return replace(clock, time=time), [track.take(rows) for track in tracks], restarts


def oldest_first(time: Array, findings: Findings) -> slice:
    steps = np.diff(time)
    if (steps < 0).sum() > 3 * (steps > 0).sum():
        findings.note("assumed", "The newest row came first; the order is reversed.")
        return slice(None, None, -1)
    return slice(None)


def unfold_autumn(clock: Clock, groups: Indices, findings: Findings) -> Array:
    """Count on through the hour that local time repeats. Each of `groups` is a run of rows, oldest first.

    If the order of the rows doesn't tell the two passes apart, their times are NaN.
    """
    if clock.origin is None:
        return clock.time
    wall = clock.time + since_midnight(clock.origin)
    midnight = clock.origin - timedelta(seconds=since_midnight(clock.origin))
    time = clock.time.copy()
    night = np.flatnonzero(wall % (24 * HOUR) < 4 * HOUR)
    hours = wall[night] // HOUR
    for hour in np.unique(hours):
        start = midnight + timedelta(hours=hour)
        if start.weekday() != 6 or start.month not in _AUTUMN_MONTHS or not start.hour:
            continue
        inside = night[hours == hour]
        by_group = inside[np.argsort(groups[inside], kind="stable")]
        runs = np.split(by_group, np.flatnonzero(np.diff(groups[by_group])) + 1)
        second = np.concatenate([_second_pass(wall, run) for run in runs])
        if len(second) and len(shared := _second_pass(wall, inside)):
            second = shared  # A log in order of time also places the tags that were logged in one pass only.
        if len(second):
            time[second] += HOUR
            message = f"Clocks went back on {start:%Y-%m-%d}. Time is counted on, so later times read an hour ahead."
            findings.note("assumed", message)
        elif all(2 * len(np.unique(wall[run])) <= len(run) + 1 > 3 for run in runs) and _only_here(
            wall, groups, inside
        ):
            time[inside] = np.nan
            message = f"Left out the hour from {start:%Y-%m-%d %H:%M}: it comes twice, and its rows are mixed."
            findings.note("dropped", message)
        else:
            continue
        time[wall >= (hour + 1) * HOUR] += HOUR
    return time


def _second_pass(wall: Array, rows: Indices) -> Indices:
    steps = np.diff(wall[rows])
    if len(rows) == 2 and steps[0] == 0 and _is_hourly(wall):
        return rows[1:]
    back = np.flatnonzero(steps < 0)
    if len(back) == 1 and steps[back[0]] <= -HOUR / 2 and len(rows) > 2:
        return rows[back[0] + 1 :]
    return rows[:0]


def _is_hourly(wall: Array) -> bool:
    steps = np.diff(np.unique(wall))
    return bool(len(steps) and np.median(steps) == HOUR)


def _only_here(wall: Array, groups: Indices, inside: Indices) -> bool:
    """Whether times are repeated in these rows but seldom elsewhere."""
    others = np.delete(np.c_[wall, groups], inside, axis=0)
    return len(np.unique(others, axis=0)) > 0.9 * len(others)


def _check_half_days(time: Array, clock: Clock) -> None:
    hours = (time + since_midnight(clock.origin)) // HOUR % 24
    falls = (hours[:-1] == 12) & (hours[1:] == 1) & (np.abs(np.diff(time) + 11.5 * HOUR) <= HOUR / 2)
    if falls.any() and hours.min() >= 1 and hours.max() <= 12 and np.mean(np.diff(time) < 0) < 0.2:
        raise InputError("Its times go from 12 to 1 with no AM or PM. Export it with a 24-hour clock.")


def _same(tracks: list[Track], first: Indices, second: Indices) -> np.ndarray:
    same = np.ones(len(first), bool)
    for track in tracks:
        a, b = track.values[first], track.values[second]
        same &= (a == b) | ((a != a) & (b != b))
    return same


def _spread_ties(time: Array, rows: Indices, tracks: list[Track], findings: Findings) -> Array:
    """Space rows evenly where their stamps are coarser than the sampling, as when a spreadsheet drops the seconds."""
    steps = np.diff(time)
    starts = np.r_[0, np.flatnonzero(steps) + 1]
    sizes = np.diff(np.r_[starts, len(time)])
    if (steps < 0).any() or len(starts) < 2:
        return time
    whole = sizes[1:-1] if len(sizes) > 2 else sizes.max(keepdims=True)
    size, ties = np.median(whole), np.flatnonzero(steps == 0)
    is_steady = size >= 2 and np.mean(np.abs(whole - size) <= max(1, size / 10)) >= 0.9
    sparse = np.mean([track.sampled.mean() for track in tracks]) <= 0.6
    if not is_steady or sparse or _same(tracks, rows[ties], rows[ties + 1]).all():
        return time
    tick = np.median(np.diff(time[starts]))
    place = np.arange(len(time)) - np.repeat(starts, sizes)
    place[: sizes[0]] += max(0, int(size) - sizes[0])
    slots = np.where(np.abs(sizes - size) <= max(1, size / 10), sizes, np.maximum(sizes, size))
    slots[[0, -1]] = np.maximum(sizes[[0, -1]], int(size))
    findings.note("assumed", f"About {size:g} rows share each time, and are spread evenly over its {tick:g} s.")
    return time + tick * place / np.repeat(slots, sizes)


def _are_runs(time: Array, order: Indices, backward: Indices) -> bool:
    """Whether the file is several long runs over the same times, which sorting would shuffle together."""
    if not 0 < len(backward) <= len(time) / 4:
        return False
    switches = np.count_nonzero(np.diff(np.searchsorted(backward, order, side="right")))
    # Rows that merely sit in the wrong place fill holes, so that sorting them gives even steps.
    steps = np.diff(time[order])
    crowded = np.sum(steps <= 0.6 * np.quantile(steps, 0.75))
    return bool(switches > 4 * len(backward) and crowded > max(2 * len(backward), switches / 4))


def _carried(track: Track, rows: Indices, tied: np.ndarray) -> Track:
    """Among rows with one time, let the last have the latest cell that isn't empty."""
    latest = np.maximum.accumulate(np.where(track.sampled[rows] | np.r_[True, ~tied], np.arange(len(rows)), 0))
    source = np.arange(len(track.values))
    source[rows] = rows[latest]
    return track.take(source)


def _report_clashes(clashes: int, rows: int, findings: Findings) -> None:
    if clashes > max(3, rows / 2):
        raise InputError(
            f"{clashes:,} of its {rows:,} rows have the time of another row, with other values. "
            "If a column tells them apart, set `tag_column` in a recipe; "
            "if they are evenly sampled, set `time_columns` to [] and `sample_time`."
        )
    findings.note("dropped", f"{counted(clashes, 'row')} had the time of a later row, whose values are kept.")
