"""Compiled recursions of linear models."""

import numpy as np

from modeshift.compiling import compiled
from modeshift.data.recording import Array, Indices


@compiled()
def fill(tapes: Array, predicted: Array, width: int, offsets: Indices, coefficients: Array, constants: Array) -> None:
    """`LaggedModel.fill` for y[k] = constants + coefficients @ r[k], with each tape flattened."""
    batch, rows, outputs = predicted.shape
    for member in range(batch):
        tape = tapes[member]
        first = len(tape) - (rows - 1) * width - outputs
        for k in range(rows):
            for i in range(outputs):
                y = constants[i]
                for j in range(len(offsets)):
                    y += coefficients[i, j] * tape[k * width + offsets[j]]
                predicted[member, k, i] = y
                if np.isnan(tape[first + k * width + i]):
                    tape[first + k * width + i] = y


@compiled()
def recur(x: Array, lags: Indices, feedback: Array, ages: Indices) -> None:
    """Filter each column in place: x[k] += Σ feedback[i] x[k - lags[i]], within runs of rows.

    `ages[k]` is the number of rows before k in its run.
    """
    for k in range(len(x)):
        for i in range(len(lags)):
            if lags[i] <= ages[k]:
                earlier, weight = k - lags[i], feedback[i]
                for j in range(x.shape[1]):
                    x[k, j] += weight * x[earlier, j]
