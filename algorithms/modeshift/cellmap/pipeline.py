"""C-GCM from data to result."""

from __future__ import annotations

import contextlib
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from modeshift.cellmap import figures, report
from modeshift.cellmap.armax import Armax
from modeshift.cellmap.basins import MAX_STEPS, map_basins, sweep
from modeshift.cellmap.choice import CellFunction, Family, choose, second_opinion
from modeshift.cellmap.classes import Classes, find_classes
from modeshift.cellmap.equations import MIN_ROWS
from modeshift.cellmap.forecast import Forecast, forecast, residuals
from modeshift.cellmap.plane import Plane
from modeshift.cellmap.risk import assess
from modeshift.core.context import Context
from modeshift.core.prediction import align
from modeshift.core.result import NextStep, Notice, Result
from modeshift.core.sufficiency import require_rows
from modeshift.core.task import Task
from modeshift.data.notes import counted
from modeshift.data.recording import Array, Recording, quoted
from modeshift.data.regimes import MIN_STAY, long_stays
from modeshift.data.spikes import blank_wild
from modeshift.errors import InputError
from modeshift.evaluation.fitting import TRAINING_SHARE
from modeshift.evaluation.proposals import MOST_CONDITIONS, as_modes
from modeshift.linear.structure import excerpt

MAX_ROWS = 100_000
"""The most rows that back the map."""
MAX_CELLS_PER_AXIS = 1024
SWEEP_VALUES = 25

Range = Annotated[list[float | None], Field(min_length=2, max_length=2)]


class Settings(Armax):
    hold: dict[str, float] = Field(
        {}, description='Values at which to hold inputs, such as {"valve": 40}. Others stay at their medians.'
    )
    limits: dict[str, Range] = Field(
        {}, description='Safe ranges of outputs, such as {"level": [2, 8]}, with null for an open end. Gives the risk.'
    )
    horizon: int = Field(100, ge=1, le=10_000, description="The samples within which the risk is counted.")
    sweep: str | None = Field(None, description="The input to sweep over its range. Empty: the first that varies.")
    cell_function: Family = Field(
        "auto", description="auto takes the linear ARMAX unless a polynomial validates better. Unused given a model."
    )
    cells: int | None = Field(
        None, ge=4, le=MAX_CELLS_PER_AXIS, description="Cells along each axis. Empty: 400 on one axis, 100 on two."
    )
    steps: int | None = Field(
        None, ge=1, le=MAX_STEPS, description="Samples in one transition. Empty: about one time constant."
    )
    classes: Literal["clusters", "modes"] = Field(
        "clusters", description="Find the pattern classes by DBSCAN, or take each mode or file as one."
    )
    eps: float | None = Field(
        None, ge=1e-3, description="DBSCAN's reach, in standard deviations. Empty: chosen from the data."
    )
    smoothing: int = Field(1, ge=1, le=10_000, description="Samples to average before clustering. 1: no filter.")


