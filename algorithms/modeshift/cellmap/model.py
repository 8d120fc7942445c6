"""The cell functions that are fitted here: models with a noise model of their own."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from modeshift.compiling import compiled
from modeshift.core.lags import MAX_LAG
from modeshift.core.model import Floats, Ints, Model, check_shapes
from modeshift.core.profile import stat
from modeshift.data.recording import Array, Indices
from modeshift.linear.regression import WILD

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor

MIN_WINDOW, MAX_WINDOW = 10, 100
"""The measured rows from which a first state is estimated."""


class PolynomialModel(Model):
    """y[k] = Σ coefficients[term] Π v[factors[term]], on standardised signals, where v is the state and then 1.

    The state holds past outputs, then past residuals (both newest first), then each input from lag 0 to its depth.
    A measurement adds `gains` @ residual to the outputs and residuals, so sensor noise need not pass for motion.
    """

    kind = "c-gcm/polynomial"

    order: int = Field(ge=1, le=MAX_LAG)
    noise_order: int = Field(ge=0, le=MAX_LAG)
    input_depths: tuple[Annotated[int, Field(ge=0, le=MAX_LAG)], ...]
    factors: Ints
    coefficients: Floats
    gains: Floats

    @model_validator(mode="after")
    def _check(self) -> Self:
        n_y = len(self.outputs)
        if len(self.input_depths) != len(self.inputs):
            raise ValueError("each input needs one depth")
        if self.factors.ndim != 2 or not self.factors.size:
            raise ValueError("the terms are not a table of factors")
        if ((self.factors < 0) | (self.factors > self._starts[-1])).any():
            raise ValueError("a term's factor is out of range")
        check_shapes(
            coefficients=(self.coefficients, (len(self.factors), n_y)), gains=(self.gains, (self._starts[0], n_y))
        )
        return self

    @property
    def history(self) -> int:
        return max((self.order, *self.input_depths))

    def describe(self) -> str:
        degree = (self.factors < self._starts[-1]).sum(axis=1).max()
        return f"Polynomial of degree {degree} and order {self.order}, with {len(self.factors)} terms"

    def rest(self, u: Array, y: Array) -> Array:
        return self.state_from_lags(y[None, None], u)[0]

    def start(self, u: Array, y: Array) -> Array:
        head = min(len(u), self.history)
        if np.isnan(y[:head]).any():
            return super().start(u, y)
        state = self.state_from_lags(y[None, head - 1 :: -1], u[0])[0]
        for first, depth, past in zip(self._starts, self.input_depths, self._standard_u(u[:head]).T, strict=False):
            state[first : first + depth + 1] = past[(head - 1 - np.arange(depth + 1)).clip(0)]
        if len(u) >= head + MIN_WINDOW:
            state = self._likeliest(state, u[head:][:MAX_WINDOW], y[head:][:MAX_WINDOW])
        return self.run(state, u[head:], y[head:])[0]

    def step(self, state: Array, u: Array) -> tuple[Array, Array]:
        states, predicted, _ = self._play(state, u[:, None], None, trace=False)
        return states, predicted[:, 0]

    def observe(self, state: Array, y: Array) -> Array:
        state = state.copy()
        residuals = np.nan_to_num(self._standard_y(y) - state[:, : y.shape[1]])
        state[:, : len(self.gains)] += residuals @ self.gains.T
        return state

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        states, predicted, path = self._play(state[None], u[None], y, trace=trace)
        return path if trace else states[0], predicted[0]

    def weights(self) -> Array:
        return self.coefficients.flatten()

    def with_weights(self, weights: Array) -> Self:
        return self.replace(coefficients=weights.reshape(self.coefficients.shape))

    def output_depths(self) -> Indices:
        return np.full(len(self.outputs), self.order)

    def state_from_lags(self, y: Array, u: Array) -> Array:
        past = self._standard_y(y[:, np.arange(self.order).clip(max=y.shape[1] - 1)]).reshape(len(y), -1)
        rest = np.r_[np.zeros(self.noise_order * y.shape[2]), np.repeat(self._standard_u(u), np.diff(self._starts))]
        return np.hstack([past, np.tile(rest, (len(y), 1))])

    def onnx_step(self, graph: Graph, state: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        (u_mean, u_scale, y_mean, y_scale), size, n_y = self._scaling, self._starts[-1], len(self.outputs)
        slots = np.arange(size + 1)
        taken = slots - (slots >= self._starts[0])
        taken[self._starts] = size + np.arange(len(self._starts))
        v = graph.concat(state, (u - u_mean) / u_scale, [1.0])[taken]
        terms = v[self.factors[:, 0]]
        for column in self.factors.T[1:]:
            terms = terms * v[column]
        y = terms @ self.coefficients
        moved = slots[:-1] + n_y * (slots[:-1] >= self._starts[0])
        moved[self.order * n_y : self._starts[0]][:n_y] = n_y + size + 1
        return graph.concat(y, v, [0.0])[moved], y * y_scale + y_mean

    def _likeliest(self, state: Array, u: Array, y: Array) -> Array:
        """The state with its measured outputs corrected by the rows that follow, which low gains would do slowly."""
        from scipy.optimize import least_squares

        measured, rest = np.split(state, [self.order * len(self.outputs)])

        def errors(past: Array) -> Array:
            with np.errstate(all="ignore"):
                misses = np.nan_to_num((y - self.run(np.r_[past, rest], u, y)[1]) / self._scaling[3], nan=WILD)
            return np.r_[past - measured, misses[np.isfinite(y)].clip(-WILD, WILD)]

        return np.r_[least_squares(errors, measured, max_nfev=20).x, rest]

    @cached_property
    def _starts(self) -> Indices:
        return input_starts((self.order + self.noise_order) * len(self.outputs), self.input_depths)

    @cached_property
    def _scaling(self) -> tuple[Array, ...]:
        groups = (self.profile.inputs, self.profile.outputs)
        return tuple(stat(channels, name) for channels in groups for name in ("mean", "scale"))

    def _standard_u(self, u: Array) -> Array:
        return np.ascontiguousarray((u - self._scaling[0]) / self._scaling[1])

    def _standard_y(self, y: Array) -> Array:
        return np.ascontiguousarray((y - self._scaling[2]) / self._scaling[3])

    def _play(self, states: Array, u: Array, y: Array | None, *, trace: bool) -> tuple[Array, Array, Array]:
        states, n_y = np.array(states, order="C"), len(self.outputs)
        predicted, path = np.empty((*u.shape[:2], n_y)), np.empty((u.shape[1] * trace, states.shape[1]))
        measured = np.empty((0, n_y)) if y is None else self._standard_y(y)
        form = (self.order, self._starts, self.factors, self.coefficients, self.gains)
        _play(states, self._standard_u(u), measured, *form, predicted, path)
        return states, predicted * self._scaling[3] + self._scaling[2], path


class ArmaxModel(PolynomialModel):
    """y[k] = c + Σ A_i y[k-i] + Σ B_i u[k-i] + e[k] + Σ D_i e[k-i]: each term has one factor."""

    kind = "c-gcm/armax"

    @model_validator(mode="after")
    def _check_linear(self) -> Self:
        if self.factors.shape[1] != 1:
            raise ValueError("an ARMAX has no products")
        return self

    def describe(self) -> str:
        return f"ARMAX of order {self.order} and noise order {self.noise_order}, with {self.coefficients.size} weights"

    @property
    def equation(self) -> dict[str, Array]:
        """Each term's coefficient for every output, in the data's units. Terms read "level[k-1]" or "e(level)[k-1]"."""
        outputs, inputs = self.profile.outputs, zip(self.profile.inputs, self.input_depths, strict=True)
        slots = [(c.name, lag + 1, c.mean, c.scale) for lag in range(self.order) for c in outputs]
        slots += [(f"e({c.name})", lag + 1, 0.0, c.scale) for lag in range(self.noise_order) for c in outputs]
        slots += [(c.name, lag, c.mean, c.scale) for c, depth in inputs for lag in range(depth + 1)]
        terms, constant = {}, self._scaling[2]
        for slot, row in zip(self.factors[:, 0], self.coefficients * self._scaling[3], strict=True):
            if slot == len(slots):
                constant = constant + row
            else:
                name, lag, mean, scale = slots[slot]
                terms[f"{name}[k-{lag}]" if lag else f"{name}[k]"] = row / scale
                constant = constant - row * mean / scale
        return terms | {"constant": constant}


def input_starts(first: int, depths: tuple[int, ...]) -> Indices:
    """Where each input's lags begin in a state, and then where the state ends."""
    return np.cumsum([first, *(depth + 1 for depth in depths)], dtype=np.intp)


