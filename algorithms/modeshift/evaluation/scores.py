"""Scores, each of which names its horizon and its rows."""

from dataclasses import replace

import numpy as np

from modeshift.core.prediction import Prediction
from modeshift.core.result import Score

LAST_VALUE = "Repeat the last value"


def score(prediction: Prediction, model: str, rows: str, *, baseline: bool = False) -> list[Score]:
    """One score for each output, over the predicted rows at which it was measured."""
    scores = []
    for name, predicted in zip(prediction.data.outputs, prediction.y.T, strict=True):
        measured = prediction.data[name]
        keep = prediction.predicted & np.isfinite(measured)
        measured, predicted = measured[keep], predicted[keep]
        figures = {}
        if len(measured) and prediction.diverged_at is None:
            rmse = np.sqrt(np.mean((predicted - measured) ** 2))
            figures = {
                "rmse": rmse,
                "fit": 100 * (1 - rmse / measured.std()) if np.ptp(measured) else None,
                "md": np.abs(predicted - measured).max(),
                "a": abs(prediction.data.conditions.get(name, measured.mean()) - predicted.mean()),
            }
        unit = prediction.data.signal(name).unit
        about = {"model": model, "output": name, "unit": unit, "horizon": prediction.horizon, "rows": rows}
        scores.append(
            Score(**about, **figures, count=len(measured), diverged_at=prediction.diverged_at, baseline=baseline)
        )
    return scores


def last_value(like: Prediction) -> Prediction:
    """The forecast that repeats the newest measurement which `like` could use, on the same rows."""
    measured = like.data.y
    index = np.arange(len(measured))
    newest = np.maximum.accumulate(np.where(np.isfinite(measured), index[:, None], -1), axis=0)
    started = np.maximum.accumulate(np.where(like.predicted, -1, index))
    usable = started if like.horizon == "free" else np.maximum(started, index - like.horizon)
    source = newest[usable.clip(0)]
    y = np.take_along_axis(measured, source.clip(0), axis=0)
    known = (usable >= 0) & (source >= 0).all(axis=1)
    return replace(like, y=y, predicted=like.predicted & known, diverged_at=None, warnings=[])
