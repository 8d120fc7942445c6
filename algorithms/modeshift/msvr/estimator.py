"""Fitting a field model, and its settings."""

from typing import Literal

import numpy as np
from pydantic import Field

from modeshift.core.context import Context
from modeshift.core.estimator import MIN_ROWS, Estimator
from modeshift.core.profile import Profile
from modeshift.core.screening import screen
from modeshift.data.recording import Array, Recording, quoted
from modeshift.errors import InputError
from modeshift.msvr.field import FieldModel

MAX_SIGNALS, MAX_ADAPTIVE_RULES = 300, 256
CHUNK_WORK = 2_000_000
"""Rows times signals squared that are learned between reports of progress."""


class Msvr(Estimator):
    method: Literal["adaptive", "3d-omsvr-sgd"] = Field(
        "adaptive", description="'adaptive' needs no tuning. '3d-omsvr-sgd' is the paper's method."
    )
    positions: list[float] | None = Field(
        None, description="Each sensor's place along the body, in the outputs' order. Empty: no interpolation."
    )
    offline_share: float = Field(
        0.5, gt=0, lt=1, description="Share of the rows fitted first; the rest are replayed as if live, and scored."
    )
    rules: int | None = Field(
        None, ge=2, le=2000, description="The most fuzzy rules kept. Empty: 64, or 2,000 for the paper's method."
    )
    sensor_width: float = Field(30, gt=0, description="Paper's method: σ, the rules' width in sensor deviations.")
    input_width: float = Field(10, gt=0, description="Paper's method: δ, the rules' width in input deviations.")
    learning_rate: float = Field(0.1, gt=0, le=50, description="Paper's method: η, the size of each online step.")
    schedule_length: int = Field(
        400, ge=1, le=10**9, description="Paper's method: L, the online samples over which C and ε change."
    )

    def check(self, data: Recording) -> None:
        """Unlike other fits, this accepts constant or absent inputs, and rows with some readings missing."""
        if len(data.names) > MAX_SIGNALS:
            raise InputError(f"A field model takes up to {MAX_SIGNALS} signals; got {len(data.names)}.")
        if self.method == "adaptive" and (self.rules or 0) > MAX_ADAPTIVE_RULES:
            raise InputError(f"The adaptive method keeps up to {MAX_ADAPTIVE_RULES} rules; got {self.rules}.")
        if self.positions and not len(set(self.positions)) == len(self.positions) == len(data.outputs):
            raise InputError(
                f"Give {len(data.outputs)} different positions, one for each of {quoted(data.outputs)}; "
                f"got {', '.join(f'{place:g}' for place in self.positions)}."
            )
        if empty := [name for name in data.inputs if np.isnan(data[name]).all()]:
            raise InputError(f"The input {quoted(empty)} has no valid value. Leave it out.")
        if (rows := int(teaching(data).sum())) < MIN_ROWS:
            raise InputError(f"Too few rows: {rows} have every input and a reading, and a fit needs {MIN_ROWS}.")

    def build(self, data: Recording, ctx: Context) -> FieldModel:
        from modeshift.msvr.adaptive import AdaptiveField
        from modeshift.msvr.published import PublishedField

        ctx.progress(0.0, "Fitting the field (the first run compiles its code)")
        data = screen(data)[0]  # The guards need some clean rows to go by, and the first may be wild.
        profile, positions, width = Profile.of(data), tuple(self.positions or ()) or None, len(data.names)
        if self.method == "adaptive":
            return replay(AdaptiveField.blank(profile, self.rules or 64, positions), data, ctx)[0]
        blank = PublishedField(
            profile=profile,
            positions=positions,
            columns=np.arange(width),
            lags=np.ones(width, int),
            centres=np.empty((0, width)),
            consequents=np.empty((0, len(data.outputs))),
            bias=np.zeros(len(data.outputs)),
            budget=self.rules or 2000,
            **self.model_dump(include={"sensor_width", "input_width", "learning_rate", "schedule_length"}),
        )
        return blank.solved(data, ctx)


def teaching(data: Recording) -> np.ndarray:
    """Which rows have every input and at least one reading."""
    return np.logical_and(np.isfinite(data.u).all(axis=1), np.isfinite(data.y).any(axis=1))


def replay(
    model: FieldModel, data: Recording, ctx: Context, start: int = 0, *, learn: bool = True
) -> tuple[FieldModel, Array]:
    """Predict and then learn each row from `start` on. Earlier rows only set the state; NaN marks no prediction."""
    u, y, usable = data.u, data.y, teaching(data)
    predicted, chunk = np.full(y.shape, np.nan), max(CHUNK_WORK // len(data.names) ** 2, 100)
    for segment in data.segments(()):
        if segment.stop <= start or not usable[segment].any():
            continue
        opening = segment.start + int(usable[segment].argmax())
        first = max(opening + 1, start)
        lead = np.arange(opening, first)[usable[opening:first]][-50:]
        state = model.start(u[lead], y[lead])
        for row in range(first, segment.stop, chunk):
            rows = slice(row, min(row + chunk, segment.stop))
            ctx.progress((row - start) / (len(data) - start), "Following the rows")
            if learn:
                model, state, predicted[rows] = model.learn(state, u[rows], y[rows])  # type: ignore[assignment]
            else:
                state, predicted[rows] = model.run(state, u[rows], y[rows])
    return model, predicted
