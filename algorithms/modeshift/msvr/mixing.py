"""The convex mix of the default field model's members, for each sensor."""

import numpy as np

from modeshift.compiling import compiled
from modeshift.data.recording import Array
from modeshift.msvr.memory import (
    Memory,
    Past,
)

UNSURE = 20.0
"""The leverage beyond which a member's prediction is not trusted."""
MIX_RATE = 0.03
"""Of the running averages behind the mix, which must turn sooner than a member's own."""


@compiled(error_model="numpy")
def blend(memory: Memory, past: Past, leverage: Array, learn: bool) -> None:
    """Age the lags, with the mixed prediction as the newest.

    A member that has never met such features would only be guessing, so it yields its share to the last value.
    """
    count, depth, n_y = past.y.shape
    for j in range(n_y):
        mixed = last = past.guesses[-1, j]
        for m in range(count - 1):
            share = 1.0 * (m == 0) if past.jumped[0] else memory.mix[j, m]
            mixed += share * (past.guesses[m, j] - last) / max(leverage[m] / UNSURE, 1.0) ** 2
        if learn and past.missed[j] > 0:
            mixed += memory.doubt[j] * (past.held[j] - mixed)
        for m in range(count):
            for lag in range(depth - 1, 0, -1):
                past.y[m, lag, j] = past.y[m, lag - 1, j]
            past.y[m, 0, j] = mixed
    past.jumped[0] = 0


@compiled(error_model="numpy")
def remix(memory: Memory, past: Past, reading: Array) -> None:
    """Move each sensor's mix towards the one with the least recent squared error, there and over the whole field."""
    products, mix, (count, n_y) = memory.products, memory.mix, past.guesses.shape
    pooled, error, surprise, share = np.zeros((count, count)), np.empty(count), 0.0, 0.0
    for j in range(n_y):
        share += mix[j, 0] / n_y
        if not np.isnan(reading[j]):
            best, worst, variance = np.inf, 0.0, memory.noise[-1, j] + 1e-12
            for m in range(count):
                error[m] = reading[j] - past.guesses[m, j]
                best, worst = min(best, error[m] ** 2), max(worst, error[m] ** 2)
            surprise += best / (variance + (0.02 * memory.stride[j - n_y]) ** 2) / n_y
            weight = 1 / (variance + 0.1 * best + 0.01 * worst)  # So that one bad moment is soon forgiven.
            for m in range(count):
                for n in range(count):
                    products[j, m, n] += MIX_RATE * (weight * error[m] * error[n] - products[j, m, n])
        for m in range(count):
            for n in range(count):
                pooled[m, n] += products[j, m, n] / n_y
    # Only the first member is built to follow a jump at once. It takes the lead, if it has been suiting this plant.
    past.jumped[0] = surprise > 30 and share > 0.2
    for j in range(n_y):
        for m in range(count):
            for n in range(m):  # The best trade of weight between two members has a closed form.
                slope = curve = 0.0
                for c in range(count):
                    difference = products[j, m, c] - products[j, n, c] + pooled[m, c] - pooled[n, c]
                    slope += mix[j, c] * difference
                    curve += difference * ((c == m) - (c == n))
                trade = min(max(-slope / (curve + 1e-12), -mix[j, m]), mix[j, n])
                mix[j, m] += trade
                mix[j, n] -= trade
