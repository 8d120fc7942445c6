"""Short-term prediction for models that are trained to simulate."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import model_validator

from modeshift.core.model import Ability, Model
from modeshift.core.profile import Profile
from modeshift.data.recording import Array, Indices
from modeshift.linear.model import ArxModel
from modeshift.narx.folds import Fold, size

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor

ORDER = 12
ALLOWANCE = 1.3
"""On its training rows a model has no bias to correct, so there the forecast may do this much worse."""
PERSISTENCE = 0.99
"""The least share of a steady error that is expected to last a step. New data drifts more than training data did."""


class Tracked(Model):
    """A `plant` model that always runs free, plus a forecast of its error from the errors measured so far.

    With no measurements after the start, it is the plant model exactly. The state is the plant model's, then the
    last errors, then the plant model's last outputs.
    """

    kind = "narx-bp/tracked"

    plant: Model
    drift: ArxModel

    @model_validator(mode="after")
    def _check(self) -> Self:
        signals = (self.plant.inputs, self.plant.outputs, self.drift.inputs, self.drift.outputs)
        if signals != (self.inputs, self.outputs, (), self.outputs) or self.drift.constants.any():
            raise ValueError("the models of the plant and of its error do not fit together")
        return self

    @property
    def history(self) -> int:
        return self.plant.history

    def describe(self) -> str:
        return self.plant.describe()

    def rest(self, u: Array, y: Array) -> Array:
        return self._unerring(self.plant.rest(u, y))

    def start(self, u: Array, y: Array) -> Array:
        return self._unerring(self.plant.start(u, y))

    def step(self, state: Array, u: Array) -> tuple[Array, Array]:
        plant, y = self.plant.step(state[:, : self._errors.start], u)
        errors, error = self.drift.step(state[:, self._errors], u[:, :0])
        return np.hstack([plant, errors, y]), y + error

    def observe(self, state: Array, y: Array) -> Array:
        state = state.copy()
        state[:, self._errors] = self.drift.observe(state[:, self._errors], y - state[:, self._errors.stop :])
        return state

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        plant, free = self.plant.run(state[: self._errors.start], u, trace=trace)
        errors = state[self._errors]
        if y is None and not trace and not errors.any():
            predicted = free
        else:
            errors, error = self.drift.run(errors, u[:, :0], None if y is None else y - free, trace=trace)
            predicted = free + error
        last = free if trace else free[-1] if len(u) else state[self._errors.stop :]
        return np.concatenate([plant, errors, last], axis=-1), predicted

    def can(self, ability: Ability) -> bool:
        return super().can(ability) and self.plant.can(ability)

    def weights(self) -> Array:
        return self.plant.weights()

    def with_weights(self, weights: Array) -> Self:
        return self.replace(plant=self.plant.with_weights(weights))

    def output_depths(self) -> Indices:
        return self.plant.output_depths()

    def state_from_lags(self, y: Array, u: Array) -> Array:
        return self._unerring(self.plant.state_from_lags(y, u))

    def onnx_step(self, graph: Graph, state: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        start, stop, _ = self._errors.indices(self.state_size)
        plant, y = self.plant.onnx_step(graph, state[:start], u)
        errors, error = self.drift.onnx_step(graph, state[start:stop], u[:0])
        return graph.concat(plant, errors, y), y + error

    @cached_property
    def _errors(self) -> slice:
        return slice(-(self.drift.history + 1) * len(self.outputs), -len(self.outputs))

    def _unerring(self, state: Array) -> Array:
        return np.concatenate([state, np.zeros((*state.shape[:-1], -self._errors.start))], axis=-1)


def tracked(model: Model, errors: Sequence[Array], fold: Fold) -> Model:
    """`model` with a forecast of its error, unless it predicts `fold` clearly better one step ahead by itself.

    `errors` are runs of held-out errors (row, output) of models like it.
    """
    order = min(ORDER, min(map(len, errors)) // 8)
    if not order:
        return model
    outputs, windows = (
        model.profile.outputs,
        np.concatenate([sliding_window_view(e, order + 1, axis=0) for e in errors]),
    )
    each = [autoregression(windows[:, i, -2::-1], windows[:, i, -1]) for i in range(len(outputs))]
    drift = ArxModel(
        profile=Profile(inputs=(), outputs=outputs, rows=len(windows), correlation=np.eye(len(outputs)).tolist()),
        columns=np.repeat(np.arange(len(outputs)), order),
        lags=np.tile(np.arange(1, order + 1), len(outputs)),
        coefficients=np.kron(np.eye(len(outputs)), np.ones(order)) * np.concatenate(each),
        constants=np.zeros(len(outputs)),
    )
    wrapped = Tracked(profile=model.profile, plant=model, drift=drift)
    alone, helped = (size(fold.errors(each, one_step=True)) for each in (model, wrapped))
    return wrapped if helped + 1e-7 < ALLOWANCE * alone else model


def autoregression(past: Array, present: Array) -> Array:
    """Stable least-squares coefficients, whose sum is at least `PERSISTENCE`."""
    gram = past.T @ past
    gram += (1e-12 * gram.trace() + 1e-300) * np.eye(len(gram))
    free, towards = np.linalg.solve(gram, np.column_stack([past.T @ present, np.ones(len(gram))])).T
    coefficients = free + max(PERSISTENCE - free.sum(), 0) * towards / towards.sum()
    radius = np.abs(np.roots(np.r_[1, -coefficients])).max(initial=1)
    return coefficients / radius ** np.arange(1, len(gram) + 1)
