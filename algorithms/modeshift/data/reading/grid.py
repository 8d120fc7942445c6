"""From tracks at the file's own times to a recording on an even grid."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from modeshift.data import limits
from modeshift.data.notes import counted
from modeshift.data.reading.clock import Clock
from modeshift.data.reading.table import Findings, Track, each_column
from modeshift.data.recording import SAMPLE_TIME_TOLERANCE, Array, Indices, Recording, Signal, quoted
from modeshift.data.resample import next_tick, since_midnight

JITTER = 0.3
"""A step within this share of the usual one is regular."""
GAP = 1.5
"""A step this many times the usual one has skipped a sample."""
ON_CHANGE_AGE = 10
"""A value logged on change is held for this many of its signal's longer intervals."""
_FEW = 8
"""So few samples say nothing about how often a signal is logged."""
_ROUND_STEPS = np.array(
    [base * 10.0**power for power in range(-9, 1) for base in (1, 2, 5)]
    + [10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 21_600, 43_200, 86_400]
)


@dataclass(frozen=True, eq=False)
class _Samples:
    """A track at its own times."""

    track: Track
    times: Array
    values: np.ndarray
    age_limit: float

    def held(self, at: Array) -> Track:
        slack = 1e-6 * (np.diff(at[:2]).sum() or 1e-3)
        latest = np.searchsorted(self.times, at + slack, side="right") - 1
        fresh = (latest >= 0) & (at - self.times[latest] <= self.age_limit + slack)
        values = self.values[latest]
        values[~fresh] = None if self.track.is_label else np.nan
        return Track(self.track.name, self.track.unit, values, fresh)


def on_grid(clock: Clock, tracks: list[Track], restarts: Indices, findings: Findings) -> Recording:
    """Regular rows stay as they are. Otherwise each value is held until the next, or until it is too old."""
    is_log = any(track.rows is not None for track in tracks)
    if not is_log and not len(restarts):
        clock, tracks = _without_events(clock, tracks, findings)
    grid, time = findings.recipe.grid, clock.time
    rows = _scans(time, tracks) if is_log else time
    step = regular_step(rows)
    if len(time) > 1 and (step is None or (grid and grid < step * (1 - SAMPLE_TIME_TOLERANCE))):
        return _held(clock, tracks, restarts, findings)
    if is_log or findings.recipe.age_limit:
        limits.check_shape(len(rows), len(tracks))
        samples = _samples(tracks, time, step, findings)
        tracks = [own.held(rows) for own in samples]
        if slower := [own for own in samples if step and own.age_limit > step]:
            names = quoted((own.track.name for own in slower), 6)
            findings.note("assumed", f"Between their samples, {names} hold their values, {_for_how_long(slower)}.")
    ratios = np.diff(rows) / (step or 1)
    breaks = np.union1d(restarts, np.flatnonzero((ratios > GAP) | (ratios < 2 - GAP)) + 1)
    return _recording(replace(clock, time=rows), tracks, step, breaks)


def regular_step(time: Array) -> float | None:
    """The sample time, if the steps are even but for jitter and gaps."""
    steps = np.diff(time)
    if not len(steps):
        return None
    if steps.min() == steps.max():
        return float(f"{steps[0]:.9g}")
    median = np.quantile(steps, 0.5, method="lower" if len(steps) < 10 else "linear")
    errors = np.abs(steps / median - 1)
    near = errors <= JITTER
    if near.mean() < 0.6 - 0.1 * (len(steps) < 3) or near.sum() < 0.8 * (steps < 1.9 * median).sum():
        return None
    # With heavy jitter or coarsely rounded times, the mean is the better estimate: successive errors cancel.
    # With heavy jitter or coarsely rounded times, the mean is the better estimate: successive errors cancel.
    mean = steps[errors < GAP - 1].mean()
    shaky = abs(mean / median - 1) > 0.01 or np.mean(errors > SAMPLE_TIME_TOLERANCE) > 0.5
    return float(f"{mean if shaky and len(steps) >= 20 else median:.9g}")


def _without_events(clock: Clock, tracks: list[Track], findings: Findings) -> tuple[Clock, list[Track]]:
    """Between its regular rows, a logger may write rows with no number, such as "Host connected"."""
    measured = np.logical_or.reduce([track.sampled for track in tracks if not track.is_label])
    if not 0.8 <= measured.mean() < 1 or (step := regular_step(beats := clock.time[measured])) is None:
        return clock, tracks
    after = np.searchsorted(beats, clock.time)
    around = np.r_[-np.inf, beats, np.inf]
    kept = measured | (np.minimum(clock.time - around[after], around[after + 1] - clock.time) > (1 - JITTER) * step)
    if kept.all():
        return clock, tracks
    findings.note("dropped", f"Left out {counted(int((~kept).sum()), 'row')} with no number, between two samples.")

    def thinned(track: Track) -> Track:
        if not (track.is_label and track.sampled[~kept].any()):
            return track.take(np.flatnonzero(kept))
        return _samples([track], clock.time, None, findings)[0].held(clock.time[kept])

    return replace(clock, time=clock.time[kept]), list(map(thinned, tracks))


