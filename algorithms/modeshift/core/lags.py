"""Lagged regressors, and the base of every model that predicts from them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np
from pydantic import model_validator

from modeshift.core.model import Ints, check_shapes
from modeshift.core.tape import TapeModel
from modeshift.data.recording import Array, Indices, Recording, quoted
from modeshift.errors import InputError

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor

MAX_LAG = 1000

SignalLags: TypeAlias = dict[str, list[int]]
"""{signal: [lags]}, for one output."""
Lags: TypeAlias = dict[str, SignalLags]
"""{output: {signal: [lags]}}."""


def lags_by_output(given: Lags | SignalLags, data: Recording) -> Lags:
    """Check a user's lags, given for each output or once for all. Outputs that they leave out are absent."""
    shared = all(isinstance(value, list) for value in given.values())
    table: Lags = dict.fromkeys(data.outputs, given) if shared else given  # type: ignore[assignment, arg-type]
    for output, lags in table.items():
        if output not in data.outputs:
            raise InputError(f"Lags are given for '{output}', but the outputs are {quoted(data.outputs)}.")
        if not any(lags.values()):
            raise InputError(f"Give '{output}' at least one lag.")
        for name, steps in lags.items():
            if name not in data.names:
                raise InputError(f"Lags are given for '{name}', but the signals are {quoted(data.names)}.")
            least = int(name in data.outputs)
            if not all(least <= lag <= MAX_LAG for lag in steps):
                raise InputError(f"Lags of '{name}' must be from {least} to {MAX_LAG}; got {steps}.")
    return {output: {name: sorted(set(steps)) for name, steps in lags.items()} for output, lags in table.items()}


def flatten(lags: Mapping[str, Sequence[int]], names: Sequence[str]) -> tuple[Indices, Indices]:
    """The column in `names`, and the lag, of each regressor."""
    pairs = [(names.index(name), lag) for name, steps in lags.items() for lag in steps]
    columns, steps = np.array(pairs, np.intp).reshape(-1, 2).T.copy()
    return columns, steps


def usable_rows(data: Recording, depth: int) -> Indices:
    """The rows that have `depth` rows of their own segment before them."""
    runs = [np.arange(segment.start + depth, segment.stop) for segment in data.segments()]
    return np.concatenate([np.empty(0, np.intp), *runs])


def regressors(values: Array, rows: Indices, columns: Indices, lags: Indices) -> Array:
    """Entry (i, j) is values[rows[i] - lags[j], columns[j]]."""
    return values[rows[:, None] - lags, columns]


class LaggedModel(TapeModel):
    """y[k] = f(r[k]), where r[k] holds lagged inputs and outputs. A kind writes only `fill`.

    The state is the last `history` rows of all signals. On a flattened tape, the regressors of new row k are at
    `k * width + offsets`.
    """

    columns: Ints
    """The signal behind each regressor, counting inputs first."""
    lags: Ints

    @model_validator(mode="after")
    def _check_lags(self) -> Self:
        check_shapes(columns=(self.columns, (self.lags.size,)), lags=(self.lags, (self.lags.size,)))
        least = self.columns >= len(self.profile.inputs)
        if ((self.columns < 0) | (self.columns >= self.width) | (self.lags < least) | (self.lags > MAX_LAG)).any():
            raise ValueError("a regressor's signal or lag is out of range")
        return self

    def onnx_predict(self, graph: Graph, r: Tensor) -> Tensor:
        """f(r) as ONNX operations."""
        self._lacks("be exported to ONNX")

    @cached_property
    def history(self) -> int:
        return int(self.lags.max(initial=1))

    @cached_property
    def width(self) -> int:
        return len(self.profile.channels)

    @cached_property
    def offsets(self) -> Indices:
        return (self.history - self.lags) * self.width + self.columns

    @property
    def terms(self) -> list[str]:
        """Each regressor's name, such as "level[k-2]"."""
        names = (*self.inputs, *self.outputs)
        return [
            f"{names[c]}[k-{lag}]" if lag else f"{names[c]}[k]" for c, lag in zip(self.columns, self.lags, strict=True)
        ]

    def rest(self, u: Array, y: Array) -> Array:
        return np.tile(np.concatenate([u, y]), self.history)

    def start(self, u: Array, y: Array) -> Array:
        window = np.concatenate([u[-self.history :], y[-self.history :]], axis=1, dtype=np.float64).ravel()
        is_whole = len(u) >= self.history and np.isfinite(window).all()
        return window if is_whole else super().start(u, y)

    def observe(self, state: Array, y: Array) -> Array:
        state = state.copy()
        np.copyto(state[:, -y.shape[1] :], y, where=np.isfinite(y))
        return state

    def output_depths(self) -> Indices:
        depths = np.zeros(self.width, np.intp)
        np.maximum.at(depths, self.columns, self.lags)
        return depths[len(self.inputs) :]

    def state_from_lags(self, y: Array, u: Array) -> Array:
        window = np.empty((len(y), self.history, self.width))
        window[:, :, : len(u)] = u
        window[:, ::-1, len(u) :] = y[:, np.minimum(np.arange(self.history), y.shape[1] - 1)]
        return window.reshape(len(y), -1)

    def onnx_step(self, graph: Graph, state: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        y = self.onnx_predict(graph, graph.concat(state, u)[self.offsets])
        return graph.concat(state, u, y)[np.arange(self.width, (self.history + 1) * self.width)], y
