"""The spatial fuzzy kernel: how strongly a rule fires."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from modeshift.compiling import compiled
from modeshift.data.recording import Array

if TYPE_CHECKING:
    from modeshift.core.graph import Tensor


@compiled()
def fire(centres: Array, point: Array, n_u: int, input_width: float, sensor_width: float, strengths: Array) -> None:
    """Write ψ = exp(-‖u - d‖² / δ²) · mean over sensors of exp(-(y - c)² / σ²) for each centre (d, c).

    `point` is (u, y). Averaging over sensors, where a plain Gaussian would multiply, lets a rule fire in part.
    """
    for rule in range(len(centres)):
        distance = match = 0.0
        for i in range(n_u):
            distance += (point[i] - centres[rule, i]) ** 2
        for j in range(n_u, len(point)):
            match += np.exp(-((point[j] - centres[rule, j]) ** 2) * sensor_width**-2)
        strengths[rule] = np.exp(-distance * input_width**-2) * match / (len(point) - n_u)


def onnx_fire(centres: Array, point: Tensor, n_u: int, input_width: float, sensor_width: float) -> Tensor:
    """`fire` as ONNX operations."""
    sensor, gap = np.arange(centres.shape[1]) >= n_u, centres - point
    squared = gap * gap
    match = point.graph.op("Exp", squared * -(sensor_width**-2)) @ (sensor / sensor.sum())
    return point.graph.op("Exp", squared @ (~sensor * -(input_width**-2))) * match
