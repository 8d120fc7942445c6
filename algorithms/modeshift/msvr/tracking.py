"""The compiled loop of the default field model. Everything here is in standardised units.

Each member predicts y[k] = ỹ[k-1] + Wᵀf, where ỹ is its own filtered copy of the readings and f holds 1, lags of ỹ,
the inputs now and before, and perhaps rule strengths. A Kalman filter, with one covariance for all sensors, tracks W.
The output is a convex mix of the members and the last value, which counts as a last member that learns nothing.
"""

import numpy as np

from modeshift.compiling import compiled
from modeshift.data.recording import Array
from modeshift.msvr.guards import screen
from modeshift.msvr.kalman import cover, update, weigh
from modeshift.msvr.memory import (
    ABSURD,
    GAIN,
    INPUT_LAGS,
    LAGS,
    LEARNED,
    RULE_COUNT,
    RULES,
    SKIPPED,
    Memory,
    Past,
    Work,
)
from modeshift.msvr.mixing import blend, remix
from modeshift.msvr.rules import fire

MAX_LAGS = 32
WIDTH = 2.0
"""Of the rules."""

Depths = tuple[int, int]
"""How many rows of readings, and of inputs, a state holds."""


@compiled(error_model="numpy")
def view(state: Array, members: int, depths: Depths, n_u: int, n_y: int) -> Past:
    depth, input_depth = depths
    a = members * depth * n_y
    b = a + input_depth * n_u
    c = b + members * n_y
    y, u = state[:a].reshape((members, depth, n_y)), state[a:b].reshape((input_depth, n_u))
    guesses = state[b:c].reshape((members, n_y))
    return Past(y, u, guesses, state[c : c + n_y], state[c + n_y : -2], state[-2:-1], state[-1:])


@compiled(error_model="numpy")
def follow(
    members: Array, memory: Memory, depths: Depths, states: Array, u: Array, y: Array, learn: bool, trace: Array
) -> Array:
    """Advance each state, in place, through its rows of `u` and `y` (batch, row, signal), and return the predictions.

    With no rows in `u`, only take in one row of `y`. If `trace` has rows, it receives the state after each.
    """
    n_u, n_y, count = u.shape[2], y.shape[2], len(members)
    predicted = np.empty((len(states), u.shape[1], n_y))
    work = Work(
        np.zeros((count, memory.covariance.shape[1])),
        np.empty((count, memory.covariance.shape[1])),
        np.ones(count),
        np.empty(n_u + n_y),
        np.empty(n_y),
    )
    reading = np.empty(n_y)
    fresh = 0 if u.shape[1] else 1  # What `trusted` is at a state's first row, whose guesses rest on nothing.
    for b in range(len(states)):
        past = view(states[b], count + 1, depths, n_u, n_y)
        for k in range(y.shape[1]):
            if u.shape[1]:
                _guess(members, memory, past, work, u[b, k], learn)
                blend(memory, past, work.leverage, learn)
                for j in range(n_y):
                    predicted[b, k, j] = past.y[0, 0, j] + memory.offset[j]
            for j in range(n_y):
                reading[j] = y[b, k, j] - memory.offset[j] if abs(y[b, k, j]) < ABSURD else np.nan
            if learn:
                _learn(members, memory, past, work, u[b, k], reading)
            for j in range(n_y):
                if not np.isnan(reading[j]):
                    past.y[count, 0, j] = past.held[j] = reading[j]
                    for m in range(count):
                        damping = (1 - members[m, GAIN]) / work.leverage[m] if past.trusted[0] > fresh else 0.0
                        leash = 3 * np.sqrt(memory.noise[m, j])  # Whatever a member thinks, it stays near the reading.
                        pull = damping * (past.guesses[m, j] - reading[j])
                        past.y[m, 0, j] = reading[j] + min(max(pull, -leash), leash)
            if u.shape[1]:
                past.trusted[0] = min(past.trusted[0] + 1, MAX_LAGS)
            for i in range(trace.shape[1] if len(trace) else 0):
                trace[k, i] = states[b, i]
    return predicted


@compiled(error_model="numpy")
def linear_size(member: Array, n_u: int, n_y: int) -> int:
    return 1 + int(member[LAGS]) * n_y + (1 + int(member[INPUT_LAGS])) * n_u


@compiled(error_model="numpy")
def _guess(members: Array, memory: Memory, past: Past, work: Work, u: Array, learn: bool) -> None:
    """Take in the inputs, and fill each member's features and guess."""
    count, n_u, n_y, point = len(members), len(u), len(past.missed), work.point
    for i in range(n_u):
        for lag in range(len(past.u) - 1, 0, -1):
            past.u[lag, i] = past.u[lag - 1, i]
        if abs(u[i]) < ABSURD:
            past.u[0, i] = u[i]
    for m in range(count + 1):
        for j in range(n_y):
            past.guesses[m, j] = past.y[m, 0, j]
    for m in range(count):
        f, guess, size = work.features[m], past.guesses[m], 1
        f[0] = 1.0
        for lag in range(int(members[m, LAGS])):
            for j in range(n_y):
                f[size], size = past.y[m, lag, j], size + 1
        for lag in range(int(members[m, INPUT_LAGS]) + 1):
            for i in range(n_u):
                f[size], size = past.u[lag, i], size + 1
        if members[m, RULES]:
            for i in range(n_u + n_y):
                point[i] = past.u[1, i] if i < n_u else past.y[m, 0, i - n_u]
            fire(memory.centres[: memory.counts[RULE_COUNT]], point, n_u, WIDTH, WIDTH, f[size:])
            size += memory.counts[RULE_COUNT]
        weights = memory.coefficients[m]
        for i in range(size):
            for j in range(n_y):
                guess[j] += f[i] * weights[i, j]
        if learn:
            weigh(memory, work, m, size)


@compiled(error_model="numpy")
def _learn(members: Array, memory: Memory, past: Past, work: Work, u: Array, reading: Array) -> None:
    usable = screen(memory, past, u, reading)
    for m in range(len(members)):
        if usable and past.trusted[0] >= max(members[m, LAGS], members[m, INPUT_LAGS]):
            for j in range(len(reading)):
                work.error[j] = reading[j] - past.guesses[m, j]
            linear = linear_size(members[m], len(u), len(reading))
            if members[m, RULES] and cover(memory, m, linear, work.features[m], work.point, work.gains[m]):
                weigh(memory, work, m, linear + memory.counts[RULE_COUNT])
            update(members[m], memory, work, m, linear)
        else:
            work.leverage[m] = np.inf
    if usable:
        remix(memory, past, reading)
    memory.counts[LEARNED if usable else SKIPPED] += 1
