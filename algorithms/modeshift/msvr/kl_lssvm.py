"""The paper's rival: a Karhunen-Loève basis in space, and a least-squares SVM over a sliding window in time."""

import numpy as np

from modeshift.data.recording import Array, Indices

WINDOW, ENERGY, RIDGE, MAX_FITS = 100, 0.999, 0.003, 1500


def kl_lssvm(u: Array, y: Array, rows: Indices, start: int) -> Array:
    """Predict each of `rows` from `start` on, one step ahead, from the `WINDOW` rows before it. NaN elsewhere.

    Signals are standardised, and `rows` are those that are complete and follow a complete row. The basis comes from
    the rows before `start`. The SVM predicts increments, which serves it better than levels. It is solved anew for
    every row or, on long records, at most `MAX_FITS` times.
    """
    from scipy.spatial.distance import cdist

    predicted, offline = np.full(y.shape, np.nan), int(np.searchsorted(rows, start))
    if offline < 2:
        return predicted
    known = y[rows[:offline]]
    energies, vectors = np.linalg.eigh(known.T @ known)
    basis = vectors[:, np.cumsum(energies) >= (1 - ENERGY) * energies.sum()]
    points = np.hstack([y[rows - 1] @ basis, u[rows - 1], u[rows]])
    moves = (y[rows] - y[rows - 1]) @ basis
    width = 100.0 * (y.shape[1] + 2 * u.shape[1])
    stride = max(-(-(len(rows) - offline) // MAX_FITS), 1)
    for first in range(offline, len(rows), stride):
        window, ahead = slice(max(first - WINDOW, 0), first), slice(first, first + stride)
        size = first - window.start
        gram = np.exp(-cdist(points[window.start : ahead.stop], points[window], "sqeuclidean") / width)
        system = np.pad(gram[:size] + RIDGE * np.eye(size), (0, 1), constant_values=1)
        system[-1, -1] = 0
        solution = np.linalg.solve(system, np.pad(moves[window], ((0, 1), (0, 0))))
        predicted[rows[ahead]] = y[rows[ahead] - 1] + (gram[size:] @ solution[:-1] + solution[-1]) @ basis.T
    return predicted
