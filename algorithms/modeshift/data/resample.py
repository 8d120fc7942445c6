"""A recording on a coarser grid."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from modeshift.data.recording import SAMPLE_TIME_TOLERANCE, Array, Recording
from modeshift.errors import InputError


def resample(recording: Recording, step: float) -> Recording:
    """Average onto a grid of `step` seconds (or steps, if the recording has no sample time).

    The row at time t is the mean over (t - step, t], so no value comes from the future. A mean never reaches
    across a break, and is missing unless at least half of its span was measured. Labels take their latest value.
    """
    current = recording.sample_time or 1.0
    if not current * (1 - SAMPLE_TIME_TOLERANCE) <= step < np.inf:
        raise InputError(f"A grid of {step:g} is not coarser than the data, whose sample time is {current:g}.")
    if step <= current * (1 + SAMPLE_TIME_TOLERANCE) or not len(recording):
        return recording
    offset = since_midnight(recording.origin)
    ticks = next_tick(recording.time + offset, step)
    starts = np.unique(np.r_[0, recording.breaks, np.flatnonzero(np.diff(ticks)) + 1]).astype(np.intp)
    stops = np.r_[starts[1:], len(recording)]
    enough = np.floor(step / current + SAMPLE_TIME_TOLERANCE) / 2

    values = np.full((len(starts), len(recording.signals)), np.nan, order="F")
    for column, means in zip(recording.values.T, values.T, strict=True):
        valid = np.isfinite(column)
        counts = np.add.reduceat(valid, starts, dtype=np.intp)
        np.divide(np.add.reduceat(np.where(valid, column, 0), starts), counts, out=means, where=counts >= enough)

    jumps = np.isin(starts[1:], recording.breaks) | (np.diff(ticks[starts]) != 1)
    coarse = replace(
        recording,
        values=values,
        time=ticks[starts] * step - offset,
        sample_time=step if recording.sample_time else None,
        breaks=np.flatnonzero(jumps) + 1,
        labels={name: column[stops - 1] for name, column in recording.labels.items()},
    )
    return coarse.take(stops - starts >= enough)


def next_tick(time: Array, step: float) -> Array:
    """The number of the first grid point at or after each time, allowing for rounding error."""
    return np.ceil(time / step - 1e-6)


def since_midnight(origin: datetime | None) -> float:
    """Grids are counted from midnight, so that they fall on round times."""
    return (origin - origin.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds() if origin else 0.0
