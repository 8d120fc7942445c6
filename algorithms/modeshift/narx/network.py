"""A NARX network with one hidden layer."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import model_validator

from modeshift.core.lags import LaggedModel
from modeshift.core.model import Floats, check_shapes
from modeshift.data.recording import Array, Indices
from modeshift.narx.kernels import SATURATED, run_network, tanh, whole_tapes

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor


class NarxNetwork(LaggedModel):
    """y = bypass @ r + output @ [1, tanh(hidden @ [r, 1])], with each signal as (value - centre) / scale.

    A plain network has a bypass with no columns; a linear model has no hidden units.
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
        run_tapes(tapes, self._behind, *self._layers, self.ramps, predicted)

    def run_population(self, weights: Array, state: Array, u: Array, y: Array | None = None) -> Array:
        """The predictions (member, row, output) of `run`, for each row of `weights` in place of this model's."""
        tapes = np.empty((len(weights), self.history + len(u), self.width))
        tapes[:, : self.history] = state.reshape(self.history, self.width)
        tapes[:, self.history :, : u.shape[1]] = u
        tapes[:, self.history :, u.shape[1] :] = np.nan if y is None else y
        predicted = np.empty((len(weights), len(u), len(self.output)))
        run_tapes(tapes, self._behind, *self._in_units(weights), self.ramps, predicted)
        return predicted

    def weights(self) -> Array:
        return np.concatenate([self.hidden.ravel(), self.output.ravel(), self.bypass.ravel()])

    def with_weights(self, weights: Array) -> Self:
        hidden, output, bypass = self._split(weights[None])
        return self.replace(hidden=hidden[0], output=output[0], bypass=bypass[0])

    def onnx_predict(self, graph: Graph, r: Tensor) -> Tensor:
        first, second = self._layers
        return onnx_network(graph, r, first[0], second[0], self.ramps)

    @cached_property
    def _behind(self) -> Indices:
        return self.lags * self.width - self.columns

    @cached_property
    def _layers(self) -> tuple[Array, Array]:
        return self._in_units(self.weights()[None])

    def _split(self, weights: Array) -> list[Array]:
        parts = (self.hidden, self.output, self.bypass)
        shares = np.split(weights, np.cumsum([part.size for part in parts[:-1]]), axis=1)
        return [share.reshape(len(weights), *part.shape) for share, part in zip(shares, parts, strict=True)]

    def _in_units(self, weights: Array) -> tuple[Array, Array]:
        hidden, output, bypass = self._split(weights)
        if not bypass.size:
            bypass = np.zeros((*output.shape[:2], len(self.lags)))
        second = np.concatenate([bypass, output], axis=2)
        return unscale(hidden, second, self.columns, self.centre, self.scale)


def unscale(first: Array, second: Array, columns: Indices, centre: Array, scale: Array) -> tuple[Array, Array]:
    """Batches of layers for `run_network` on scaled signals, as layers on the signals themselves."""
    size, outputs = len(columns), second.shape[1]
    first, second = first.copy(), second.copy()
    for layer in (first, second):
        layer[..., :size] /= scale[columns]
        layer[..., size] -= layer[..., :size] @ centre[columns]
    second *= scale[-outputs:, None]
    second[..., size] += centre[-outputs:]
    return first, second


def run_tapes(tapes: Array, behind: Indices, first: Array, second: Array, ramps: bool, predicted: Array) -> None:
    """Predict the last rows of each tape, writing on it only where it has NaN."""
    tape, pieces = whole_tapes(tapes, tapes.shape[1] - predicted.shape[1])
    scratch = np.empty((1, second.shape[2]))
    run_network(tape, pieces, behind, first, second, ramps, False, predicted.reshape(-1, second.shape[1]), scratch)


def onnx_network(graph: Graph, r: Tensor, first: Array, second: Array, ramps: bool) -> Tensor:
    features = graph.concat(r, [1.0])
    if len(first):
        x = first @ features
        units = 0.5 * x + graph.op("Sqrt", 0.25 * x * x + 0.25) if ramps else tanh(x.clip(-SATURATED, SATURATED))
        features = graph.concat(features, units)
    return second @ features
