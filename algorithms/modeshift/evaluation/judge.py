"""Judging any models on any data."""

from collections.abc import Mapping

import numpy as np

from modeshift.core.model import Model
from modeshift.core.prediction import Prediction, predict
from modeshift.core.result import Notice, Result, Score
from modeshift.data.recording import Recording, quoted
from modeshift.errors import InputError
from modeshift.evaluation import diagnostics, responses
from modeshift.evaluation.checks import check_data
from modeshift.evaluation.scores import LAST_VALUE, last_value, score
from modeshift.evaluation.verdict import verdict


def judge(
    models: Mapping[str, Model],
    data: Recording,
    *,
    rows: str = "test",
    warmup: int | None = None,
    baselines: Mapping[str, Model] | None = None,
    training: Recording | None = None,
    at: Mapping[str, float] | None = None,
) -> Result:
    """Score named models on the same rows, best first, and give a verdict on the best.

    `rows` says what the rows are. `baselines` only stand beside the models. `training` is checked for excitation
    and feedback. `at` is the operating point of the step responses.
    """
    baselines = baselines or {}
    if warmup is None:
        warmup = max(model.history for model in (*models.values(), *baselines.values()))
    free = {name: predict(model, data, "free", warmup) for name, model in {**models, **baselines}.items()}
    for run in free.values():
        if unmeasured := [name for name in run.data.outputs if not np.isfinite(run.data[name][run.predicted]).any()]:
            raise InputError(f"There is no measured value of {quoted(unmeasured)} to score against.")
    free_scores = {name: score(run, name, rows, baseline=name in baselines) for name, run in free.items()}
    ranked = sorted(models, key=lambda name: _rank(free_scores[name], free[name]))
    best, free = ranked[0], {name: free[name] for name in (*ranked, *baselines)}
    one_step = {name: predict(run.model, data, 1, warmup) for name, run in free.items()}

    findings = check_data(training) if training is not None else []
    rival = [s for name in baselines for s in free_scores[name]]
    grade, sentence = verdict(free[best], rows, warmup, findings, rival)
    outputs = tuple(dict.fromkeys(output for model in models.values() for output in model.outputs))
    figures = [
        diagnostics.run_figure(free, outputs, rows),
        diagnostics.horizon_figure(free, warmup),
        diagnostics.residual_figure(one_step[best]),
    ]
    result = Result(
        verdict=f"'{best}' is the best of {len(models)}. {sentence}" if len(models) > 1 else sentence,
        grade=grade,
        values={
            "warmup": warmup,
            "bands": {name: band._asdict() for name, band in diagnostics.bands(free[best]).items()},
        },
        scores=[
            *(s for name in free for s in free_scores[name]),
            *(s for name, run in one_step.items() for s in score(run, name, rows, baseline=name in baselines)),
            *score(last_value(one_step[best]), LAST_VALUE, rows, baseline=True),
        ],
        warnings=[finding.notice for finding in findings] + _warnings({name: free[name] for name in ranked}),
        figures=[figure for figure in figures if figure],
        prediction=free[best].recording,
    )
    add_responses(result, {name: models[name] for name in ranked}, at)
    return result


def add_responses(result: Result, models: Mapping[str, Model], at: Mapping[str, float] | None = None) -> None:
    """Put the models' step responses in a result, in place of any that it has."""
    found = {name: responses.step_responses(model, at) for name, model in models.items()}
    if not all(found.values()):
        return
    first = next(iter(models.values()))
    levels = zip(first.inputs, responses.operating_point(first, at), strict=True)
    point = ", ".join(f"{name} = {value:.4g}" for name, value in levels)
    table = responses.response_table(found, first.profile.sample_time, point)
    figure = responses.response_figure(found, first.profile.sample_time)
    result.values |= {"responses": responses.response_values(next(iter(found.values())))}
    result.tables = [*(old for old in result.tables if old.title != table.title), table]
    result.figures = [*(old for old in result.figures if old.title != figure.title), figure]


def _rank(scores: list[Score], run: Prediction) -> float:
    spreads = {name: np.nanstd(run.data[name]) or 1.0 for name in run.data.outputs}
    return float(np.mean([np.inf if s.rmse is None else s.rmse / spreads[s.output] for s in scores]))


def _warnings(runs: Mapping[str, Prediction]) -> list[Notice]:
    return [
        Notice(code=notice.code, message=f"{name}: {notice.message}") if len(runs) > 1 else notice
        for name, run in runs.items()
        for notice in run.warnings
    ]
