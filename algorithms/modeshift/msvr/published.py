"""3D-OMSVR-SGD as published: one ε-SVR for each sensor on the spatial fuzzy kernel, then a new rule for every sample.

The paper lets the rules grow without bound. Here a full rule base merges its weakest rule into its nearest neighbour.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import Field, model_validator

from modeshift.compiling import compiled
from modeshift.core.context import Context
from modeshift.core.lags import LaggedModel, usable_rows
from modeshift.core.model import Floats, Learned, check_shapes
from modeshift.data.recording import Array, Recording
from modeshift.errors import InputError
from modeshift.msvr.field import FieldModel, Rules
from modeshift.msvr.rules import fire, onnx_fire

if TYPE_CHECKING:
    from modeshift.core.graph import Graph, Tensor

OFFLINE_ROWS = 1000
"""The SVRs see at most this many rows, the newest."""


@compiled()
def schedule(step: int, length: int) -> tuple[float, float]:
    """(C, ε) after `step` of `length` online samples: C rises from about 50 to 100, and ε falls from 0.00005 to 0."""
    early = 1 / (1 + np.exp(10 * (step - 0.6 * length) / length)) if step <= length else 0.0
    return 100 - 50 * early, 0.00005 * early


class PublishedField(FieldModel, LaggedModel):
    """y[k] = Σ φ ψ(u[k-1], y[k-1]) + b, in standardised units."""

    kind = "msvr/3d-omsvr-sgd"
    base_rule = "a bias for each sensor"

    centres: Floats
    consequents: Floats
    bias: Floats
    input_width: float = Field(gt=0)
    sensor_width: float = Field(gt=0)
    learning_rate: float = Field(ge=0)
    schedule_length: int = Field(ge=1)
    budget: int = Field(ge=2, le=100_000)
    learned: int = Field(0, ge=0)
    skipped: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        n_y, count = len(self.outputs), min(self.centres.size // self.width, self.budget)
        check_shapes(
            centres=(self.centres, (count, self.width)),
            consequents=(self.consequents, (count, n_y)),
            bias=(self.bias, (n_y,)),
        )
        if self.offsets.tolist() != list(range(self.width)) or self.history != 1:
            raise ValueError("the rules read the previous sample of every signal, in order")
        return self

    def solved(self, data: Recording, ctx: Context) -> Self:
        """With rules from the offline SVRs (C = 50, ε = 0.00005): one for each support vector."""
        from sklearn.svm import SVR

        n_u, values = len(self.inputs), (data.values - self.centre) / self.scale
        rows = usable_rows(data, 1)[-min(OFFLINE_ROWS, self.budget) :]
        if len(rows) < 2:
            raise InputError("3D-OMSVR-SGD needs consecutive rows in which every signal has a value.")
        points, gram = values[rows - 1], np.empty((len(rows), len(rows)))
        for point, strengths in zip(points, gram, strict=True):
            fire(points, point, n_u, self.input_width, self.sensor_width, strengths)

        def solve(target: Array) -> SVR:
            return SVR(kernel="precomputed", C=50, epsilon=0.00005).fit(gram, target)

        machines = ctx.map(solve, values[rows, n_u:].T, "Solving one SVR for each sensor")
        consequents = np.zeros((len(rows), len(machines)))
        for column, machine in zip(consequents.T, machines, strict=True):
            column[machine.support_] = machine.dual_coef_[0]
        support, bias = consequents.any(axis=1), [machine.intercept_[0] for machine in machines]
        return self.replace(centres=points[support], consequents=consequents[support], bias=bias)

    @property
    def tally(self) -> dict[str, int]:
        return {"learned": self.learned, "skipped": self.skipped, "rules": len(self.centres)}

    def describe(self) -> str:
        return f"3D-OMSVR-SGD with {len(self.centres)} fuzzy rules"

    def rules(self) -> Rules:
        n_u, points = len(self.inputs), self.centres * self.scale + self.centre
        return Rules(points[:, :n_u], points[:, n_u:], self.consequents * self.scale[n_u:])

    def fill(self, tapes: Array, predicted: Array) -> None:
        self._sweep(tapes, predicted, self.centres, self.consequents, self.bias, learn=False)

    def onnx_predict(self, graph: Graph, r: Tensor) -> Tensor:
        n_u = len(self.inputs)
        strengths = onnx_fire(self.centres, (r - self.centre) / self.scale, n_u, self.input_width, self.sensor_width)
        return (strengths @ self.consequents + self.bias) * self.scale[n_u:] + self.centre[n_u:]

    def learn(self, state: Array, u: Array, y: Array) -> Learned:
        """A missing input is taken as held. That row, like one with no reading, teaches nothing and is counted."""
        self._check_rows(u, y)
        room = ((0, min(len(u), self.budget - len(self.centres))), (0, 0))
        centres, consequents, bias = np.pad(self.centres, room), np.pad(self.consequents, room), self.bias.copy()
        tape, predicted = np.vstack([state, np.hstack([u, y])]), np.empty(y.shape)
        count, learned = self._sweep(tape[None], predicted[None], centres, consequents, bias, learn=True)
        changes = {"centres": centres[:count], "consequents": consequents[:count], "bias": bias}
        changes |= {"learned": self.learned + learned, "skipped": self.skipped + len(u) - learned}  # type: ignore[dict-item]
        return Learned(self.model_copy(update=changes), tape[-1].copy(), predicted)

    def _sweep(self, tapes: Array, predicted: Array, *rules: Array, learn: bool) -> tuple[int, int]:
        settings = self.input_width, self.sensor_width, self.learning_rate, self.learned, self.schedule_length
        return _sweep(tapes, predicted, self.centre, self.scale, rules, len(self.centres), settings, learn)


@compiled()
def _sweep(
    tapes: Array,
    predicted: Array,
    centre: Array,
    scale: Array,
    rules: tuple[Array, ...],
    count: int,
    settings: tuple[float, float, float, int, int],
    learn: bool,
) -> tuple[int, int]:
    """Predict, and perhaps learn, each new row. Returns how many rules there are, and how many rows were learned."""
    (centres, consequents, bias), (input_width, sensor_width, rate, seen, length) = rules, settings
    n_y, n_u, learned = len(bias), len(centre) - len(bias), 0
    point, strengths, error = np.empty(len(centre)), np.empty(len(centres)), np.empty(n_y)
    for b in range(len(tapes)):
        for k in range(predicted.shape[1]):
            row, usable = tapes[b, k + 1], False
            for i in range(len(point)):
                point[i] = (tapes[b, k, i] - centre[i]) / scale[i]
            fire(centres[:count], point, n_u, input_width, sensor_width, strengths)
            for j in range(n_y):
                guess = bias[j]
                for rule in range(count):
                    guess += consequents[rule, j] * strengths[rule]
                predicted[b, k, j] = guess * scale[n_u + j] + centre[n_u + j]
                usable |= np.isfinite(row[n_u + j])
                if not np.isfinite(row[n_u + j]):
                    row[n_u + j] = predicted[b, k, j]
                error[j] = (row[n_u + j] - predicted[b, k, j]) / scale[n_u + j]
            for i in range(n_u):
                if not np.isfinite(row[i]):
                    row[i], usable = tapes[b, k, i], False
            if learn and usable:
                limit, tube = schedule(seen + learned, length)
                learned += 1
                if count == len(centres):
                    slot = _merge_weakest(centres, consequents, bias, strengths, limit)
                else:
                    slot, count = count, count + 1
                for i in range(len(point)):
                    centres[slot, i] = point[i]
                for j in range(n_y):
                    consequents[slot, j] = min(rate, limit) * np.sign(error[j]) * (abs(error[j]) > tube)
                    bias[j] += consequents[slot, j]
    return count, learned


@compiled()
def _merge_weakest(centres: Array, consequents: Array, bias: Array, strengths: Array, limit: float) -> int:
    """Free one rule's place, leaving the present prediction unchanged."""
    weakest, nearest, least, closest = 0, 0, np.inf, np.inf
    for rule in range(len(centres)):
        size = 0.0
        for j in range(len(bias)):
            size += consequents[rule, j] ** 2
        if size < least:
            weakest, least = rule, size
    for rule in range(len(centres)):
        distance = 0.0
        for i in range(centres.shape[1]):
            distance += (centres[rule, i] - centres[weakest, i]) ** 2
        if distance < closest and rule != weakest:
            nearest, closest = rule, distance
    for j in range(len(bias)):
        merged = min(max(consequents[nearest, j] + consequents[weakest, j], -limit), limit)
        bias[j] += (
            consequents[weakest, j] * strengths[weakest] - (merged - consequents[nearest, j]) * strengths[nearest]
        )
        consequents[nearest, j] = merged
    return weakest
