"""The default field model: an always-firing linear rule and local fuzzy rules, tracked by Kalman filters."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import model_validator

from modeshift.core.model import Floats, Ints, Learned, check_shapes
from modeshift.core.profile import Profile
from modeshift.data.recording import Array
from modeshift.errors import InputError
from modeshift.msvr import tracking
from modeshift.msvr.field import FieldModel, Rules
from modeshift.msvr.memory import INPUT_LAGS, LAGS, PRIOR, RULE_COUNT, RULES, Memory
from modeshift.msvr.rules import onnx_fire
from modeshift.msvr.tracking import MAX_LAGS, WIDTH

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor

# Lags of readings and of inputs; whether it has rules; its filter's gain; a weight's prior variance and random walk;
# the bias's walk; the surprise that counts as a jump; and how far a jump opens the weights beside the bias.
MEMBERS = (
    (1, 1, 0, 0.1, 1e4, 1e-7, 1e-4, 4, 1e-3),  # For noisy sensors and sudden changes.
    (1, 1, 1, 0.5, 1e2, 1e-6, 1e-3, 30, 0),  # For nonlinear plants.
    (1, 24, 0, 0.7, 1e2, 1e-7, 1e-2, 0, 0),  # For dead times.
    (8, 8, 0, 1.0, 1e3, 1e-6, 1e-2, 0, 0),  # For hidden states. Its errors are the yardstick for spikes and jumps.
)
MAX_LAGGED = 60
"""With many signals, members get fewer lags, down to two: time and memory grow with the square of this."""
NO_TRACE = np.empty((0, 0))


class AdaptiveField(FieldModel):
    """See `modeshift.msvr.tracking` for the method, and `Memory` for the fields."""

    kind = "msvr/adaptive"
    base_rule = "the last reading plus a linear function of recent readings and inputs"

    members: Floats
    coefficients: Floats
    covariance: Floats
    noise: Floats
    centres: Floats
    activity: Floats
    products: Floats
    mix: Floats
    offset: Floats
    stride: Floats
    reach: Floats
    doubt: Floats
    counts: Ints

    @classmethod
    def blank(cls, profile: Profile, budget: int, positions: tuple[float, ...] | None = None) -> Self:
        """A model that has learned nothing, and so repeats the last value."""
        members = np.array(MEMBERS)
        members[:, INPUT_LAGS] = members[:, INPUT_LAGS].clip(1, max(MAX_LAGGED // max(len(profile.inputs), 1), 2))
        members[-1, [LAGS, INPUT_LAGS]] = members[-1, LAGS].clip(1, max(MAX_LAGGED // len(profile.channels), 2))
        members[:, RULES] *= budget > 0
        memory = Memory._make(map(np.zeros, _shapes(profile, members, budget)))
        for member, covariance in zip(members, memory.covariance, strict=True):
            linear = np.arange(_linear_size(profile, member))
            covariance[linear, linear] = np.where(linear, member[PRIOR], 100.0)
        memory.mix[:, -1] = 1
        return cls(profile=profile, positions=positions, members=members, **memory._asdict())

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_shapes(members=(self.members, (max(self.members.size // 9, 1), 9)))
        lags = self.members[:, [LAGS, INPUT_LAGS]]
        if not (np.isin(lags, range(1, MAX_LAGS + 1)).all() and np.isin(self.members[:, RULES], (0, 1)).all()):
            raise ValueError("a member's lags or rules are out of range")
        if self.members[:, RULES].sum() != (self.activity.size > 0):
            raise ValueError("exactly one member must hold the rules")
        shapes = _shapes(self.profile, self.members, self.activity.size)
        check_shapes(**{name: (getattr(self, name), shape) for name, shape in zip(Memory._fields, shapes, strict=True)})
        if not 0 <= self.counts[RULE_COUNT] <= self.activity.size:
            raise ValueError("the number of rules is out of range")
        return self

    @property
    def history(self) -> int:
        return 1

    @property
    def tally(self) -> dict[str, int]:
        """Rows learned from and skipped, rules in use, and readings set aside as spikes."""
        return dict(zip(("learned", "skipped", "rules", "spikes"), self.counts.tolist(), strict=True))

    def describe(self) -> str:
        return f"Online field model with a linear rule and {self.counts[RULE_COUNT]} fuzzy rules"

    def rules(self) -> Rules:
        n_u, count, m = len(self.inputs), self.counts[RULE_COUNT], self.members[:, RULES].argmax()
        points = self.centres[:count] * self.scale + self.centre
        weights = self.coefficients[m, _linear_size(self.profile, self.members[m]) :][:count]
        scale = self.scale[n_u:]
        return Rules(points[:, :n_u], points[:, n_u:] + self.offset * scale, weights * scale)

    def rest(self, u: Array, y: Array) -> Array:
        self._check_rows(u, y)
        standard = (np.concatenate([u, y]) - self.centre) / self.scale
        u, y = standard[: len(u)], standard[len(u) :] - self.offset
        count = len(self.members) + 1
        lags = [np.tile(y, count * self._depths[0]), np.tile(u, self._depths[1])]
        return np.concatenate([*lags, np.tile(y, count + 1), np.zeros(len(y) + 2)])

    def step(self, state: Array, u: Array) -> tuple[Array, Array]:
        states, predicted = self._follow(state, u[:, None], None)
        return states, predicted[:, 0]

    def observe(self, state: Array, y: Array) -> Array:
        return self._follow(state, None, y[:, None])[0]

    def run(self, state: Array, u: Array, y: Array | None = None, *, trace: bool = False) -> tuple[Array, Array]:
        path = np.empty((len(u), len(state))) if trace else NO_TRACE
        states, predicted = self._follow(state[None], u[None], None if y is None else y[None], trace=path)
        return path if trace else states[0], predicted[0]

    def learn(self, state: Array, u: Array, y: Array) -> Learned:
        """A missing input is taken as held. That row, like one with no reading, teaches nothing and is counted."""
        memory = Memory._make([array.copy() for array in self._memory()])
        states, predicted = self._follow(state[None], u[None], y[None], memory)
        return Learned(self.model_copy(update=memory._asdict()), states[0], predicted[0])

    def onnx_step(self, graph: Graph, state: Tensor, u: Tensor) -> tuple[Tensor, Tensor]:
        """Of the model as it stands: the exported step does not learn."""
        n_u, n_y, rules = len(self.inputs), len(self.outputs), self.counts[RULE_COUNT]
        places = tracking.view(np.arange(float(self.state_size)), len(self.members) + 1, self._depths, n_u, n_y)
        past_y, past_u, _, held, missed, trusted, _ = (place.astype(int) for place in places)
        now, guesses = (u - self.centre[:n_u]) / self.scale[:n_u], []
        for member, weights, lags in zip(self.members, self.coefficients, past_y, strict=False):
            readings, inputs = lags[: int(member[LAGS])].ravel(), past_u[: int(member[INPUT_LAGS])].ravel()
            parts = [graph.constant([1.0]), state[readings], now, state[inputs]]
            size = _linear_size(self.profile, member)
            if member[RULES] and rules:
                parts.append(onnx_fire(self.centres[:rules], state[np.r_[past_u[0], lags[0]]], n_u, WIDTH, WIDTH))
                size += rules
            guesses.append(state[lags[0]] + graph.concat(*parts) @ weights[:size])
        every = graph.concat(*guesses, state[past_y[-1, 0]])
        y = (every.reshape(-1, n_y) * self.mix.T).sum(0)
        aged = [part for lags in past_y for part in (y, state[lags[:-1].ravel()])]
        marks = state[held], state[missed], (state[trusted] + 1.0).clip(0.0, MAX_LAGS), [0.0]
        after = graph.concat(*aged, now, state[past_u[:-1].ravel()], every, *marks)
        return after, (y + self.offset) * self.scale[n_u:] + self.centre[n_u:]

    def _memory(self) -> Memory:
        return Memory(*[getattr(self, name) for name in Memory._fields])

    @cached_property
    def _depths(self) -> tracking.Depths:
        return int(self.members[:, LAGS].max()) + 1, int(self.members[:, INPUT_LAGS].max()) + 1

    @np.errstate(over="ignore")
    def _follow(
        self, states: Array, u: Array | None, y: Array | None, learning: Memory | None = None, trace: Array = NO_TRACE
    ) -> tuple[Array, Array]:
        """Without `u`, only observe; without `y`, run free."""
        n_u = len(self.profile.inputs)
        held = np.zeros((len(states), 1, n_u)) if u is None else u
        y = np.full((*held.shape[:2], len(self.offset)), np.nan) if y is None else y
        self._check_rows(held, y)
        if states.shape != (len(y), self.state_size) or y.ndim != 3:
            raise InputError("The state, or the shape of the rows, does not belong to this model.")
        centre, scale = self.centre[n_u:], self.scale[n_u:]
        u = np.ascontiguousarray((held[:, :0] if u is None else u - self.centre[:n_u]) / self.scale[:n_u])
        y, states = np.ascontiguousarray((y - centre) / scale), np.array(states, float, order="C")
        memory = learning or self._memory()
        predicted = tracking.follow(self.members, memory, self._depths, states, u, y, bool(learning), trace)
        return states, predicted * scale + centre


def _linear_size(profile: Profile, member: Array) -> int:
    return tracking.linear_size(member, len(profile.inputs), len(profile.outputs))


def _shapes(profile: Profile, members: Array, budget: int) -> tuple[tuple[int, ...], ...]:
    """Of the arrays in `Memory`."""
    count, n_y, width = len(members), len(profile.outputs), len(profile.channels)
    size = max(_linear_size(profile, member) + budget * int(member[RULES]) for member in members)
    return (
        *((count, size, n_y), (count, size, size), (count, n_y), (budget, width), (budget,)),
        *((n_y, count + 1, count + 1), (n_y, count + 1), (n_y,), (width,), (n_y,), (n_y,), (4,)),
    )
