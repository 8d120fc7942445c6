"""A simulated fixed-bed reactor: an endothermic reaction in a jacketed bed, with seven sensors along it.

From Case 1 of the paper on 3D-OMSVR-SGD, in dimensionless temperatures, for 0 <= z <= 1:

    0.01 ∂Tg/∂t = -∂Tg/∂z + 0.5 (Ts - Tg) - 0.5 (Tg - u)
         ∂Ts/∂t = ∂²Ts/∂z² - 0.003 exp(γ Ts / (1 + Ts)) - (Ts - Tg) - 15.62 (Ts - b(z) u)

The paper leaves out how the jacket acts. As a stand-in, b = 1 - cos πz and each input heats a third of the bed.
"""

import numpy as np

from modeshift.data.recording import Array, Recording

INPUTS = ("jacket_1", "jacket_2", "jacket_3")
OUTPUTS = tuple(f"bed_{number}" for number in range(1, 8))
POSITIONS = tuple(np.linspace(0, 1, len(OUTPUTS)).round(4).tolist())
NOMINAL = np.array([0.7114, 0.6858, 0.6838])
SAMPLE_TIME, OFFLINE, ONLINE, STEP_ROW = 0.2, 200, 250, 250
NODES, SUBSTEPS, SETTLING = 61, 100, 10


def reactor(seed: int = 0, *, step: bool = True, swing: float = 0.1, noise: float = 0.02) -> Recording:
    """Inputs are redrawn each sample within ±`swing`. With `step`, γ falls to a tenth, and the bed warms."""
    rng = np.random.default_rng([seed, 1])
    rows = OFFLINE + ONLINE
    u = NOMINAL * (1 + swing * rng.uniform(-1, 1, (rows, len(INPUTS))))
    activation = 21.14 * np.where(step & (np.arange(rows) >= STEP_ROW - 1), 0.1, 1.0)
    y = respond(u, activation) + rng.uniform(-noise, noise, (rows, len(OUTPUTS)))
    columns = dict(zip(INPUTS + OUTPUTS, np.hstack([u, y]).T, strict=True))
    recording = Recording.from_arrays(columns, sample_time=SAMPLE_TIME, name="Fixed-bed reactor", simulated=True)
    return recording.select(INPUTS, OUTPUTS)


def respond(u: Array, activation: Array) -> Array:
    """Ts at the sensors, from steady state. Row k of `u` and of γ holds from sample k to sample k + 1."""
    z, dt, cells = np.linspace(0, 1, NODES), SAMPLE_TIME / SUBSTEPS, NODES - 1
    same, before, after = (np.eye(NODES, k=k) for k in (0, -1, 1))
    diffusion = (before - 2 * same + after) * cells**2
    diffusion[0, 1] = diffusion[-1, -2] = 2 * cells**2
    gas = 100 * np.hstack([0.5 * same, (before - same) * cells - same])
    gas[0] = 0  # The gas enters cold.
    solid = np.hstack([diffusion - 16.62 * same, same])
    implicit = np.linalg.inv(np.eye(2 * NODES) - dt * np.vstack([solid, gas]))
    heating = dt * np.r_[15.62 * (1 - np.cos(np.pi * z)), 50 * (z > 0)]
    zones = np.tile(np.minimum(3 * z, 2).astype(int), 2)

    state, readings = np.full(2 * NODES, 0.4) * np.r_[z >= 0, z > 0], []
    for held, gamma in [(NOMINAL, activation[0])] * SETTLING + list(zip(u, activation, strict=True)):
        readings.append(state[: NODES : cells // (len(OUTPUTS) - 1)])
        heat = heating * held[zones]
        for _ in range(SUBSTEPS):
            bed, forced = state[:NODES], state + heat
            forced[:NODES] -= 0.003 * dt * np.exp(gamma * bed / (1 + bed))
            state = implicit @ forced
    return np.array(readings[SETTLING:])
