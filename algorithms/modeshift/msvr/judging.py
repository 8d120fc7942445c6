"""Judging a field model by replaying rows as if they were live."""

from typing import Any

import numpy as np

from modeshift.core.context import Context
from modeshift.core.lags import usable_rows
from modeshift.core.prediction import Prediction, predict
from modeshift.core.result import Grade, Notice, Result, Score, Table
from modeshift.data.recording import Array, Recording
from modeshift.errors import InputError
from modeshift.evaluation.scores import LAST_VALUE, last_value, score
from modeshift.evaluation.verdict import FAIR_FIT, MIN_ROWS, OPENINGS
from modeshift.msvr import figures
from modeshift.msvr.errors import FieldErrors, field_errors
from modeshift.msvr.estimator import replay
from modeshift.msvr.field import FieldModel
from modeshift.msvr.kl_lssvm import MAX_FITS, kl_lssvm

ONLINE, FROZEN, RIVAL = "Learning online", "Frozen model", "KL + LS-SVM"


def judge_replay(model: FieldModel, data: Recording, start: int, rows: str, ctx: Context) -> Result:
    """Score `model`, which was fitted to the rows before `start`, on the rest. `rows` says what those are."""
    learned, online = replay(model, data, ctx.part(0, 0.6), start)
    frozen = replay(model, data, ctx.part(0.6, 0.8), start, learn=False)[1]
    scored = _rows(online - data.y)
    if not scored.any():
        raise InputError(f"None of the {rows} rows has a reading that follows an earlier row, so none can be scored.")
    warm = _rows(online)
    predictions = {ONLINE: online, FROZEN: frozen, LAST_VALUE: last_value(Prediction(data, 1, online, warm, model)).y}
    ctx.progress(0.8, f"Running {RIVAL}")
    rival = _rival(model, data, start)
    if _rows(rival).sum() >= 0.9 * scored.sum():  # It needs every sensor, so dead ones rule it out.
        predictions[RIVAL] = rival

    late, body = data.take(slice(start, None)), figures.Body(model)
    runs = {name: np.where(scored[:, None], y, np.nan)[start:] for name, y in predictions.items()}
    errors = {name: field_errors(body.levels(late.y), body.levels(y)) for name, y in runs.items()}
    scores = [
        each
        for name, y in runs.items()
        for each in score(Prediction(late, 1, y, _rows(y), model), name, rows, baseline=name != ONLINE)
    ]
    free, caution = _free_run(model, data.take(slice(start - 1, None)), rows, scores[: len(model.outputs)])
    grade, verdict = _verdict(errors, int(scored.sum()), rows, body.unit)
    tnae = {name: e.tnae for name, e in errors.items()}
    return Result(
        verdict=verdict + (" Use it one step ahead only: its free run is poor." if caution and grade != "poor" else ""),
        grade=grade,
        values={
            "errors": {name: _summary(e) for name, e in errors.items()},
            "tnae": dict(zip(model.outputs, tnae[ONLINE], strict=True)),
            "replay": {name: learned.tally[name] - model.tally[name] for name in learned.tally if name != "rules"},
        },
        scores=scores + free,
        warnings=caution,
        tables=[_table(errors, body)],
        figures=[
            figures.heat_maps(body, late, runs[ONLINE]),
            figures.profile(body, late, runs[ONLINE]),
            figures.errors_in_time(late, errors),
            figures.along_body(body, "Error along the body", "TNAE", tnae, "TNAE is a sensor's mean absolute error."),
        ],
        prediction=Prediction(late, 1, runs[ONLINE], scored[start:], model).recording,
    )


def _rows(values: Array) -> np.ndarray:
    """Which rows have a value."""
    return np.isfinite(values).sum(axis=1) > 0


def _rival(model: FieldModel, data: Recording, start: int) -> Array:
    u, y = np.hsplit((data.values - model.centre) / model.scale, [n_u := len(model.inputs)])
    return kl_lssvm(u, y, usable_rows(data, 1), start) * model.scale[n_u:] + model.centre[n_u:]


def _free_run(model: FieldModel, data: Recording, rows: str, online: list[Score]) -> tuple[list[Score], list[Notice]]:
    """The frozen free run's scores, and a warning if it is poor for more reason than noise."""
    try:
        run = predict(model, data)
    except InputError:  # Missing inputs leave nothing to run on.
        return [], [Notice(code="one-step-only", message="Too many inputs are missing to test a free run.")]
    scores = score(run, FROZEN, rows, baseline=True)
    lost = [s for s, step in zip(scores, online, strict=True) if s.rmse and step.rmse and s.rmse > 1.5 * step.rmse]
    worst = min(lost, key=lambda s: s.fit or 0, default=None)
    if run.diverged_at is not None:
        fault = f"diverges at step {run.diverged_at}"
    elif worst and (worst.fit or 0) < FAIR_FIT:
        fault = f"misses '{worst.output}' by an RMSE of {worst.rmse:.3g} {worst.unit or ''}".strip()
    else:
        return scores, []
    message = f"This model is built to look one step ahead. Frozen, its free run on the {rows} rows {fault}."
    return scores, [Notice(code="one-step-only", message=f"{message} Do not simulate with it.")]


def _verdict(errors: dict[str, FieldErrors], count: int, rows: str, unit: str) -> tuple[Grade, str]:
    ours, naive = errors[ONLINE].rmse, errors[LAST_VALUE].rmse
    grade: Grade = "good" if ours < 0.9 * naive else "fair" if ours <= 1.05 * naive else "poor"
    if count < MIN_ROWS or rows == "training" or not naive:
        grade = "unknown"
    opening = "Hardly better than the last value" if grade == "fair" else OPENINGS[grade]
    return grade, (
        f"{opening}: predicting each of {count:,} {rows} rows one step ahead before learning it, the RMSE over all "
        f"sensors is {f'{ours:.3g} {unit}'.strip()}, against {naive:.3g} for repeating the last value."
    )


def _summary(errors: FieldErrors) -> dict[str, Any]:
    """RE is unbounded where a reading is near zero, so it gets the median."""
    rlne = np.nanmean(errors.rlne) if np.isfinite(errors.rlne).any() else None
    re = np.nanmedian(errors.re) if np.isfinite(errors.re).any() else None
    return {"rmse": errors.rmse, "tnae": np.nanmean(errors.tnae), "rlne": rlne, "re": re}


def _table(errors: dict[str, FieldErrors], body: figures.Body) -> Table:
    unit = f" [{body.unit}]" if body.unit else ""
    return Table(
        title="One-step errors over the whole field",
        columns=["Method", f"RMSE{unit}", f"Mean TNAE{unit}", "Mean RLNE", "Median RE"],
        rows=[[name, *_summary(e).values()] for name, e in errors.items()],
        caption=f"The frozen model learned nothing during the replay. {RIVAL} is the paper's rival, refitted to a "
        f"sliding window at every row (at most {MAX_FITS:,} times); it is left out if readings are often missing.",
    )
