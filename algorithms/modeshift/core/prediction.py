"""Prediction at any horizon, for every kind of model."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from modeshift.core.cautions import excursions, first_runaway, input_reach, jumps
from modeshift.core.model import Model
from modeshift.core.profile import stat
from modeshift.core.result import Notice, horizon_name
from modeshift.data.recording import Array, Recording, quoted
from modeshift.errors import InputError

Horizon: TypeAlias = int | Literal["free"]

CHUNK = 4096
MAX_SETTLING = 2**18


@dataclass(eq=False)
class Prediction:
    """One row for each row of the data. Warm-up rows repeat the measurement; NaN marks rows with no prediction."""

    data: Recording
    """The model's inputs and the measured outputs."""
    horizon: Horizon
    y: Array
    predicted: NDArray[np.bool_]
    """The rows past each segment's warm-up, which alone may be scored."""
    model: Model
    """After learning, the model as it ended."""
    diverged_at: int | None = None
    """The row at which a run first diverged, counting from 0. The rest of that segment is NaN."""
    warnings: list[Notice] = field(default_factory=list)

    def __getitem__(self, output: str) -> Array:
        return self.recording[output]

    @property
    def recording(self) -> Recording:
        return replace(self.data.select((), self.data.outputs), values=self.y, labels={}, notes=())

    def __repr__(self) -> str:
        about = f"{len(self.y):,} rows of {', '.join(self.data.outputs)}, {horizon_name(self.horizon)}"
        return "\n".join([f"<Prediction: {about}>", *(f"Warning: {warning.message}" for warning in self.warnings)])

    def warn(self, code: str, message: str) -> None:
        self.warnings.append(Notice(code=code, message=message))


def align(model: Model, data: Recording) -> Recording:
    """The model's signals, by name and in its order. An output that `data` lacks is all NaN."""
    channels = model.profile.channels
    if absent := tuple(c.signal for c in model.profile.outputs if c.name not in (*data.names, *data.labels)):
        blank = np.full((len(data), len(absent)), np.nan)
        data = replace(data, signals=data.signals + absent, values=np.hstack([data.values, blank]))
    data = data.select(model.inputs, model.outputs)
    data.check_matches([c.signal for c in channels], model.profile.sample_time, of="the model")
    signals = tuple(signal if signal.unit else c.signal for signal, c in zip(data.signals, channels, strict=True))
    return data if signals == data.signals else replace(data, signals=signals)


