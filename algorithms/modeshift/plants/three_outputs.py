"""A simulated nonlinear plant with one input and three outputs: Case 2 of the paper on C-GCM.

With g_i = (1 + d_i) u[k] / (1 + u[k]²):

    x1[k+1] = g_1 + u[k]² + 0.9 u[k-1] + d
    x2[k+1] = g_2 + u[k]² + 0.3 x2[k] + 0.1 x2[k-1] + d
    x3[k+1] = g_3 + 0.9 u[k]² + 0.5 u[k-1] + 0.5 x3[k] + d

Each d_i has deviation 0.1, and d has 0.01. The paper gives only the input's range; here it is white and uniform.
"""

import numpy as np
from scipy.signal import lfilter

from modeshift.data.recording import Recording

INPUTS, OUTPUTS = ("u",), ("x1", "x2", "x3")


def three_outputs(rows: int = 2000, seed: int = 0) -> Recording:
    rng = np.random.default_rng(seed)
    u = rng.uniform(-2, 2, rows)
    before = np.r_[0, u[:-1]]
    shared = rng.normal(1, 0.1, (3, rows)) * u / (1 + u**2) + rng.normal(0, 0.01, rows)
    drives = shared + np.array([u**2 + 0.9 * before, u**2, 0.9 * u**2 + 0.5 * before])
    x = [lfilter([0, 1], own, drive) for own, drive in zip(([1], [1, -0.3, -0.1], [1, -0.5]), drives, strict=True)]
    columns = dict(zip(INPUTS + OUTPUTS, (u, *x), strict=True))
    return Recording.from_arrays(columns, name="Three outputs", simulated=True).select(INPUTS, OUTPUTS)
