"""A nonlinear difference equation of orders (2, 2)."""

import numpy as np

from modeshift.data.recording import Recording

SETTLING = 50


def difference_equation(rows: int = 1000, seed: int = 0) -> Recording:
    """A stand-in, with the same input range, for the first case of the paper on GA-EM false nearest neighbours."""
    u = np.random.default_rng(seed).uniform(0.12, 1.89, SETTLING + rows)
    y = np.zeros(len(u))
    for k in range(2, len(y)):
        memory = 1.5 * y[k - 1] / (1 + y[k - 1] ** 2) + 0.8 * np.cos(2 * y[k - 2])
        y[k] = memory + 0.5 * u[k - 1] ** 2 - 0.6 * u[k - 1] * u[k - 2] - 0.4 * u[k - 2]
    columns = {"u": u[SETTLING:], "y": y[SETTLING:]}
    return Recording.from_arrays(columns, name="Difference equation", simulated=True).select(["u"], ["y"])
