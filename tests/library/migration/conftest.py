import numpy as np
import pytest
from scipy.signal import lfilter

from modeshift.core.context import Context
from modeshift.core.model import Floats, Model
from modeshift.core.profile import Profile
from modeshift.data.recording import Recording
from modeshift.linear.arx import Arx


def first_order(rows, *, gain=2.0, offset=10.0, time_constant=10.0, dead_time=4, level=0.0, noise=0.02, seed=0):
    """y[k] = a y[k-1] + (1 - a) gain u[k-1-dead_time], plus an offset, stepped at random about `level`."""
    rng = np.random.default_rng(seed)
    u = np.repeat(rng.uniform(-1, 1, rows + 100), rng.integers(5, 20, rows + 100))[: rows + 100]
    a = np.exp(-1 / time_constant)
    y = offset + lfilter(np.r_[np.zeros(dead_time + 1), gain * (1 - a)], [1, -a], u) + rng.normal(0, noise, len(u))
    columns = {"u": level + u[100:], "y": y[100:]}
    return Recording.from_arrays(columns, sample_time=1.0, units={"y": "°C"}).select(["u"], ["y"])


class Outsider(Model):
    """A kind with only what every kind must have: x[k+1] = 0.8 x[k] + 0.2 tanh(gain u[k]), and y = x."""

    kind = "tests/migration-outsider"
    gain: Floats

    @property
    def history(self):
        return 1

    def rest(self, u, y):
        return np.r_[y, u]

    def step(self, state, u):
        y = 0.8 * state[:, :1] + 0.2 * np.tanh(self.gain * state[:, 1:])
        return np.hstack([y, u]), y

    def observe(self, state, y):
        return np.hstack([np.where(np.isfinite(y), y, state[:, :1]), state[:, 1:]])


def saturating(rows, *, gain=1.0, offset=0.0, pole=0.8, seed=0):
    data = first_order(rows, seed=seed)
    y = offset + gain * lfilter([0, 1 - pole], [1, -pole], np.tanh(2 * data["u"]))
    y += np.random.default_rng(seed).normal(0, 0.005, rows)
    return Recording.from_arrays({"u": data["u"], "y": y}).select(["u"], ["y"])


@pytest.fixture(scope="session")
def plant():
    return first_order


@pytest.fixture(scope="session")
def bent_plant():
    return saturating


@pytest.fixture(scope="session")
def base():
    return Arx(lags={"y": [1], "u": [5]}).build(first_order(1500), Context())


@pytest.fixture(scope="session")
def outsider_model():
    return Outsider(profile=Profile.of(saturating(600)), gain=[2.0])


@pytest.fixture(scope="session")
def rmse():
    def error(model, data, horizon="free"):
        run = model.predict(data, horizon, 20)
        return np.sqrt(np.nanmean((run.y - run.data.y)[run.predicted] ** 2))

    return error
