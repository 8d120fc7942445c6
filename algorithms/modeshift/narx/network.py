"""A NARX network with one hidden layer."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import model_validator

from modeshift.core.lags import LaggedModel
from modeshift.core.model import Floats, check_shapes
from modeshift.core.tape import play
from modeshift.data.recording import Array
from modeshift.narx.wiring import Wiring

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor


class NarxNetwork(LaggedModel):
    """y = bypass @ r + output @ [1, tanh(hidden @ [r, 1])], with each signal as (value - centre) / scale.

    A plain network has a bypass with no columns; a linear model has no hidden units. `ramps` replace tanh.
    """

    kind = "narx-bp"

    centre: Floats
    scale: Floats
    hidden: Floats
    output: Floats
    bypass: Floats
    ramps: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        size, n_y = len(self.lags), len(self.profile.outputs)
        units = self.hidden.size // (size + 1)
        check_shapes(
            centre=(self.centre, (self.width,)),
            scale=(self.scale, (self.width,)),
            hidden=(self.hidden, (units, size + 1)),
            output=(self.output, (n_y, units + 1)),
            bypass=(self.bypass, (n_y, size if self.bypass.size else 0)),
        )
        if not (self.scale > 0).all():
            raise ValueError("a scale is not positive")
        return self

    def describe(self) -> str:
        if not len(self.hidden):
            return f"Linear model on {len(self.lags)} lagged values"
        return f"{len(self.lags)}-{len(self.hidden)}-{len(self.output)} NARX network"

    def fill(self, tapes: Array, predicted: Array) -> None:
        self.wiring.fill(tapes, predicted)

    def run_population(self, weights: Array, state: Array, u: Array, y: Array | None = None) -> Array:
        """The predictions (member, row, output) of `run`, for each row of `weights` in place of this model's."""
        return play(self._wire(weights).fill, self.width, np.tile(state, (len(weights), 1)), u, y)[1]

    def weights(self) -> Array:
        return np.concatenate([self.hidden.ravel(), self.output.ravel(), self.bypass.ravel()])

    def with_weights(self, weights: Array) -> Self:
        hidden, output, bypass = self._split(weights[None])
        return self.replace(hidden=hidden[0], output=output[0], bypass=bypass[0])

    def onnx_predict(self, graph: Graph, r: Tensor) -> Tensor:
        return self.wiring.onnx(graph, r)

    @cached_property
    def wiring(self) -> Wiring:
        return self._wire(self.weights()[None])

    def _split(self, weights: Array) -> list[Array]:
        parts = (self.hidden, self.output, self.bypass)
        shares = np.split(weights, np.cumsum([part.size for part in parts[:-1]]), axis=1)
        return [share.reshape(len(weights), *part.shape) for share, part in zip(shares, parts, strict=True)]

    def _wire(self, weights: Array) -> Wiring:
        hidden, output, bypass = self._split(weights)
        if not bypass.size:
            bypass = np.zeros((*output.shape[:2], len(self.lags)))
        second = np.concatenate([bypass, output], axis=2)
        return Wiring(self.width, self.columns, self.lags, hidden, second, self.ramps).unscaled(self.centre, self.scale)
