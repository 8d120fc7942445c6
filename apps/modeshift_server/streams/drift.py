"""Drift alarms: a cumulative sum, for each output, of squared errors beyond their usual size."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modeshift.data.recording import Array

CALIBRATION = 100
"""Errors that set an output's usual size, if its version states none."""
ALLOWED, CAP, THRESHOLD = 3.0, 25.0, 30.0
"""In usual squared errors. The cap keeps one spike under the threshold."""


class Drift(NamedTuple):
    usual: Array
    """Mean squared error."""
    seen: Array
    total: Array
    alarmed: np.ndarray

    @classmethod
    def expecting(cls, rmse: Array) -> Self:
        """`rmse` is NaN where it is to be measured first."""
        return cls(np.nan_to_num(rmse) ** 2, CALIBRATION * np.isfinite(rmse) * 1.0, *np.zeros((2, len(rmse))))

    @np.errstate(over="ignore", invalid="ignore")
    def watch(self, errors: Array, scale: Array) -> tuple[Self, NDArray[np.bool_]]:
        """Take in rows of errors, NaN where there is none. Returns which outputs are in alarm after each row."""
        usual, seen, total, alarmed = self
        alarms, floor = np.empty(errors.shape, bool), (1e-6 * scale) ** 2
        for k, squared in enumerate(errors**2):
            known = ~np.isnan(squared)
            if (calibrating := known & (seen < CALIBRATION)).any():
                seen = seen + calibrating
                bounded = np.minimum(squared, np.where(seen > 10, CAP * usual + floor, scale**2))
                usual = np.where(calibrating, usual + (bounded - usual) / np.maximum(seen, 1), usual)
            ratio = squared / (usual + floor)
            cap = 2 * CAP if np.count_nonzero(ratio > CAP) >= max(3, len(ratio) / 2) else CAP  # Many at once: no spike.
            total = total + np.where(known & ~calibrating, np.minimum(ratio, cap) - ALLOWED, 0)
            total = np.minimum(np.maximum(total, 0), 2 * THRESHOLD)
            alarms[k] = alarmed = total > np.where(alarmed, 0, THRESHOLD)
        return type(self)(usual, seen, total, alarmed), alarms
