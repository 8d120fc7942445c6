"""The paper's measures of error over a field. Rows are samples, columns are sensors, and NaN is left out."""

from typing import NamedTuple

import numpy as np

from modeshift.data.recording import Array


class FieldErrors(NamedTuple):
    rmse: float
    tnae: Array
    """For each sensor, the mean of |e|."""
    rlne: Array
    """For each sample, ‖e‖ / ‖y‖ over the sensors."""
    re: Array
    """For each reading, |e / y|."""


def field_errors(measured: Array, predicted: Array) -> FieldErrors:
    error = np.abs(predicted - measured)
    known = np.isfinite(error)
    error, level = np.where(known, error, 0), np.where(known, np.abs(measured), 0)

    def ratio(top: Array, bottom: Array) -> Array:
        return top / np.where(bottom > 0, bottom, np.nan)

    return FieldErrors(
        rmse=float(np.sqrt(ratio((error**2).sum(), known.sum()))),
        tnae=ratio(error.sum(axis=0), known.sum(axis=0)),
        rlne=ratio(np.linalg.norm(error, axis=1), np.linalg.norm(level, axis=1)),
        re=ratio(error, level),
    )
