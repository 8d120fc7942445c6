"""A simulated plant with two stable states: x ← x + 0.3 (x - x³) + u + noise.

At u = 0 it rests at x = -1 or x = 1, and x = 0 parts their basins. Past |u| = 0.115, only one state is left.
"""

import numpy as np

from modeshift.data.recording import Recording

INPUTS, OUTPUTS = ("heating",), ("temperature",)
MIDDLE, HALF_GAP = 350.0, 30.0
"""The temperature is MIDDLE + HALF_GAP x, and the heating is 50 + 100 u."""
SAMPLE_TIME, HOLD = 10.0, 50


def double_well(
    rows: int = 3000, seed: int = 0, *, process_noise: float = 0.03, sensor_noise: float = 0.02
) -> Recording:
    """Stepped at random, evenly about 50%. The noises are deviations of x."""
    rng = np.random.default_rng(seed)
    u = np.repeat(rng.permutation(np.linspace(-0.3, 0.3, -(-rows // HOLD))), HOLD)[:rows]
    pushes, x = u + rng.normal(0, process_noise, rows), np.full(rows, -1.0)
    for k in range(1, rows):
        x[k] = x[k - 1] + 0.3 * (x[k - 1] - x[k - 1] ** 3) + pushes[k - 1]
    columns = {"heating": 50 + 100 * u, "temperature": MIDDLE + HALF_GAP * (x + rng.normal(0, sensor_noise, rows))}
    units = {"heating": "%", "temperature": "K"}
    recording = Recording.from_arrays(columns, sample_time=SAMPLE_TIME, units=units, name="Double well", simulated=True)
    return recording.select(INPUTS, OUTPUTS)
