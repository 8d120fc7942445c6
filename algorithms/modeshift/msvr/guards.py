"""What the default field model must not learn from: spikes, sensors that shift, and gaps."""

import numpy as np

from modeshift.compiling import compiled
from modeshift.data.recording import Array
from modeshift.msvr.memory import (
    ABSURD,
    LEARNED,
    SPIKES,
    Memory,
    Past,
)

FADING = 0.999
"""Of the running maxima."""


@compiled(error_model="numpy")
def screen(memory: Memory, past: Past, u: Array, reading: Array) -> bool:
    """Blank the readings that must not be learned from, and say whether the row still teaches anything.

    A reading is suspect if it leaps ten times further than any recent move, or is far off while most others are near.
    Once is a spike, and is ignored. Twice running is a shift of that sensor, and goes into its offset.
    """
    n_u, n_y, seasoned = len(u), len(reading), memory.counts[LEARNED] >= 50
    for i in range(n_u):
        move, stride = abs(past.u[0, i] - past.u[1, i]), max(memory.stride[i], 0.5)
        if seasoned and move > 10 * stride:
            past.trusted[0], move = -1, 2 * stride
        if not abs(u[i]) < ABSURD:
            past.trusted[0] = min(past.trusted[0], 0)
        memory.stride[i] = max(FADING * memory.stride[i], move)
    near = usable = 0
    for j in range(n_y):
        near += (reading[j] - past.y[-1, 0, j]) ** 2 < 16 * memory.noise[-1, j]
        usable += not np.isnan(reading[j])
    lone = usable >= 3 and 0 < usable - near <= max(usable // 4, 1)
    for j in range(n_y):
        error, move = reading[j] - past.y[-1, 0, j], abs(reading[j] - past.y[-1, 1, j])
        far, stride = seasoned and error**2 > 100 * memory.noise[-1, j], memory.stride[n_u + j]
        before, past.missed[j] = past.missed[j], 0
        steps = 1 + max(before, 0)  # Since its last reading.
        if np.isnan(error):
            past.missed[j], bound = steps, 2 * memory.reach[j] + 3
            for m in range(len(past.y)):  # Left to itself, the estimate of a dead sensor could run away.
                past.y[m, 0, j] = min(max(past.y[m, 0, j], -bound), bound)
        elif min(move, abs(error)) > steps * (1.5 * stride if far and lone and steps == 1 else 10 * max(stride, 0.3)):
            if before < 0:
                memory.offset[j] += error
            if before:  # No sensor may stay suspect for ever.
                memory.stride[n_u + j] = max(2 * stride, 0.01)
            memory.counts[SPIKES] += before >= 0
            past.missed[j], reading[j], usable = -1, np.nan, usable - 1
        else:
            if before > 0:
                _rejoin(memory, past, j, reading[j], steps)
            memory.stride[n_u + j] = max(FADING * stride, move / steps)
            memory.reach[j] = max(FADING * memory.reach[j], abs(reading[j]))
    return usable > 0 and past.trusted[0] > 0


@compiled(error_model="numpy")
def _rejoin(memory: Memory, past: Past, j: int, reading: float, steps: float) -> None:
    """A sensor is back. Its error built up over all the `steps`, so only a share of it is this row's to learn from."""
    error = reading - past.y[-1, 0, j]
    worse = abs(error) > abs(reading - past.held[j])
    memory.doubt[j] = min(max(memory.doubt[j] + (0.1 if worse else -0.05), 0.0), 1.0)
    for m in range(len(past.y)):
        past.guesses[m, j] += error - error / steps
        for lag in range(past.y.shape[1]):
            past.y[m, lag, j] += error - error / steps
