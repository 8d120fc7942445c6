"""A state-space model: linear, plus one hidden layer."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import model_validator

from modeshift.core.lags import MAX_LAG
from modeshift.core.model import Floats, Ints, Model, check_shapes
from modeshift.core.profile import stat
from modeshift.data.recording import Array
from modeshift.narx.training import STATE_PRECISION
from modeshift.narx.wiring import Wiring

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor

WINDOW = 64
"""The most measured rows from which a state is estimated."""


class StateSpace(Model):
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
        before = np.zeros((self._depth, self._width))
        before[:, : u.shape[1]] = u[np.arange(len(u) - rows - self._depth, len(u) - rows).clip(0)]
        before[-1, -self.order :] = self.estimate(before, u[-rows:], y[-rows:])
        return self.run(before.ravel(), u[-rows:])[0]

    def estimate(self, before: Array, u: Array, y: Array) -> Array:
        """The likeliest x at the first row of `u` and `y`, by damped Gauss-Newton. `before` has the earlier inputs."""
        known, spread = np.isfinite(y), self.noise * stat(self.profile.outputs, "scale")
        nudges = 1e-6 * np.eye(self.order + 1, self.order, -1)
        states = np.tile(before.ravel(), (self.order + 1, 1))

        def misfit(x: Array) -> Array:
            states[:, -self.order :] = x + nudges
            errors = ((self._play(states, u[None])[1] - y) / spread)[:, known]
            return np.hstack([errors, STATE_PRECISION**0.5 * (x + nudges)])

        x, damping = np.zeros(self.order), 0.0
        with np.errstate(all="ignore"):
            errors = misfit(x)
            for _ in range(20):
                slopes, cost = (errors[1:] - errors[0]) / 1e-6, errors[0] @ errors[0]
                curvature = slopes @ slopes.T
                if not np.isfinite(curvature).all():
                    break
                curvature += (damping + 1e-14) * curvature.trace() * np.eye(self.order)
                change = np.linalg.solve(curvature, slopes @ errors[0])
                if change @ slopes @ errors[0] < 1e-4 * cost:
                    break
                trial = misfit(x - change)
                if trial[0] @ trial[0] < cost:
                    x, errors, damping = x - change, trial, damping / 10
                else:
                    damping = max(10 * damping, 1e-4)
        return x

    def step(self, state: Array, u: Array) -> tuple[Array, Array]:
        tapes, predicted = self._play(state, u[:, None])
        return tapes[:, 1:].reshape(state.shape), predicted[:, 0]

    def observe(self, state: Array, y: Array) -> Array:
        return state.copy()

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        tapes, predicted = self._play(state[None], u[None])
        tape = tapes.ravel()
        if trace:
            return sliding_window_view(tape, len(state))[self._width :: self._width], predicted[0]
        return tape[-len(state) :].copy(), predicted[0]

    def weights(self) -> Array:
        return np.concatenate([self.first.ravel(), self.second.ravel()])

    def with_weights(self, weights: Array) -> Self:
        first, second = np.split(weights, [self.first.size])
        return self.replace(first=first.reshape(self.first.shape), second=second.reshape(self.second.shape))

    def onnx_step(self, graph: Graph, state: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        size = self._depth * self._width
        new = self.wiring.onnx(graph, graph.concat(state, u)[size - self.wiring.behind])
        return graph.concat(state, u, new)[self._width : size + self._width], new[: len(self.outputs)]

    @cached_property
    def wiring(self) -> Wiring:
        columns = np.r_[self._width - self.order : self._width, self.columns]
        lags = np.r_[np.ones(self.order, np.intp), self.lags]
        centre = np.r_[stat(self.profile.channels, "mean"), np.zeros(self.order)]
        scale = np.r_[stat(self.profile.channels, "scale"), np.ones(self.order)]
        return Wiring(self._width, columns, lags, self.first[None], self.second[None], self.ramps).unscaled(
            centre, scale
        )

    @cached_property
    def _depth(self) -> int:
        return int(self.lags.max(initial=1))

    @cached_property
    def _width(self) -> int:
        return len(self.profile.channels) + self.order

    def _play(self, states: Array, u: Array) -> tuple[Array, Array]:
        tapes, predicted = self.wiring.play(states, u)
        return tapes, predicted[..., : len(self.profile.outputs)]