def _recording(clock: Clock, tracks: list[Track], step: float | None, breaks: Indices) -> Recording:
    signals = [track for track in tracks if not track.is_label]
    values = np.empty((len(clock.time), len(signals)), order="F")
    each_column(np.copyto, list(values.T), [track.values for track in signals])
    start = float(clock.time[0]) if clock.origin else 0.0
    return Recording(
        tuple(Signal(track.name, track.unit) for track in signals),
        values,
        clock.time - start,
        None if clock.in_steps else step,
        clock.origin and clock.origin + timedelta(seconds=start),
        breaks.astype(np.intp),
        {track.name: track.values for track in tracks if track.is_label},
    )


def _natural_step(times: list[Array]) -> float:
    """The usual interval of the busiest signal: exact if it is regular, or else a round number."""
    busiest = max(times, key=len)
    if len(busiest) < 2:
        busiest = np.unique(np.concatenate(times))
    median = np.median(np.diff(busiest))
    nearest = float(_ROUND_STEPS[np.argmin(np.abs(np.log(_ROUND_STEPS / median)))])
    step = regular_step(busiest)
    return step if step and abs(step / nearest - 1) > SAMPLE_TIME_TOLERANCE else nearest


def _scans(time: Array, tracks: list[Track]) -> Array:
    """The times of a logger's rounds of its busier tags, each at its end; none if it doesn't work in rounds."""
    if len(time) < 2:
        return time
    times = [time[track.rows] for track in tracks]
    step, most = _natural_step(times), max(map(len, times))
    polled = np.unique(np.concatenate([own for own in times if 2 * len(own) >= most]))
    last = np.r_[np.flatnonzero(np.diff(polled) > step / 2), len(polled) - 1]
    ends, starts = polled[last], polled[np.r_[0, last[:-1] + 1]]
    waits = np.r_[ends, np.inf][np.searchsorted(ends, time)] - time
    return ends if (ends - starts).max() < step / 2 and np.mean(waits > GAP * step) <= 0.05 else time[:0]


def _samples(tracks: list[Track], time: Array, row_step: float | None, findings: Findings) -> list[_Samples]:
    stated = findings.recipe.age_limit
    picks = [slice(None) if track.rows is not None else _sampled_rows(track, bool(stated)) for track in tracks]
    times = [time[pick if track.rows is None else track.rows] for track, pick in zip(tracks, picks, strict=True)]
    most = max(map(len, times))
    return [
        _Samples(track, own, track.values[pick], stated or _age_limit(own, most, row_step))
        for track, own, pick in zip(tracks, times, picks, strict=True)
    ]


def _sampled_rows(track: Track, always_hold: bool) -> Indices | slice:
    """In a sparse column, an empty cell means no change. In one that is filled as far as it goes, it is missing."""
    filled = np.flatnonzero(track.sampled)
    if len(filled) and (always_hold or track.is_label or len(filled) <= 0.8 * (filled[-1] + 1 - filled[0])):
        return filled
    return slice(None)


def _age_limit(times: Array, most: int, row_step: float | None) -> float:
    """`most` is the busiest signal's number of samples."""
    if len(times) == 1 or len(times) <= min(_FEW, most / 4):
        return np.inf  # A set value, which lasts as long as the log does.
    step = regular_step(times)
    if step and row_step and step < GAP * row_step:
        return row_step / 2  # It is sampled for every row, so a row without it has a missing cell.
    if step and len(times) > _FEW:
        return GAP * step
    return ON_CHANGE_AGE * float(np.quantile(np.diff(times), 0.75, method="lower"))


def _for_how_long(samples: list[_Samples]) -> str:
    low, high = (extreme(own.age_limit for own in samples) for extreme in (min, max))
    if low == high:
        return "until the next" if low == np.inf else f"for at most {low:g} s"
    return f"for at most {low:g} s, or longer where samples are rarer"


def _held(clock: Clock, tracks: list[Track], restarts: Indices, findings: Findings) -> Recording:
    samples = _samples(tracks, clock.time, None, findings)
    step = _natural_step([own.times for own in samples])
    if grid := findings.recipe.grid:
        step = grid / max(1, math.ceil(grid / step - SAMPLE_TIME_TOLERANCE))
    longest = max((own.age_limit for own in samples if own.age_limit < np.inf), default=np.ptp(clock.time))

    # Grid points are made only where some value is fresh, so a long silence costs nothing.
    offset = since_midnight(clock.origin)
    time = clock.time + offset
    silences = np.flatnonzero(np.diff(time) > longest + step)
    first = next_tick(time[np.r_[0, silences + 1]], step)
    last = np.r_[np.floor((time[silences] + longest) / step), next_tick(time[-1:], step)]
    counts = np.maximum(last - first + 1, 1)
    limits.check_shape(int(counts.sum()), len(tracks))
    ticks = np.unique(np.concatenate([start + np.arange(count) for start, count in zip(first, counts, strict=True)]))
    at = ticks * step - offset

    held = [own.held(at) for own in samples]
    breaks = np.union1d(np.flatnonzero(np.diff(ticks) > 1) + 1, np.searchsorted(at, clock.time[restarts]))
    recording = _recording(replace(clock, time=at), held, step, breaks)
    findings.note("assumed", f"Values are put on a grid of {step:g} s by holding each, {_for_how_long(samples)}.")
    findings.settle(grid=step)
    fresh = np.any([track.sampled for track in held], axis=0)
    return recording if fresh.all() else recording.take(fresh)
