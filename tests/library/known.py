"""Plants whose answers are known without Modeshift, and a kind of model with only the required methods."""

import numpy as np
from scipy.signal import lfilter

from modeshift.core.model import Floats, Model
from modeshift.core.profile import Profile
from modeshift.data.recording import Recording
from modeshift.linear.model import ArxModel

STEP_OF_P = [0, 0.25, 0.375, 0.4375, 0.46875]


def plant_p(u, start=0.0):
    """y[k] = 0.5 y[k-1] + 0.25 u[k-1]"""
    return lfilter([0, 0.25], [1, -0.5], u) + start * 0.5 ** np.arange(len(u))


def record(u, y, **details):
    return Recording.from_arrays({"u": u, "y": y}, **details).select(["u"], ["y"])


def codes(outcome):
    return [warning.code for warning in outcome.warnings]


def white(rows, seed=0):
    return np.random.default_rng(seed).standard_normal(rows)


def steps(rows, hold, seed=0):
    return np.repeat(np.random.default_rng(seed).uniform(-1, 1, rows), hold)[:rows]


def profile_of_p(**details):
    return Profile.of(record(white(200), plant_p(white(200)), **details))


def first_order(pole=0.5, gain=0.25, **details):
    """By default, plant P."""
    return ArxModel(
        profile=profile_of_p(**details), columns=[1, 0], lags=[1, 1], coefficients=[[pole, gain]], constants=[0.0]
    )


class Minimal(Model):
    """Plant P, as an outside plugin would write it. The state is (last y, last u)."""

    kind = "tests/minimal"

    theta: Floats

    @property
    def history(self):
        return 1

    def rest(self, u, y):
        return np.r_[y, u]

    def step(self, state, u):
        y = state @ self.theta[:, None]
        return np.hstack([y, u]), y

    def observe(self, state, y):
        return np.hstack([np.where(np.isnan(y), state[:, :1], y), state[:, 1:]])


def minimal():
    return Minimal(profile=profile_of_p(), theta=[0.5, 0.25])
