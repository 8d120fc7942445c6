"""Turning scores into a grade and a sentence or two."""

from dataclasses import replace

import numpy as np

from modeshift.core.prediction import Prediction, predict
from modeshift.core.profile import stat
from modeshift.core.result import PARTLY_TRAINING, Grade, Score
from modeshift.core.screening import screen
from modeshift.data.recording import quoted
from modeshift.evaluation.checks import Finding
from modeshift.evaluation.scores import score

GOOD_FIT, FAIR_FIT = 75, 40
MIN_ROWS = 20
QUIET = 0.25
"""Rows are too quiet to judge by fit if the output moves less than this share of its training deviation."""
WORST_FIRST: tuple[Grade, ...] = ("poor", "unknown", "fair", "good")
OPENINGS = {
    "good": "A good model",
    "fair": "Use with care",
    "poor": "Do not use this model",
    "unknown": "Not proven",
}


def worst(*grades: Grade) -> Grade:
    return min(grades, key=WORST_FIRST.index)


def verdict(run: Prediction, rows: str, warmup: int, findings: list[Finding], rival: list[Score]) -> tuple[Grade, str]:
    """Judge a free run by its worst output. `rival` holds the free-run scores of a linear baseline, if any."""
    if run.diverged_at is not None:
        return "poor", f"Do not use this model: its free run on the {rows} rows diverged at step {run.diverged_at}."
    channels = {channel.name: channel for channel in run.model.profile.outputs}
    judged = [_grade(s, channels[s.output].scale, run) for s in score(run, "", rows) if s.rmse is not None]
    grade, weakest, remark = min(judged, key=lambda j: (WORST_FIRST.index(j[0]), j[1].fit or 0))

    unit = f" {weakest.unit}" if weakest.unit else ""
    output = f"'{weakest.output}'" if len(judged) == 1 else f"its weakest output, '{weakest.output}',"
    fit = "" if weakest.fit is None else f" (fit {weakest.fit:.{int(weakest.fit >= 99)}f}%)"
    facts = f"in free run on {weakest.count:,} {rows} rows, {output} has an RMSE of {weakest.rmse:.3g}{unit}{fit}."

    if grade == "poor" and not remark and (clean := _fit_without_spikes(run)) >= GOOD_FIT:
        grade, remark = "unknown", f"Spikes in the measurements cause that. Without them the fit is {clean:.0f}%."
    if grade != "good" and not remark and (offset := _offset(run, weakest.output)):
        amiss = f"{abs(offset):.3g}{unit} too {'high' if offset > 0 else 'low'}"
        remark = f"It follows the moves, but reads {amiss} in the last three quarters of these rows."
    if not remark and (ignored := _ignoring_inputs(run, warmup)):
        grade, remark = "poor", f"The inputs explain nothing of {quoted(ignored)}, however good the one-step score."
    if rows in ("training", PARTLY_TRAINING):
        grade, remark = worst(grade, "unknown"), "It was fitted to these rows, so check it on other data."
    for finding in findings:
        if finding.verdict and worst(grade, finding.ceiling) == finding.ceiling:
            grade, remark = finding.ceiling, finding.verdict
    linear = next((s.rmse for s in rival if s.output == weakest.output), None)
    if not remark and linear and weakest.rmse and linear < 0.9 * weakest.rmse and (weakest.fit or 0) < 99.9:
        remark = f"A linear model does better ({linear:.3g}{unit})."
    return grade, f"{OPENINGS[grade]}: {facts} {remark}".strip()


def _grade(s: Score, trained_deviation: float, run: Prediction) -> tuple[Grade, Score, str]:
    assert s.rmse is not None
    if np.nanstd(run.data[s.output][run.predicted]) < QUIET * trained_deviation:
        near = 100 * (1 - s.rmse / trained_deviation) >= GOOD_FIT
        if s.fit is None or (near and s.fit < GOOD_FIT):
            return (
                "unknown" if near else "poor",
                s,
                "The output hardly moves in these rows; check the model on livelier data.",
            )
    assert s.fit is not None
    grade: Grade = "good" if s.fit >= GOOD_FIT else "fair" if s.fit >= FAIR_FIT else "poor"
    if s.count < MIN_ROWS:
        return worst(grade, "unknown"), s, "These are too few rows to be sure."
    return grade, s, ""


def _fit_without_spikes(run: Prediction) -> float:
    """That of the weakest output."""
    return min(s.fit or 0 for s in score(replace(run, data=screen(run.data)[0]), "", "") if s.rmse is not None)


def _offset(run: Prediction, output: str) -> float | None:
    """The mean error, if without it the fit would be good. A run needs some rows to reach its own level."""
    rows = np.flatnonzero(run.predicted & np.isfinite(run.data[output]))
    later = rows[len(rows) // 4 :]
    measured, errors = run.data[output][later], run[output][later] - run.data[output][later]
    allowed = (1 - GOOD_FIT / 100) * measured.std()
    return float(errors.mean()) if errors.std() < allowed < abs(errors.mean()) else None


def _ignoring_inputs(run: Prediction, warmup: int) -> list[str]:
    """The outputs that are predicted as well with every input frozen at its training mean."""
    data, profile = run.data, run.model.profile
    u = data.u[run.predicted]
    if not (u.std(axis=0) > QUIET * stat(profile.inputs, "scale")).any():
        return []
    frozen = replace(data, values=np.hstack([np.where(np.isnan(data.u), np.nan, stat(profile.inputs, "mean")), data.y]))
    runs = [
        run,
        predict(run.model, frozen, "free", warmup),
        *(predict(run.model, d, 1, warmup) for d in (data, frozen)),
    ]
    ignored = []
    for free, free_frozen, ahead, ahead_frozen in zip(*(score(r, "", "") for r in runs), strict=True):
        no_help = [
            a.rmse and b.rmse and b.rmse < 1.02 * a.rmse for a, b in ((free, free_frozen), (ahead, ahead_frozen))
        ]
        if no_help[0] or (no_help[1] and (free.fit or 0) < FAIR_FIT):
            ignored.append(free.output)
    return ignored
