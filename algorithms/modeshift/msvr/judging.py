"""Judging a field model by replaying rows as if they were live."""

from dataclasses import replace
from typing import Any

import numpy as np

from modeshift.core.context import Context
from modeshift.core.lags import usable_rows
from modeshift.core.prediction import Prediction, predict
from modeshift.core.result import Grade, Notice, Result, Score, Table
from modeshift.data.recording import Array, Recording, quoted
from modeshift.errors import InputError
from modeshift.evaluation.scores import LAST_VALUE, last_value, score
from modeshift.evaluation.verdict import FAIR_FIT, MIN_ROWS, OPENINGS
from modeshift.msvr import figures
from modeshift.msvr.errors import FieldErrors, field_errors
from modeshift.msvr.estimator import replay
from modeshift.msvr.field import FieldModel
from modeshift.msvr.kl_lssvm import MAX_FITS, kl_lssvm

ONLINE, FROZEN, RIVAL = "Learning online", "Frozen model", "Paper's rival (KL + LS-SVM)"
LEAP = 20
"""A move this many times both a sensor's deviation and its larger moves is an outage or an error code."""
GOOD, NO_GAIN, POOR = 0.9, 0.97, 1.1
"""RMSE as a share of the naive forecast's."""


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
    leaps = _leaps(data.y - predictions[LAST_VALUE], model.scale[len(model.inputs) :])
    judged = replace(data, values=np.hstack([data.u, np.where(leaps, np.nan, data.y)]))
    runs = {name: np.where(scored[:, None] & ~leaps, y, np.nan)[start:] for name, y in predictions.items()}
    errors = {name: field_errors(body.levels(late.y), body.levels(y)) for name, y in runs.items()}
    measured = judged.take(slice(start, None))
    scores = [
        each
        for name, y in runs.items()
        for each in score(Prediction(measured, 1, y, _rows(y), model), name, rows, baseline=name != ONLINE)
    ]
    free, caution = _free_run(model, judged.take(slice(start - 1, None)), rows, scores[: len(model.outputs)])
    grade, verdict = _verdict(errors, scores, rows, body)
    tnae = {name: e.tnae for name, e in errors.items()}
    return Result(
        verdict=verdict + (" Do not simulate with it: its free run is poor." if caution and grade != "poor" else ""),
        grade=grade,
        values={
            "errors": {name: _summary(e) for name, e in errors.items()},
            "tnae": dict(zip(model.outputs, tnae[ONLINE], strict=True)),
            "replay": {name: learned.tally[name] - model.tally[name] for name in learned.tally if name != "rules"},
        },
        scores=scores + free,
        warnings=caution + _unscored(model, leaps[start:]),
        tables=[_table(errors, body)],
        figures=[
            figures.heat_maps(body, late, runs[ONLINE]),
            figures.profile(body, late, runs[ONLINE]),
            figures.errors_in_time(body, late, errors),
            figures.along_body(body, "Error along the body", "TNAE", tnae, "TNAE is a sensor's mean absolute error."),
        ],
        prediction=Prediction(
            late, 1, np.where(scored[:, None], online, np.nan)[start:], scored[start:], model
        ).recording,
    )


def _rows(values: Array) -> np.ndarray:
    """Which rows have a value."""
    return np.isfinite(values).sum(axis=1) > 0


def _leaps(moves: Array, scale: Array) -> np.ndarray:
    """The readings at and just after leaps. A few of them would decide every score."""
    sizes = np.nan_to_num(np.abs(moves))
    usual = [np.quantile(size[size > 0], 0.9) if size.any() else 0 for size in sizes.T]
    at = sizes > LEAP * np.maximum(usual, scale)
    return at | np.roll(at, 1, axis=0)


def _unscored(model: FieldModel, leaps: np.ndarray) -> list[Notice]:
    where = quoted([name for name, own in zip(model.outputs, leaps.T, strict=True) if own.any()], 4)
    message = f"{leaps.sum():,} readings of {where} are not scored: they lie at leaps, as of an outage or a fault."
    return [Notice(code="spikes", message=message)] if leaps.any() else []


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


def _verdict(errors: dict[str, FieldErrors], scores: list[Score], rows: str, body: figures.Body) -> tuple[Grade, str]:
    """Each sensor counts equally, against the better of two naive forecasts: its last value and its mean."""
    ours, last = ([s for s in scores if s.model == name] for name in (ONLINE, LAST_VALUE))
    ratios = {
        s.output: (s.rmse / naive.rmse, 1 - s.fit / 100)
        for s, naive in zip(ours, last, strict=True)
        if s.rmse is not None and s.fit is not None and naive.rmse
    }
    count, pooled = max(s.count for s in ours), f"{errors[ONLINE].rmse:.3g} {body.unit}".strip()
    facts = (
        f"predicting each of {count:,} {rows} rows before learning it, the RMSE over all sensors is {pooled}, "
        f"against {errors[LAST_VALUE].rmse:.3g} for repeating the last value."
    )
    if count < MIN_ROWS or rows == "training" or not ratios:
        return "unknown", f"{OPENINGS['unknown']} one step ahead: {facts}"
    table = np.array(list(ratios.values()))
    each, naive = table.max(axis=1), ("the last value", "a constant")[table.mean(axis=0).argmax()]
    if np.mean(each < GOOD) >= 0.5 and (behind := [name for name, pair in ratios.items() if max(pair) > POOR]):
        return "fair", f"Good one step ahead, except at {quoted(behind, 4)}: {facts}"
    if each.mean() < GOOD:
        return "good", f"Good one step ahead: {facts}"
    if each.mean() > POOR:
        return "poor", f"Worse than {naive}, even one step ahead: {facts}"
    idle = " The inputs explain nothing." * bool(body.model.inputs and each.min() > NO_GAIN)
    return "fair", f"Hardly better than {naive}, one step ahead: {facts}{idle}"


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
        caption="TNAE is a sensor's mean absolute error; RLNE and RE are relative errors, of a whole profile and of "
        "one reading. The frozen model learned nothing during the replay. The rival is a support vector machine on "
        f"the field's main shapes, refitted to a sliding window at every row (at most {MAX_FITS:,} times); it is left "
        "out if readings are often missing.",
    )