def map_cells(settings: Settings, ctx: Context, task: Task) -> Result:
    whole, wild = blank_wild(align(task.models[0], task.data) if task.models else task.data)
    data = excerpt(whole, MAX_ROWS, blocks=16)
    _check(data)
    u, limits, swept = _held(settings, data), _limits(settings, data), _swept(settings, data)
    ctx.progress(0.0, "Finding the pattern classes")
    modes = [(part.name or f"Mode {i}", len(part)) for i, part in enumerate(task.recordings, 1)]
    given = modes if settings.classes == "modes" else None
    classes = find_classes(whole, smoothing=settings.smoothing, eps=settings.eps, modes=given)

    def fit(rows: Recording, part: Context) -> CellFunction:
        return CellFunction(task.models[0]) if task.models else choose(rows, settings, settings.cell_function, part)

    function = fit(data, ctx.part(0.05, 0.3))
    if task.models:
        function = function._replace(witnesses=second_opinion(data, ctx.part(0.05, 0.3)))
    judged = None
    if task.test:
        judged = forecast(function, data, task.test, "test", classes)
    else:
        with contextlib.suppress(InputError):  # Too few rows to hold any out.
            early, late = data.split_in_time(TRAINING_SHARE)
            _check(early)
            rows = "given" if task.models else "held-out"
            judged = forecast(fit(early, ctx.part(0.3, 0.5)), early, late, rows, classes)
    judged = judged or forecast(function, data, data, "given" if task.models else "training", classes)

    plane = Plane(function.model, data)
    basins = map_basins(
        plane, u, ctx.part(0.5, 0.75), witnesses=function.witnesses, cells=settings.cells, steps=settings.steps
    )
    risk = None
    if settings.limits:
        risk = assess(basins, limits, settings.horizon, residuals(function.model, data), ctx.part(0.75, 0.9))
    result = report.summarise(basins, function, judged, risk)
    if swept:
        column = data.inputs.index(swept)
        values = np.linspace(np.nanmin(data[swept]), np.nanmax(data[swept]), SWEEP_VALUES)
        branches = sweep(basins, column, values, function.witnesses, ctx.part(0.9, 1))
        result.values |= {"sweep": report.sweep_values(data, swept, values, branches)}
        result.figures.append(figures.sweep_figure(data, swept, u[column], branches))
    _add_classes(result, classes, judged, plane, [] if given else [rows for _, rows in modes])
    for name, count in wild.items():
        result.warnings.append(Notice(code="spikes", message=f"'{name}' has {counted(count, 'wild value')}, left out."))
    if basins.usual is not None:
        hold = {name: float(f"{value:.6g}") for name, value in zip(data.inputs, basins.usual, strict=True)}
        params = settings.model_dump(mode="json", exclude_defaults=True) | {"hold": hold}
        label = "Map where the plant often ran"
        result.next_steps.insert(0, NextStep(label=label, plugin="c-gcm", params=params, with_model=bool(task.models)))
    if not task.models:
        result.model = function.model
    return result


def _add_classes(result: Result, classes: Classes, judged: Forecast, plane: Plane, lengths: list[int]) -> None:
    """With the `lengths` of the recordings, classes in which the plant stays are also proposed as modes."""
    result.values |= report.class_values(classes, judged)
    result.tables.append(report.class_table(classes, judged))
    result.figures += [figures.class_figure(classes, plane), figures.band_figure(judged)]
    stays = long_stays(classes.labels, MIN_STAY)
    if lengths and stays.max() > 0:
        result.modes = as_modes(classes.data, stays, classes.data.outputs[:MOST_CONDITIONS], lengths)


def _check(data: Recording) -> None:
    require_rows(data, MIN_ROWS, "a map", depth=1)


def _held(settings: Settings, data: Recording) -> Array:
    if unknown := [name for name in settings.hold if name not in data.inputs]:
        raise InputError(f"A value to hold is given for {quoted(unknown)}, but the inputs are {quoted(data.inputs)}.")
    return np.array([settings.hold.get(name, np.nanmedian(data[name])) for name in data.inputs], float)


def _limits(settings: Settings, data: Recording) -> Array:
    if unknown := [name for name in settings.limits if name not in data.outputs]:
        raise InputError(f"Limits are given for {quoted(unknown)}, but the outputs are {quoted(data.outputs)}.")
    given = np.array([settings.limits.get(name, [None, None]) for name in data.outputs], float).T
    limits = np.where(np.isnan(given), [[-np.inf], [np.inf]], given)
    if crossed := [name for name, (low, high) in zip(data.outputs, limits.T, strict=True) if low >= high]:
        raise InputError(f"The lower limit of {quoted(crossed)} must be below its upper limit.")
    return limits


def _swept(settings: Settings, data: Recording) -> str | None:
    moving = [name for name in data.inputs if np.nanmax(data[name]) > np.nanmin(data[name])]
    if settings.sweep and settings.sweep not in moving:
        raise InputError(f"'{settings.sweep}' cannot be swept: the inputs that vary are {quoted(moving)}.")
    return settings.sweep or next(iter(moving), None)
