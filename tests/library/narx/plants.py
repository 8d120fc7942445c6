"""Simulated plants with known equations, and small helpers."""

import numpy as np

from modeshift.core.profile import Profile
from modeshift.data.recording import Recording
from modeshift.narx.folds import Fold
from tests.library.known import record, steps, white


def respond(equation, u, depth):
    """y[k] = equation(y, u, k), from rest."""
    y = np.zeros(len(u))
    for k in range(depth, len(u)):
        y[k] = equation(y, u, k)
    return y


def bilinear(rows, seed=0, noise=0.0):
    u = steps(rows, 2, seed)
    y = respond(lambda y, u, k: 0.5 * y[k - 1] + 0.8 * u[k - 2] - 0.3 * y[k - 1] * u[k - 1] + 0.2 * u[k - 2] ** 2, u, 2)
    return record(u, y + noise * white(rows, seed + 100))


def saturating(rows, seed=0, noise=0.0, delay=2):
    u = steps(rows, 3, seed)
    y = respond(lambda y, u, k: 0.8 * y[k - 1] + 0.4 * np.tanh(3 * u[k - delay]), u, delay)
    return record(u, y + noise * white(rows, seed + 100))


def coupled(rows, seed=0):
    """Two outputs that feed each other, away from zero."""
    u, a, b = steps(rows, 3, seed), np.zeros(rows), np.zeros(rows)
    for k in range(1, rows):
        a[k] = 0.6 * a[k - 1] - 0.3 * b[k - 1] + np.tanh(u[k])
        b[k] = 0.7 * b[k - 1] + 0.4 * a[k - 1]
    return Recording.from_arrays({"u": 5 + u, "a": 300 + a, "b": b / 100}).select(["u"], ["a", "b"])


def whole(data):
    return Fold.whole(data, Profile.of(data), 5, len(data))