def steady_state(model: Model, u: Array, y: Array | None = None) -> tuple[Array, Array] | None:
    """The state and outputs at which the model settles with inputs held at `u`, or None if it never does.

    It starts from rest at `y`, by default the training mean.
    """
    scale = stat(model.profile.outputs, "scale")
    state = model.rest(u, stat(model.profile.outputs, "mean") if y is None else y)
    rows = 2 * model.history + 64
    while rows <= MAX_SETTLING:
        with np.errstate(all="ignore"):
            state, path = model.run(state, np.tile(u, (rows, 1)))
            moved = np.ptp(path[rows // 2 :], axis=0)
        if not np.isfinite(moved).all():
            return None
        if (moved <= 1e-10 * scale + 1e-13 * np.abs(path[-1])).all():
            return state, path[-1]
        rows *= 2
    return None


def predict(
    model: Model, data: Recording, horizon: Horizon = "free", warmup: int | None = None, *, learn: bool = False
) -> Prediction:
    """Predict each segment of `data` from its own first `warmup` rows (by default, as many as the model needs).

    At horizon N, row k uses outputs measured up to row k - N; a free run uses none after the warm-up.
    A segment with no output measured in its warm-up starts from steady state.
    With `learn`, each row is predicted one step ahead and then learned.
    """
    if horizon != "free" and not (isinstance(horizon, int | np.integer) and horizon >= 1):
        raise InputError(f"The horizon must be 'free' or a whole number of steps, at least 1; got {horizon!r}.")
    if warmup is not None and warmup < 0:
        raise InputError(f"The warm-up cannot be negative; got {warmup}.")
    if learn and horizon not in ("free", 1):
        raise InputError(f"Learning predicts one step ahead, not {horizon}.")
    data = align(model, data)
    u, y = data.u, data.y
    if (learn or horizon != "free") and not np.isfinite(y).any():
        raise InputError(f"Only a free run can do without measured values of {quoted(model.outputs)}.")
    segments = data.segments(model.inputs)
    if not segments:
        raise InputError(f"No row has a value for every input ({quoted(model.inputs)}).")

    result = Prediction(data, 1 if learn else horizon, np.full(y.shape, np.nan), np.zeros(len(y), bool), model)
    cold: dict[bool, list[int]] = {True: [], False: []}  # Segments with no measured start, by whether they settled.
    inputs, outputs, by_column = model.profile.inputs, model.profile.outputs, np.asfortranarray(u)
    reach = input_reach(inputs, by_column)
    for segment in segments:
        measured = np.isfinite(y[segment][: model.history if warmup is None else warmup]).nonzero()[0]
        known = slice(segment.start, segment.start + (int(measured[-1]) + 1 if len(measured) else 0))
        rest = slice(known.stop, segment.stop)
        result.y[known] = y[known]
        if rest.start == rest.stop:
            continue
        with np.errstate(all="ignore"):
            if len(measured):
                state = result.model.start(u[known], y[known])
            else:
                steady = steady_state(result.model, u[rest.start])
                state = steady[0] if steady else model.rest(u[rest.start], stat(outputs, "mean"))
                cold[bool(steady)].append(rest.start)
            if learn:
                result.model, _, run = result.model.learn(state, u[rest], y[rest])
            else:
                run = _ahead(model, state, u[rest], y[rest], horizon)
        result.y[rest], result.predicted[rest] = run, True
        shown = y[known] if result.horizon == "free" else y[segment]
        if (row := first_runaway(outputs, run, reach, shown)) is not None:
            _cut_short(result, slice(rest.start + row, rest.stop))
    if not result.predicted.any():
        longest = max(segment.stop - segment.start for segment in segments)
        raise InputError(f"Too few rows: the longest unbroken stretch has {longest}, and the warm-up takes them all.")
    _report_starts(result, segments, cold)
    for message in chain(
        excursions(inputs, by_column), excursions(outputs, result.y), jumps(inputs, by_column, data.breaks)
    ):
        result.warn("extrapolation", message)
    return result


def free_run_error(model: Model, data: Recording, warmup: int | None = None) -> float:
    """One figure to rank models by: free-run RMSE over the output's deviation in `data`, averaged over outputs.

    It is infinite if the run diverges.
    """
    run = predict(model, data, "free", warmup)
    if run.diverged_at is not None:
        return np.inf
    measured = run.data.y[run.predicted]
    spread = np.nanstd(measured, axis=0)
    spread = np.where(spread > 0, spread, stat(model.profile.outputs, "scale"))
    return float(np.mean(np.sqrt(np.nanmean((run.y[run.predicted] - measured) ** 2, axis=0)) / spread))


def _ahead(model: Model, state: Array, u: Array, y: Array, horizon: Horizon) -> Array:
    if horizon == "free" or horizon >= len(u):
        return model.run(state, u)[1]
    if horizon == 1:
        return model.run(state, u, y)[1]
    predicted = np.empty_like(y)
    predicted[:horizon] = model.run(state, u[:horizon])[1]
    for first in range(0, len(u) - horizon, CHUNK):
        last = min(first + CHUNK, len(u) - horizon)
        states = model.run(state, u[first:last], y[first:last], trace=True)[0]
        state = states[-1].copy()
        for ahead in range(1, horizon + 1):
            states, predicted[first + horizon : last + horizon] = model.step(states, u[first + ahead : last + ahead])
    return predicted


def _cut_short(result: Prediction, rows: slice) -> None:
    result.y[rows] = np.nan
    if result.diverged_at is None:
        result.diverged_at = rows.start
        result.warn("diverged", f"The run diverged at step {rows.start}; the rest of that stretch has no prediction.")


def _report_starts(result: Prediction, segments: list[slice], cold: dict[bool, list[int]]) -> None:
    def steps(rows: list[int]) -> str:
        return ", ".join(map(str, rows[:5])) + (f" and {len(rows) - 5} more" if len(rows) > 5 else "")

    for name in result.data.inputs if segments != [slice(0, len(result.y))] else ():
        if missing := np.flatnonzero(np.isnan(result.data[name])).tolist():
            message = (
                f"The input '{name}' is missing at step {steps(missing)}: no prediction there, and a new start after."
            )
            result.warn("missing-input", message)
    if cold[True]:
        message = (
            f"With no measured output to start from, the run starts from steady state at step {steps(cold[True])}."
        )
        result.warn("steady-start", message)
    if cold[False]:
        message = (
            f"With no measured output to start from, and no steady state at these inputs, the run starts from the "
            f"training mean at step {steps(cold[False])}. Give the first measured rows, or its level may be wrong."
        )
        result.warn("no-steady-state", message)
