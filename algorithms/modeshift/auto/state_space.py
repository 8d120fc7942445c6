"""A state-space model: linear, plus one hidden layer."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import model_validator

from modeshift.core.lags import MAX_LAG
from modeshift.core.model import Floats, Ints, check_shapes
from modeshift.core.profile import stat
from modeshift.core.tape import TapeModel
from modeshift.data.recording import Array
from modeshift.narx.kernels import fit_state
from modeshift.narx.training import STATE_PRECISION
from modeshift.narx.wiring import Wiring

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor

WINDOW = 64
"""The most measured rows from which a state is estimated."""


class StateSpace(TapeModel):
    """[y[k], x[k+1]] = second @ [r, 1, tanh(first @ [r, 1])], where r = [x[k], delayed inputs], all standardised.

    Its state is the last rows of [u, y, x]. Measured outputs set the state in `start`, and are ignored afterwards.
    """

    kind = "auto/state-space"

    columns: Ints
    """The input behind each regressor after the states."""
    lags: Ints
    first: Floats
    second: Floats
    ramps: bool
    noise: Floats
    """Each output's error, in deviations, which weighs it in estimating a state."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        count, n_y = self.lags.size, len(self.profile.outputs)
        if self.first.ndim != 2 or self.second.ndim != 2 or len(self.second) <= n_y:
            raise ValueError("the layers are not those of a model with states")
        size = self.order + count + 1
        check_shapes(
            columns=(self.columns, (count,)),
            lags=(self.lags, (count,)),
            first=(self.first, (len(self.first), size)),
            second=(self.second, (len(self.second), size + len(self.first))),
            noise=(self.noise, (n_y,)),
        )
        if ((self.columns < 0) | (self.columns >= len(self.inputs)) | (self.lags < 0) | (self.lags > MAX_LAG)).any():
            raise ValueError("a regressor's signal or lag is out of range")
        if not (self.noise > 0).all():
            raise ValueError("a noise level is not positive")
        return self

    @property
    def order(self) -> int:
        return len(self.second) - len(self.profile.outputs)

    @cached_property
    def history(self) -> int:
        return self._depth + 10 + 2 * self.order

    def describe(self) -> str:
        units = f" and {len(self.first)} hidden units" if len(self.first) else ""
        return f"{'S' if units else 'Linear s'}tate-space model with {self.order} state{'s' * (self.order > 1)}{units}"

    def rest(self, u: Array, y: Array) -> Array:
        return self.start(np.tile(u, (WINDOW, 1)), np.tile(y, (WINDOW, 1)))

    def start(self, u: Array, y: Array) -> Array:
        # Rows whose delayed inputs would be guesses are used only if there are hardly any others.
        rows = min(WINDOW, max(len(u) - self._depth + 1, min(len(u), self.order + 2)))
        tape = np.zeros((self._depth + rows, self.width))
        tape[:, : u.shape[1]] = u.take(np.arange(len(u) - len(tape), len(u)), 0, mode="clip")
        self._fit(tape, y[-rows:])
        return tape[rows:].ravel()

    def estimate(self, before: Array, u: Array, y: Array) -> Array:
        """The likeliest x at the first row of `u` and `y`. `before` is the tape's rows up to there."""
        tape = np.vstack([before, np.zeros((len(u), self.width))])
        tape[len(before) :, : u.shape[1]] = u
        self._fit(tape, y)
        return tape[len(before) - 1, -self.order :]

    def fill(self, tapes: Array, predicted: Array) -> None:
        self.wiring.fill(tapes, predicted)

    def observe(self, state: Array, y: Array) -> Array:
        return state.copy()

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        return super().run(state, u, trace=trace)

    def weights(self) -> Array:
        return np.concatenate([self.first.ravel(), self.second.ravel()])

    def with_weights(self, weights: Array) -> Self:
        first, second = np.split(weights, [self.first.size])
        return self.replace(first=first.reshape(self.first.shape), second=second.reshape(self.second.shape))

    def onnx_step(self, graph: Graph, state: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        size = self._depth * self.width
        new = self.wiring.onnx(graph, graph.concat(state, u)[size - self.wiring.behind])
        return graph.concat(state, u, new)[self.width : size + self.width], new[: len(self.outputs)]

    @cached_property
    def wiring(self) -> Wiring:
        columns = np.r_[self.width - self.order : self.width, self.columns]
        lags = np.r_[np.ones(self.order, np.intp), self.lags]
        centre = np.r_[stat(self.profile.channels, "mean"), np.zeros(self.order)]
        scale = np.r_[stat(self.profile.channels, "scale"), np.ones(self.order)]
        return Wiring(self.width, columns, lags, self.first[None], self.second[None], self.ramps).unscaled(
            centre, scale
        )

    @cached_property
    def _depth(self) -> int:
        return int(self.lags.max(initial=1))

    @cached_property
    def width(self) -> int:
        return len(self.profile.channels) + self.order

    @cached_property
    def _spread(self) -> Array:
        return self.noise * stat(self.profile.outputs, "scale")

    def _fit(self, tape: Array, y: Array) -> None:
        wiring, measured = self.wiring, np.array(y, np.float64, order="C")
        fit_state(tape, measured, self._spread, STATE_PRECISION, wiring.behind, wiring.first, wiring.second, self.ramps)
