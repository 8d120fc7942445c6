"""A simulated wafer in rapid thermal chemical vapour deposition (RTCVD): three lamp banks, eleven sensors on a radius.

From Case 2 of the paper on 3D-OMSVR-SGD, with T in units of 300 K, for 0 <= r <= 1:

    ∂T/∂t = 0.0021 (∂²T/∂r² + ∂T/∂r / r) + σ (1 - T⁴) + ω (qa ua + qb ub + qc uc)

The paper gives neither the lamps' profiles q nor the size of its disturbances, so those are stand-ins.
"""

from typing import Literal

import numpy as np

from modeshift.data.recording import Array, Recording

INPUTS = ("lamp_A", "lamp_B", "lamp_C")
OUTPUTS = tuple(f"wafer_{number}" for number in range(1, 12))
POSITIONS = tuple(np.linspace(0, 1, len(OUTPUTS)).round(4).tolist())
NOMINAL = np.array([0.2028, 0.1008, 0.2245])
SAMPLE_TIME, OFFLINE, ONLINE, STEP_ROW = 0.5, 1000, 400, 1100
NODES, SUBSTEPS, SETTLING = 51, 50, 150

Disturbance = Literal["radiation", "heating", "drift", "none"]


def wafer(
    seed: int = 0, *, disturbance: Disturbance = "radiation", levels: Array | float = 1.0, noise: float = 0.2
) -> Recording:
    """Lamps are redrawn each sample within ±10% of their nominal powers times `levels`.

    σ ("radiation") or ω ("heating") steps down by a tenth, or σ falls as far over the online rows ("drift").
    """
    rng = np.random.default_rng([seed, 2])
    row = np.arange(OFFLINE + ONLINE)
    u = NOMINAL * np.reshape(levels, (-1, 1)) * rng.uniform(0.9, 1.1, (len(row), len(INPUTS)))
    fall = 1 - 0.1 * (((row - OFFLINE) / ONLINE).clip(0) if disturbance == "drift" else row >= STEP_ROW - 1)
    y = respond(u, fall if disturbance in ("radiation", "drift") else 1.0, fall if disturbance == "heating" else 1.0)
    columns = dict(zip(INPUTS + OUTPUTS, np.hstack([u, y + noise * rng.standard_normal(y.shape)]).T, strict=True))
    units = dict.fromkeys(OUTPUTS, "K")
    recording = Recording.from_arrays(columns, sample_time=SAMPLE_TIME, units=units, name="RTCVD wafer", simulated=True)
    return recording.select(INPUTS, OUTPUTS)


def respond(u: Array, radiation: Array | float = 1.0, heating: Array | float = 1.0) -> Array:
    """Kelvin at the sensors, from steady state. Row k of `u`, and of the factors on σ and ω, holds until k + 1."""
    r, dt, cells = np.linspace(0, 1, NODES), SAMPLE_TIME / SUBSTEPS, NODES - 1
    faces = (r[:-1] + r[1:]) / 2
    volumes = np.diff(np.r_[0, faces, 1] ** 2) / 2
    gradient = np.diff(np.eye(NODES), axis=0)
    conduction = -0.0021 * cells * (gradient.T * faces) @ gradient / volumes[:, None]
    implicit = np.linalg.inv(np.eye(NODES) - dt * conduction)
    edge = 0.0021 * (r == 1) / volumes  # Turns the slope at the edge into a source.
    lamps = 0.026 * np.array([14 * (1 - 0.3 * r**2), 1.5 + 10 * r**4, 11.85 * (1 + 0.06 * r**2)])

    schedule = zip(u, np.broadcast_to(radiation, len(u)), np.broadcast_to(heating, len(u)), strict=True)
    state, readings = np.full(NODES, 1000 / 300), []
    for held, sigma, omega in [(NOMINAL, 1.0, 1.0)] * SETTLING + list(schedule):
        readings.append(state[:: cells // (len(OUTPUTS) - 1)])
        loss = dt * (0.0012 * sigma + 0.0037 * edge)
        gain = loss + dt * (omega * held @ lamps + 4.022 * held[1] * edge)
        for _ in range(SUBSTEPS):
            squared = state * state
            state = implicit @ (state + gain - loss * squared * squared)
    return 300 * np.array(readings[SETTLING:])
