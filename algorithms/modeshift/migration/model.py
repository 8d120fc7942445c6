"""A frozen base model inside a correction."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import model_validator

from modeshift.core.model import Ability, Floats, Model, check_shapes
from modeshift.data.recording import Array, Indices
from modeshift.migration import bank

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor

NOTHING = np.empty((0, 0))


class Wrapper(Model):
    """A model around a `base` with the same outputs. Its state begins with the base's."""

    base: Model

    @model_validator(mode="after")
    def _check_base(self) -> Self:
        if self.base.outputs != self.outputs or self.base.inputs[: len(self.inputs)] != self.inputs:
            raise ValueError("the base model has other signals")
        return self

    @cached_property
    def history(self) -> int:
        return self.base.history

    def can(self, ability: Ability) -> bool:
        return super().can(ability) and (ability == "learn" or self.base.can(ability))


def root_of(model: Model) -> Model:
    """The model inside every correction."""
    return root_of(model.base) if isinstance(model, Wrapper) and model.base.inputs == model.inputs else model


class Migrated(Wrapper):
    """y = new(v) + H(base(v) - old(v)), where v = slope u + bias.

    `old` is the base's linear part and `new` the new mode's. H takes the rest of the base's behaviour to the new
    mode: a lead-lag filter with gain `share`, which passes `share * lead` at once. No correction is inside the base's
    feedback loop, so a stable base stays stable, and each part runs as one compiled loop.

    The state is the base's, then a filter bank's on v, then H's.
    """

    kind = "migration/migrated"

    slope: Floats
    bias: Floats
    poles: Floats
    old: Floats
    """Weights (output, pole, input) on the bank."""
    new: Floats
    old_level: Floats
    new_level: Floats
    share: Floats
    lead: Floats
    lag: Floats
    """H's pole."""
    changes: Floats
    """The fitted numbers behind `new` and H, if the default method made them. Migrating again starts from them."""

    @classmethod
    def around(cls, base: Model) -> Self:
        """The correction that changes nothing."""
        n_u, n_y = len(base.inputs), len(base.outputs)
        return cls(
            profile=base.profile,
            base=base,
            slope=np.ones(n_u),
            bias=np.zeros(n_u),
            poles=np.zeros(1),
            old=np.zeros((n_y, 1, n_u)),
            new=np.zeros((n_y, 1, n_u)),
            old_level=np.zeros(n_y),
            new_level=np.zeros(n_y),
            share=np.ones(n_y),
            lead=np.ones(n_y),
            lag=np.zeros(n_y),
            changes=NOTHING,
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        n_u, n_y, count = len(self.base.inputs), len(self.outputs), self.poles.size
        shapes = (
            dict.fromkeys(("slope", "bias"), (n_u,))
            | dict.fromkeys(("old_level", "new_level", "share", "lead", "lag"), (n_y,))
            | {"old": (n_y, count, n_u), "new": (n_y, count, n_u), "poles": (max(count, 1),)}
        )
        check_shapes(**{name: (getattr(self, name), shape) for name, shape in shapes.items()})
        if n_u != len(self.inputs) or not (np.abs(np.r_[self.poles, self.lag]) < 1).all():
            raise ValueError("the correction is unstable, or does not fit its base")
        return self

    def describe(self) -> str:
        return f"{self.base.describe()}, migrated"

    def rest(self, u: Array, y: Array) -> Array:
        v = self.slope * u + self.bias
        filters = bank.at_rest(self.poles, v)
        seen, q = self._share_out(y, *self._parts(self._weights @ filters))
        return np.concatenate([self.base.rest(v, seen), filters, q])

    def start(self, u: Array, y: Array) -> Array:
        v = self.slope * u + self.bias
        old, new = self._parts(bank.run(self.poles, bank.at_rest(self.poles, v[0]), v, self._weights)[1])
        return np.r_[self.base.start(v, self._share_out(y, old, new)[0]), super().start(u, y)[self.base.state_size :]]

    def step(self, state: Array, u: Array) -> tuple[Array, Array]:
        inner, filters, q = self._split(state)
        v = self.slope * u + self.bias
        filters = bank.step(self.poles, filters, v)
        old, new = self._parts(filters @ self._weights.T)
        inner, y = self.base.step(inner, v)
        after = np.hstack([inner, filters, self.lag * q + self._drive * (y - old)])
        return after, new + self._direct * (y - old) + q

    def observe(self, state: Array, y: Array) -> Array:
        inner, filters, q = self._split(state)
        seen, measured = self._share_out(y, *self._parts(filters @ self._weights.T))
        return np.hstack([self.base.observe(inner, seen), filters, np.where(np.isfinite(y), measured, q)])

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        inner, filters, first = self._split(state)
        v = self.slope * u + self.bias
        last, sums = bank.run(self.poles, filters, v, self._weights)
        old, new = self._parts(sums)
        seen, measured = (None, NOTHING) if y is None else self._share_out(y, old, new)
        inner, predicted = self.base.run(inner, v, seen, trace=trace)
        rest = predicted - old
        q = bank.carry(self.lag, first, np.ascontiguousarray(self._drive * rest), np.ascontiguousarray(measured))
        after = [inner, bank.trace(self.poles, filters, v), q[1:]] if trace else [inner, last, q[-1]]
        return np.hstack(after), new + self._direct * rest + q[:-1]

    def output_depths(self) -> Indices:
        return self.base.output_depths()

    def state_from_lags(self, y: Array, u: Array) -> Array:
        v = self.slope * u + self.bias
        filters = bank.at_rest(self.poles, v)
        old, new = self._parts(self._weights @ filters)
        rest = (y - new) / self.share
        held = np.tile(filters, (len(y), 1))
        return np.hstack([self.base.state_from_lags(old + rest, v), held, (self.share - self._direct) * rest[:, 0]])

    def onnx_step(self, graph: Graph, state: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        size, n_y = self.base.state_size, len(self.outputs)
        end = size + self._weights.shape[1]
        v = u * self.slope + self.bias
        filters = bank.onnx_step(self.poles, state[size:end], v)
        sums, q = self._weights @ filters, state[end : end + n_y]
        inner, y = self.base.onnx_step(graph, state[:size], v)
        rest = y - (sums[:n_y] + self.old_level)
        after = graph.concat(inner, filters, q * self.lag + rest * self._drive)
        return after, sums[n_y : 2 * n_y] + self.new_level + rest * self._direct + q

    @cached_property
    def _weights(self) -> Array:
        return np.concatenate([self.old, self.new]).reshape(2 * len(self.old), -1)

    @cached_property
    def _direct(self) -> Array:
        return self.share * self.lead

    @cached_property
    def _drive(self) -> Array:
        return (1 - self.lag) * (self.share - self._direct)

    def _parts(self, sums: Array) -> tuple[Array, Array]:
        return sums[..., : len(self.old)] + self.old_level, sums[..., len(self.old) :] + self.new_level

    def _share_out(self, y: Array, old: Array, new: Array) -> tuple[Array, Array]:
        """A measurement as the base should see it, and H's next state. Neither depends on a prediction."""
        rest = (y - new) / np.copysign(np.maximum(np.abs(self.share), 1), self.share)
        return old + rest, self.lag * (y - new - self._direct * rest) + self._drive * rest

    def _split(self, state: Array) -> tuple[Array, Array, Array]:
        size, end = self.base.state_size, -len(self.old)
        return state[..., :size], state[..., size:end], np.ascontiguousarray(state[..., end:])
