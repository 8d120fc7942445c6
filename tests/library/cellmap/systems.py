"""Simulated systems whose attractors are known."""

import numpy as np
from scipy.signal import lfilter

from modeshift.cellmap.grid import Grid
from modeshift.data.recording import Recording

A, B, D = np.array([[0.7, 0.2], [-0.1, 0.5]]), np.array([1.0, 0.5]), np.array([[0.5, 0.6], [-0.4, 0.3]])


def box(reach, *shape):
    return Grid(np.full(len(shape), -float(reach)), np.full(len(shape), float(reach)), shape)


def flow(force, x, v, time, dt):
    """ẍ = force(x, ẋ), by Runge-Kutta."""
    for _ in range(round(time / dt)):
        a1 = force(x, v)
        a2 = force(x + dt / 2 * v, v + dt / 2 * a1)
        a3 = force(x + dt / 2 * (v + dt / 2 * a1), v + dt / 2 * a2)
        a4 = force(x + dt * (v + dt / 2 * a2), v + dt * a3)
        x, v = x + dt * (v + dt / 6 * (a1 + a2 + a3)), v + dt / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
    return x, v


def duffing(points, time, dt=0.125):
    """ẍ + 0.25 ẋ - x + x³ = 0, which rests at x = ±1."""
    return np.column_stack(flow(lambda x, v: x - x * x * x - 0.25 * v, *points.T, time, dt))


def duffing_runs(seed=0):
    """200 runs of 25 steps of 0.25, read with noise 0.01."""
    rng = np.random.default_rng(seed)
    path = [rng.uniform(-2, 2, (200, 2))]
    for _ in range(25):
        path.append(duffing(path[-1], 0.25))
    x, v = (np.stack(path, axis=1).reshape(-1, 2) + rng.normal(0, 0.01, (200 * 26, 2))).T
    return Recording.from_arrays({"x": x, "v": v}, breaks=np.arange(1, 200) * 26).select([], ["x", "v"])


def armax_data(seed, rows=5000):
    rng = np.random.default_rng(seed)
    u, e, y = rng.standard_normal(rows), rng.normal(0, 0.3, (rows, 2)), np.zeros((rows, 2))
    for k in range(1, rows):
        y[k] = A @ y[k - 1] + B * u[k - 1] + e[k] + D @ e[k - 1]
    return Recording.from_arrays({"u": u, "a": y[:, 0], "b": y[:, 1]}).select(["u"], ["a", "b"])


def armax_errors(model):
    terms = model.equation
    fitted = [terms[name] for name in ("a[k-1]", "b[k-1]", "u[k-1]", "e(a)[k-1]", "e(b)[k-1]")]
    return np.column_stack(fitted) - np.column_stack([A, B, D])


def _steps(rng, rows, hold, size):
    return np.repeat(rng.permutation(np.linspace(-size, size, rows // hold + 1)), hold)[:rows]


def _record(u, y, rng, sensor):
    return Recording.from_arrays({"u": u, "y": y + rng.normal(0, sensor, len(y))}).select(["u"], ["y"])


def first_order(step, size, hold=20, process=0.0, sensor=0.0, delay=0, rows=4000):
    def make(seed):
        rng = np.random.default_rng(seed)
        u, y, noise = _steps(rng, rows, hold, size), np.zeros(rows), rng.normal(0, process, rows)
        for k in range(1 + delay, rows):
            y[k] = step(y[k - 1], u[k - 1 - delay]) + noise[k]
        return _record(u, y, rng, sensor)

    return make


def second_order(force, size, dt, hold=20, process=0.0, sensor=0.0, rows=4000):
    def make(seed):
        rng = np.random.default_rng(seed)
        u, y, x, v = _steps(rng, rows, hold, size), np.zeros(rows), 0.5, 0.0
        for k, push in enumerate((u + rng.normal(0, process, rows)).tolist()):
            y[k] = x
            x, v = flow(lambda x, v, push=push: force(x, v) + push, x, v, dt, dt)
        return _record(u, y, rng, sensor)

    return make


def linear(poles, hold=20, process=0.0, sensor=0.0, delay=0, rows=4000, reading=lambda y: y):
    """Of unit gain. The noises are shares of the output's deviation."""

    def make(seed):
        rng = np.random.default_rng(seed)
        u, own = _steps(rng, rows, hold, 1), np.poly(poles).real
        y, drift = lfilter([0] * (delay + 1) + [own.sum()], own, u), lfilter([1], own, rng.standard_normal(rows))
        y = reading(y + process * y.std() / drift.std() * drift)
        return _record(u, y, rng, sensor * y.std())

    return make


def _well(rate):
    return lambda y, u: y + rate * (y - y**3 + u)


def _duffing(x, v):
    return x - x**3 - 0.4 * v


SWING = 0.995 * np.exp([0.2j, -0.2j])
PLANTS = {
    "double well, process noise": (first_order(_well(0.3), 0.8, process=0.1), [-1, 1]),
    "double well, sensor noise": (first_order(_well(0.2), 1.0, sensor=0.15), [-1, 1]),
    "double well, slow": (first_order(_well(0.03), 1.2, hold=80, process=0.005, sensor=0.1), [-1, 1]),
    "double well, dead time": (first_order(_well(0.2), 1.0, process=0.02, sensor=0.03, delay=12), [-1, 1]),
    "double well, not polynomial": (
        first_order(lambda y, u: 0.7 * y + 0.3 * (np.tanh(2 * y) + u), 1.0, process=0.03, sensor=0.03),
        [-0.9575, 0.9575],
    ),
    "Duffing, process noise": (second_order(_duffing, 0.6, 0.2, process=0.3), [-1, 1]),
    "Duffing, sensor noise": (second_order(_duffing, 0.6, 0.1, hold=40, sensor=0.05), [-1, 1]),
    "van der Pol": (second_order(lambda x, v: (1 - x * x) * v - x, 0.5, 0.2, sensor=0.03), [0]),
    "linear, fast": (linear([0.5], sensor=0.05), [0]),
    "linear, no noise": (linear([0.9, 0.6]), [0]),
    "linear, slow": (linear([0.995], hold=100, sensor=0.1), [0]),
    "linear, slow and disturbed": (linear([0.99, 0.9], hold=100, process=0.3, sensor=0.05), [0]),
    "linear, lightly damped": (linear(SWING, sensor=0.1), [0]),
    "linear, dead time": (linear([0.95], delay=30, hold=40, sensor=0.05), [0]),
    "saturating sensor": (linear([0.9], hold=40, sensor=0.02, reading=lambda y: np.tanh(3 * y)), [0]),
    "clipped sensor": (linear([0.95], hold=60, sensor=0.02, reading=lambda y: y.clip(-0.4, 0.4)), [0]),
    "coarse sensor": (linear([0.98], hold=60, reading=lambda y: np.round(5 * y) / 5), [0]),
}
"""Name: (a function from a seed to a recording, the centres of its attractors at u = 0)."""
