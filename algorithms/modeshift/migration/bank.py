"""A bank of orthogonal linear filters, whose weighted sum can stand for any stable response.

Filter i is a low-pass with pole p[i], fed through the all-passes of the poles before it (the Takenaka-Malmquist
basis). A pole of 0 is a delay of one sample. Each has a gain of 1, so at rest every filter equals its signal.
The bank's state is its filters' outputs, of shape (pole, signal).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from modeshift.compiling import compiled
from modeshift.data.recording import Array

if TYPE_CHECKING:
    from modeshift.core.graph import Tensor


@compiled(fastmath={"reassoc"})
def _advance(poles: Array, states: Array, x: Array, weights: Array, sums: Array, trace: Array) -> None:
    count, signals = states.shape[1:]
    feed = (1 - poles[1:]) / (1 - poles[:-1])
    before = np.empty(signals)
    for member in range(len(states)):
        state = states[member]
        flat = state.reshape(-1)
        for k in range(x.shape[1]):
            for s in range(signals):
                before[s] = state[0, s]
                state[0, s] = poles[0] * before[s] + (1 - poles[0]) * x[member, k, s]
            for i in range(1, count):
                for s in range(signals):
                    passed = before[s] - poles[i - 1] * state[i - 1, s]
                    before[s] = state[i, s]
                    state[i, s] = poles[i] * before[s] + feed[i - 1] * passed
            for j in range(len(weights)):
                total = 0.0
                for i in range(len(flat)):
                    total += weights[j, i] * flat[i]
                sums[member, k, j] = total
            if len(trace):
                for i in range(len(flat)):
                    trace[k, i] = flat[i]


def at_rest(poles: Array, x: Array) -> Array:
    return np.tile(x, len(poles))


def step(poles: Array, states: Array, x: Array) -> Array:
    """A batch of flat states, each after its own row of `x`."""
    return _play(poles, states, x[:, None], np.empty((0, states.shape[1])), np.empty((0, 0)))[0]


def run(poles: Array, state: Array, x: Array, weights: Array) -> tuple[Array, Array]:
    """The last flat state, and `weights @ state` after each row of `x`."""
    states, sums = _play(poles, state[None], x[None], weights, np.empty((0, 0)))
    return states[0], sums[0]


def trace(poles: Array, state: Array, x: Array) -> Array:
    """The flat state after each row of `x`."""
    states = np.empty((len(x), len(state)))
    _play(poles, state[None], x[None], np.empty((0, len(state))), states)
    return states


def onnx_step(poles: Array, state: Tensor, x: Tensor) -> Tensor:
    unit = np.eye(len(poles) + 1)
    both = step(poles, unit[:, :-1], unit[:, -1:]).T
    return (both @ x.graph.concat(state, x).reshape(len(unit), -1)).reshape(-1)


def projection(poles: Array, times: Array) -> Array:
    """The matrix that takes a step response, known at rising whole `times` from 0, to the nearest weights."""
    steps = trace(poles, np.zeros(len(poles)), np.ones((int(times[-1]) + 1, 1)))[times.astype(int)]
    impulses = np.diff(steps, axis=0, prepend=0) / np.diff(times, prepend=-1)[:, None]
    return -np.diff(impulses, axis=0, append=0) * (1 + poles) / (1 - poles)


def _play(poles: Array, states: Array, x: Array, weights: Array, history: Array) -> tuple[Array, Array]:
    after = np.array(states, order="C").reshape(len(states), len(poles), x.shape[2])
    sums = np.empty((*x.shape[:2], len(weights)))
    _advance(poles, after, np.array(x, np.float64, order="C"), np.ascontiguousarray(weights), sums, history)
    return after.reshape(states.shape), sums


@compiled()
def carry(poles: Array, first: Array, drive: Array, measured: Array) -> Array:
    """q[0] = first, then q[k + 1] = measured[k], or where that is NaN, poles * q[k] + drive[k]."""
    q = np.empty((len(drive) + 1, len(first)))
    for j in range(len(first)):
        q[0, j] = first[j]
        for k in range(len(drive)):
            known = len(measured) > 0 and np.isfinite(measured[k, j])
            q[k + 1, j] = measured[k, j] if known else poles[j] * q[k, j] + drive[k, j]
    return q
