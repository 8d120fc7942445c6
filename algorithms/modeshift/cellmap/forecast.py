"""How well a cell function predicts: its scores, its band, and the classes that follow from it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from modeshift.cellmap.choice import CellFunction
from modeshift.cellmap.classes import Classes
from modeshift.cellmap.equations import run_in
from modeshift.core.model import Model
from modeshift.core.prediction import Horizon, Prediction, predict
from modeshift.core.result import Score
from modeshift.data.recording import Array, Recording
from modeshift.errors import InputError
from modeshift.evaluation.scores import LAST_VALUE, last_value, score

BAND = (0.025, 0.975)
"""What the minimum and maximum of 39 draws cover, on average."""
RECENT = 20
"""About how many past errors set the band's width."""
ROUNDING = 1e-12
HORIZONS: tuple[Horizon, ...] = ("free", 1)


class Forecast(NamedTuple):
    run: Prediction
    """One step ahead."""
    band: Array
    """(2, rows, outputs): the lowest and highest prediction."""
    coverage: Array
    growth: Array
    """Each output's one-step RMSE, as a multiple of that on the known rows."""
    scores: list[Score]
    classes: dict[str, float]


def residuals(model: Model, data: Recording) -> Array:
    """The complete rows of one-step errors."""
    run = predict(model, data, 1, _warmup(data, model))
    errors = (run.data.y - run.y)[run.predicted]
    errors = errors[np.isfinite(errors).all(axis=1)]
    if not len(errors):
        raise InputError("The model predicts no row of this data, even one step ahead.")
    return errors


def forecast(function: CellFunction, known: Recording, unseen: Recording, rows: str, classes: Classes) -> Forecast:
    """Size the band on `known`, and judge everything on `unseen`, whose `rows` are named so."""
    models = {"Cell function": function.model}
    if function.armax and function.armax is not function.model:
        models["Linear ARMAX"] = function.armax
    warmup = _warmup(unseen, *models.values())
    runs = {(name, h): predict(model, unseen, h, warmup) for h in HORIZONS for name, model in models.items()}
    scores = [s for (name, _), run in runs.items() for s in score(run, name, rows, baseline=name != "Cell function")]
    run = runs["Cell function", 1]
    naive = last_value(run)
    scores += score(naive, LAST_VALUE, rows, baseline=True)

    keep = naive.predicted & np.isfinite(run.data.y + run.y).all(axis=1)
    if not keep.any():
        raise InputError("The model predicts none of the rows that it is to be judged on.")
    errors, before = (run.data.y - run.y)[keep], residuals(function.model, known)
    usual = np.sqrt(np.square(before).mean(axis=0)) + ROUNDING * np.nanmax(np.abs(known.y), axis=0)
    edges = np.quantile(before / _recent_size(before, usual), BAND, axis=0)[:, None] * _recent_size(errors, usual)
    coverage = ((errors >= edges[0]) & (errors <= edges[1])).mean(axis=0)
    band = np.full((2, *run.y.shape), np.nan)
    band[:, keep] = run.y[keep] + edges
    actual, predicted, repeated = (classes.classify(y[keep]) for y in (run.data.y, run.y, naive.y))
    centres = classes.projection(classes.centres)
    figures = {
        "right": np.mean(predicted == actual),
        "right_by_repeating": np.mean(repeated == actual),
        "rmse": np.sqrt(np.square(centres[predicted] - centres[actual]).sum(axis=1).mean()),
    }
    return Forecast(run, band, coverage, np.sqrt(np.square(errors).mean(axis=0)) / usual, scores, figures)


def _recent_size(errors: Array, usual: Array) -> Array:
    """The running RMS of the errors before each row. Plants have calm and rough spells, which no one width covers."""
    fading = 1 - 1 / RECENT
    squares = lfilter([0, 1 - fading], [1, -fading], np.square(errors / usual) - 1, axis=0) + 1
    return usual * np.sqrt(squares + 0.01)


def _warmup(data: Recording, *models: Model) -> int:
    typical = np.median([rows.stop - rows.start for rows in data.segments(data.inputs)] or [0])
    return max(run_in(int(typical)), *(model.history for model in models))
