"""Models made of other models, of any kinds."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import Field, model_validator

from modeshift.core.model import Ability, Model
from modeshift.core.profile import stat
from modeshift.data.recording import Array, Indices

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor

Advance = Callable[[int, Array], tuple[Array, Array]]
"""(a member's number, its inputs) -> (its states, its outputs)"""


class Composite(Model):
    """The state is the members' states, side by side. Members name their signals from this model's."""

    members: tuple[Model, ...] = Field(min_length=1)

    @abstractmethod
    def _combine(self, advance: Advance, u: Array) -> tuple[Array, Array]:
        """Advance every member over the rows of `u`, and join their states and outputs."""

    @cached_property
    def history(self) -> int:
        return max(member.history for member in self.members)

    @cached_property
    def _writes(self) -> list[list[int]]:
        """Each member's outputs, as columns of y."""
        return [[self.outputs.index(name) for name in member.outputs] for member in self.members]

    @cached_property
    def _spans(self) -> list[slice]:
        sizes = [member.state_size for member in self.members]
        return [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]))]

    @abstractmethod
    def _shares(self, u: Array, y: Array) -> Iterator[tuple[Model, Array, Array]]:
        """Each member, with its own columns of measured rows."""

    def rest(self, u: Array, y: Array) -> Array:
        return np.concatenate([member.rest(*own) for member, *own in self._shares(u, y)])

    def start(self, u: Array, y: Array) -> Array:
        return np.concatenate([member.start(*own) for member, *own in self._shares(u, y)])

    def step(self, state: Array, u: Array) -> tuple[Array, Array]:
        return self._combine(lambda i, u: self.members[i].step(state[:, self._spans[i]], u), u)

    def observe(self, state: Array, y: Array) -> Array:
        wiring = zip(self.members, self._spans, self._writes, strict=True)
        return np.hstack([member.observe(state[:, span], y[:, writes]) for member, span, writes in wiring])

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        def advance(i: int, u: Array) -> tuple[Array, Array]:
            measured = None if y is None else y[:, self._writes[i]]
            return self.members[i].run(state[self._spans[i]], u, measured, trace=trace)

        return self._combine(advance, u)

    def can(self, ability: Ability) -> bool:
        return super().can(ability) and all(member.can(ability) for member in self.members)

    def weights(self) -> Array:
        return np.concatenate([member.weights() for member in self.members])

    def with_weights(self, weights: Array) -> Self:
        shares = np.split(weights, np.cumsum([len(member.weights()) for member in self.members])[:-1])
        return self.replace(members=[m.with_weights(share) for m, share in zip(self.members, shares, strict=True)])


def median(votes: Sequence[Array]) -> Array:
    """NaN ranks last, so a minority that diverges is outvoted. Sorting whole arrays at a time beats `np.sort`."""
    ranked: list[Array] = []
    for vote in votes:
        for i, other in enumerate(ranked):
            ranked[i], vote = np.fmin(other, vote), np.maximum(other, vote)
        ranked = [*ranked, vote][: len(votes) // 2 + 1]
    return (ranked[(len(votes) - 1) // 2] + ranked[-1]) / 2


class Committee(Composite):
    """The median of independent runs of members that have the same signals."""

    kind = "core/committee"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any((member.inputs, member.outputs) != (self.inputs, self.outputs) for member in self.members):
            raise ValueError("a committee's members must all have its signals")
        return self

    def describe(self) -> str:
        return f"Committee of {len(self.members)}: " + "; ".join(dict.fromkeys(m.describe() for m in self.members))

    def _shares(self, u: Array, y: Array) -> Iterator[tuple[Model, Array, Array]]:
        return ((member, u, y) for member in self.members)

    def _combine(self, advance: Advance, u: Array) -> tuple[Array, Array]:
        states, votes = zip(*(advance(i, u) for i in range(len(self.members))), strict=True)
        return np.concatenate(states, axis=-1), median(votes)

    def output_depths(self) -> Indices:
        return np.max([member.output_depths() for member in self.members], axis=0)

    def state_from_lags(self, y: Array, u: Array) -> Array:
        return np.hstack([member.state_from_lags(y, u) for member in self.members])

    def onnx_step(self, graph: Graph, state: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        steps = [m.onnx_step(graph, state[span], u) for m, span in zip(self.members, self._spans, strict=True)]
        votes = graph.concat(*(y for _, y in steps)).reshape(len(steps), -1)
        return graph.concat(*(after for after, _ in steps)), graph.median(votes, len(steps))


class PerOutput(Composite):
    """One member for each output, or group of outputs. A member may take earlier members' predictions as inputs."""

    kind = "core/per-output"

    @model_validator(mode="after")
    def _check(self) -> Self:
        known = list(self.inputs)
        for member in self.members:
            if not set(member.inputs) <= set(known):
                raise ValueError("a member reads a signal that is neither an input nor an earlier member's output")
            known += member.outputs
        if sorted(known) != sorted((*self.inputs, *self.outputs)):
            raise ValueError("every output needs exactly one member")
        return self

    def describe(self) -> str:
        return "; ".join(f"{', '.join(member.outputs)}: {member.describe()}" for member in self.members)

    @property
    def _chained(self) -> bool:
        return any(name in self.outputs for member in self.members for name in member.inputs)

    @cached_property
    def _reads(self) -> list[list[int]]:
        """Each member's inputs, as columns of [u, y]."""
        names = (*self.inputs, *self.outputs)
        return [[names.index(name) for name in member.inputs] for member in self.members]

    def _shares(self, u: Array, y: Array) -> Iterator[tuple[Model, Array, Array]]:
        both = np.concatenate([u, np.where(np.isfinite(y), y, stat(self.profile.outputs, "mean"))], axis=-1)
        for member, reads, writes in zip(self.members, self._reads, self._writes, strict=True):
            yield member, both[..., reads], y[..., writes]

    def _combine(self, advance: Advance, u: Array) -> tuple[Array, Array]:
        both = np.hstack([u, np.empty((len(u), len(self.outputs)))])
        y = both[:, u.shape[1] :]
        states = []
        for i, (reads, writes) in enumerate(zip(self._reads, self._writes, strict=True)):
            state, y[:, writes] = advance(i, np.ascontiguousarray(both[:, reads]))
            states.append(state)
        return np.concatenate(states, axis=-1), y.copy()

    def can(self, ability: Ability) -> bool:
        return super().can(ability) and not (ability == "state_from_lags" and self._chained)

    def output_depths(self) -> Indices:
        depths = np.zeros(len(self.outputs), np.intp)
        for member, writes in zip(self.members, self._writes, strict=True):
            depths[writes] = member.output_depths()
        return depths

    def state_from_lags(self, y: Array, u: Array) -> Array:
        if self._chained:
            return super().state_from_lags(y, u)
        wiring = zip(self.members, self._reads, self._writes, strict=True)
        return np.hstack([member.state_from_lags(y[..., writes], u[reads]) for member, reads, writes in wiring])

    def onnx_step(self, graph: Graph, state: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        names, known, states = list(self.inputs), u, []
        for member, span in zip(self.members, self._spans, strict=True):
            after, y = member.onnx_step(graph, state[span], known[[names.index(name) for name in member.inputs]])
            states.append(after)
            names += member.outputs
            known = graph.concat(known, y)
        return graph.concat(*states), known[[names.index(name) for name in self.outputs]]