@compiled()
def _play(
    states: Array,
    u: Array,
    y: Array,
    order: int,
    starts: Indices,
    factors: Indices,
    coefficients: Array,
    gains: Array,
    predicted: Array,
    path: Array,
) -> None:
    """Advance each state in place over its rows of `u`. `y` and `path` may be empty."""
    batch, rows, n_y = predicted.shape
    size = states.shape[1]
    v = np.ones(size + 1)
    for member in range(batch):
        for j in range(size):
            v[j] = states[member, j]
        for k in range(rows):
            for i in range(len(starts) - 1):
                for j in range(starts[i + 1] - 1, starts[i], -1):
                    v[j] = v[j - 1]
                v[starts[i]] = u[member, k, i]
            for i in range(n_y):
                predicted[member, k, i] = 0.0
            for term in range(len(factors)):
                product = 1.0
                for place in range(factors.shape[1]):
                    product *= v[factors[term, place]]
                for i in range(n_y):
                    predicted[member, k, i] += coefficients[term, i] * product
            for j in range(starts[0] - 1, n_y - 1, -1):
                v[j] = 0.0 if order * n_y <= j < (order + 1) * n_y else v[j - n_y]
            for i in range(n_y):
                v[i] = predicted[member, k, i]
            if len(y):
                for i in range(n_y):
                    if not np.isnan(y[k, i]):
                        for j in range(len(gains)):
                            v[j] += gains[j, i] * (y[k, i] - predicted[member, k, i])
            if len(path):
                for j in range(size):
                    path[k, j] = v[j]
        for j in range(size):
            states[member, j] = v[j]
