"""The belief that one lagged input does not move an output much further in a step than that output ever moves.

Neighbouring samples of a smooth input are nearly equal, so least squares may give them huge weights that cancel. Such
a model fits its rows, answers a step with a burst, and can read one input off the changes of another. The prior gives
way wherever the data disagrees, and vanishes on data without noise. Signals are standardised.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modeshift.data.recording import Array

SPREAD = 0.4
"""An input weight's deviation, over the square root of the output's usual move."""
VAGUE = 0.01
"""The precision with which any linear weight keeps to its start, in whitened coordinates."""


def stiffness(y: Array) -> Array:
    """The precision of the input weights of each column of `y`."""
    return 1 / (SPREAD**2 * np.sqrt(np.square(np.diff(y, axis=0)).sum(axis=0) / len(y)).clip(1e-6))


def regress(design: Array, target: Array, driven: NDArray[np.bool_], stiff: Array) -> tuple[Array, Array]:
    """The likeliest coefficients (output, column), and each output's RMS error without the prior.

    `driven` marks the columns that hold inputs.
    """
    count = design.shape[1]
    triangle = np.asarray(np.linalg.qr(np.hstack([design, target]), mode="r"))  # The same products, in fewer rows.
    x, y = triangle[:, :count], triangle[:, count:]
    noise = np.linalg.norm(x @ np.linalg.lstsq(x, y, rcond=1e-12)[0] - y, axis=0) / len(design) ** 0.5
    coefficients = [
        np.linalg.lstsq(np.vstack([x, np.diag(pull * driven)]), np.r_[column, np.zeros(count)], rcond=1e-12)[0]
        for column, pull in zip(y.T, noise * stiff**0.5, strict=True)
    ]
    return np.array(coefficients), noise.clip(1e-6)


class Coordinates(NamedTuple):
    """Coefficients as base + reach * weights @ basis.T. Each weight's prior is independent, with a mean of zero."""

    base: Array
    basis: Array
    weights: Array
    precision: Array

    @classmethod
    def around(cls, start: Array, basis: Array, reach: Array, driven: NDArray[np.bool_], stiff: Array) -> Coordinates:
        """Turn `basis` until the prior is diagonal. The weights then give the coefficients `start`."""
        strength, turn = np.linalg.eigh(basis[driven].T @ basis[driven])
        basis, reach, stiff = basis @ turn, reach[:, None], stiff[:, None]
        precision = VAGUE + reach**2 * stiff * strength.clip(0)
        weights = reach * stiff * (start[:, driven] @ basis[driven]) / precision
        return cls(start - reach * weights @ basis.T, basis, weights.ravel(), precision.ravel())


def whitening(design: Array, floors: Array) -> Array:
    """A basis that gives `design` unit power in every direction, as if each column had noise the size of its floor."""
    power, axes = np.linalg.eigh(design.T @ design / len(design) + np.diag(floors**2))
    return np.asarray(axes / np.sqrt(power.clip(floors.min(initial=1) ** 2)))
