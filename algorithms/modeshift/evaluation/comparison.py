"""Saved models on data that a user brings, overall and for each file or mode."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.prediction import predict
from modeshift.core.result import Result, Table
from modeshift.core.task import Task
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift.evaluation.fitting import linear_baseline
from modeshift.evaluation.judge import judge
from modeshift.evaluation.scores import score
from modeshift.linear.model import ArxModel


def compare(task: Task, ctx: Context, warmup: int | None, at: Mapping[str, float]) -> Result:
    """Judge the task's models on all its data. `values["matrix"][model][recording]` is each pair's free-run fit."""
    models, data = task.named_models, task.data
    if warmup is None:
        warmup = max(model.history for model in task.models)
    ctx.progress(0.1, "Simulating")
    seen = all(_trained_on(model, data) for model in task.models)
    result = judge(models, data, rows="training" if seen else "test", warmup=warmup, at=at)

    ctx.progress(0.7, "Fitting a linear model to compare with")
    if not any(isinstance(model, ArxModel) for model in task.models):
        for name, linear in linear_baseline(task.models[0], data, ctx.part(0.7, 0.9)).items():
            run = predict(linear, data, "free", max(warmup, linear.history))
            result.scores += score(run, f"{name} fitted to these rows", "training", baseline=True)

    labels = [recording.name for recording in task.recordings]
    if len(set(labels)) < len(labels) or not all(labels):
        labels = [f"{number}. {label}".strip() for number, label in enumerate(labels, 1)]
    matrix = {
        name: {label: _cell(model, part, warmup) for label, part in zip(labels, task.recordings, strict=True)}
        for name, model in models.items()
    }
    result.values |= {"matrix": matrix}
    if len(labels) > 1:
        rows = [[name, *map(_show, cells.values())] for name, cells in matrix.items()]
        caption = "The mean over the outputs. 100% is perfect; 0% is no better than the measured mean."
        result.tables.insert(
            0, Table(title="Free-run fit on each", columns=["Model", *labels], rows=rows, caption=caption)
        )
    return result


def _cell(model: Model, data: Recording, warmup: int) -> dict[str, Any]:
    try:
        run = predict(model, data, "free", warmup)
    except InputError:  # This recording is shorter than the warm-up; the whole has already been checked.
        return {"fit": None, "rmse": {}, "diverged_at": None, "training": False}
    scores = score(run, "", "")
    fits = [s.fit for s in scores if s.fit is not None]
    return {
        "fit": np.mean(fits) if fits else None,
        "rmse": {s.output: s.rmse for s in scores},
        "diverged_at": run.diverged_at,
        "training": _trained_on(model, data),
    }


def _show(cell: dict[str, Any]) -> str | None:
    if cell["diverged_at"] is not None:
        return f"diverged at step {cell['diverged_at']}"
    return None if cell["fit"] is None else f"{cell['fit']:.1f}%" + " (its training rows)" * cell["training"]


def _trained_on(model: Model, data: Recording) -> bool:
    """Whether these are the very rows behind the model, going by the outputs' statistics."""
    columns = [(channel, data[channel.name][np.isfinite(data[channel.name])]) for channel in model.profile.outputs]
    return all(
        len(values) and np.allclose([values.mean(), values.std()], [channel.mean, channel.std], rtol=1e-9, atol=0)
        for channel, values in columns
    )
