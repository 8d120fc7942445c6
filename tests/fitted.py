"""Plant P, y[k] = 0.5 y[k-1] + 0.25 u[k-1], as data, modes and model versions for the server's tests."""

from functools import cache

import numpy as np
from scipy.signal import lfilter

from modeshift.core.context import Context
from modeshift.data.recording import Recording
from modeshift.linear.arx import Arx
from modeshift_server.datasets.uploads import store_recording
from modeshift_server.modes.drafts import from_stretches
from modeshift_server.modes.services import create_modes
from modeshift_server.registry.publishing import register


def plant(rows=300, seed=0, gain=0.25, noise=0.0):
    rng = np.random.default_rng(seed)
    u = rng.uniform(-1, 2, rows)
    y = lfilter([0, gain], [1, -0.5], u) + noise * rng.standard_normal(rows)
    return Recording.from_arrays({"u": u, "y": y}, sample_time=60, units={"u": "kg/h", "y": "m"}).select(["u"], ["y"])


@cache
def plant_model(gain=0.25):
    return Arx(lags={"y": [1], "u": [1]}).build(plant(gain=gain), Context())


def add_data(by, name="Secret campaign", **how):
    """A dataset version in the user's team."""
    return store_recording(plant(**how), team=by.teams().get(), by=by, name=name)


def add_mode(by, name, data=None, stretches=None):
    draft = from_stretches(data or add_data(by), name, stretches)
    return create_modes([draft], team=by.teams().get(), by=by)[0]


def add_version(by, name="reactor", gain=0.25, **details):
    return register(plant_model(gain), team=by.teams().get(), by=by, name=name, **details)
