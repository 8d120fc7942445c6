"""The linear ARX model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import model_validator

from modeshift.core.lags import LaggedModel, Lags
from modeshift.core.model import Floats, check_shapes
from modeshift.core.profile import stat
from modeshift.data.recording import Array
from modeshift.linear import kernels

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor


class ArxModel(LaggedModel):
    """y[k] = constants + coefficients @ r[k], in the data's units."""

    kind = "arx"

    coefficients: Floats
    """(outputs, regressors), with zero where an output does not use a regressor."""
    constants: Floats

    @model_validator(mode="after")
    def _check(self) -> Self:
        count = len(self.outputs)
        check_shapes(coefficients=(self.coefficients, (count, len(self.lags))), constants=(self.constants, (count,)))
        return self

    def fill(self, tapes: Array, predicted: Array) -> None:
        flat = tapes.reshape(len(tapes), tapes.shape[1] * self.width)
        kernels.fill(flat, predicted, self.width, self.offsets, self.coefficients, self.constants)

    def onnx_predict(self, graph: Graph, r: Tensor) -> Tensor:
        return (r * self.coefficients).sum(axis=1) + self.constants

    def weights(self) -> Array:
        """The coefficients in use, then the constants, as they would be for standardised signals."""
        means, ratios = self._standardising()
        level = self.constants + self.coefficients @ means - stat(self.profile.outputs, "mean")
        return np.r_[(self.coefficients * ratios)[self.coefficients != 0], level / stat(self.profile.outputs, "scale")]

    def with_weights(self, weights: Array) -> Self:
        means, ratios = self._standardising()
        slopes, level = np.split(weights, [-len(self.outputs)])
        coefficients = np.zeros_like(self.coefficients)
        coefficients[self.coefficients != 0] = slopes
        coefficients /= ratios
        level = level * stat(self.profile.outputs, "scale") + stat(self.profile.outputs, "mean")
        return self.replace(coefficients=coefficients, constants=level - coefficients @ means)

    def _standardising(self) -> tuple[Array, Array]:
        means, scales = (stat(self.profile.channels, name)[self.columns] for name in ("mean", "scale"))
        return means, scales / stat(self.profile.outputs, "scale")[:, None]

    @property
    def lag_table(self) -> Lags:
        names = (*self.inputs, *self.outputs)
        return {
            output: {name: sorted(self.lags[(self.columns == i) & (row != 0)].tolist()) for i, name in enumerate(names)}
            for output, row in zip(self.outputs, self.coefficients, strict=True)
        }

    def describe(self) -> str:
        return f"Linear ARX with {len(self.weights())} coefficients"
