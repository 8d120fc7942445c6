"""Where a prediction leaves what its model knows: runs that diverge, and signals beyond their training range."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from modeshift.core.profile import Channel
from modeshift.data.recording import Array, Indices

RUNAWAY = 100
"""A run has diverged once it is this many training ranges away, more if its inputs or its start are far out too."""
MARGIN = 0.05
"""The share of its training range by which a signal may leave that range before it counts as extrapolation."""


def outside(channel: Channel, values: Array | float) -> Any:
    """Which values lie clearly beyond the training range."""
    margin = MARGIN * (channel.high - channel.low) + 1e-9 * abs(channel.mean)
    return (values < channel.low - margin) | (values > channel.high + margin)


def input_reach(inputs: Sequence[Channel], u: Array) -> float:
    """How many training ranges the inputs lie from their training means, but at least 1."""
    distances = zip(inputs, _distances(inputs, u), strict=True)
    return max([1.0, *(distance / (c.high - c.low) for c, distance in distances if c.high > c.low)])


def first_runaway(outputs: Sequence[Channel], run: Array, reach: float, measured: Array) -> int | None:
    """The row at which a run diverges, given its inputs' `reach` and the measurements that it was shown."""
    rows = []
    for channel, values, shown in zip(outputs, run.T, _distances(outputs, measured), strict=True):
        limit = RUNAWAY * max(reach * max(channel.high - channel.low, channel.scale), shown)
        if not channel.mean - limit <= values.min() <= values.max() <= channel.mean + limit:
            rows.append(int((np.abs(values - channel.mean) <= limit).argmin()))
    return min(rows, default=None)


def excursions(channels: Sequence[Channel], values: Array) -> Iterator[str]:
    """A message for each signal that leaves its training range."""
    for i, (channel, (low, high)) in enumerate(zip(channels, _extremes(values), strict=True)):
        if outside(channel, low) or outside(channel, high):
            beyond = outside(channel, values[:, i])
            yield (
                f"'{channel.name}' is outside its training range ({channel.low:.6g} to {channel.high:.6g}) in "
                f"{np.count_nonzero(beyond):,} of {len(values):,} rows, first at step {beyond.argmax()}."
            )


def jumps(inputs: Sequence[Channel], u: Array, breaks: Indices) -> Iterator[str]:
    """A message for each input that moves far faster than it did in training."""
    moves = u[1:] - u[:-1]
    moves[breaks - 1] = 0
    for i, (channel, (low, high)) in enumerate(zip(inputs, _extremes(moves), strict=True)):
        if channel.too_sudden(max(-low, high)):
            row = channel.too_sudden(moves[:, i]).argmax()
            yield (
                f"'{channel.name}' jumps by {moves[row, i]:.3g} at step {row + 1}, but in training it never moved by "
                f"more than {channel.largest_move:.3g} in one sample. Do not trust the samples just after such a jump."
            )


def _distances(channels: Sequence[Channel], values: Array) -> list[float]:
    """How far each signal goes from its training mean."""
    return [max(0.0, high - c.mean, c.mean - low) for c, (low, high) in zip(channels, _extremes(values), strict=True)]


def _extremes(values: Array) -> Iterator[tuple[float, float]]:
    """The least and the greatest value of each column, or NaN if it has none."""
    columns = np.ascontiguousarray(values.T)  # NumPy is slow to reduce down a few columns.
    lows, highs = np.fmin.reduce(columns, 1, initial=np.nan), np.fmax.reduce(columns, 1, initial=np.nan)
    return zip(lows.tolist(), highs.tolist(), strict=True)
