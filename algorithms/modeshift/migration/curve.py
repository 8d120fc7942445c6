"""The error against the number of samples used, which tells how long the next test must run."""

import contextlib
from collections.abc import Callable, Mapping

import numpy as np

from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.prediction import predict
from modeshift.core.result import Result
from modeshift.data.recording import Array, Recording
from modeshift.errors import InputError
from modeshift.evaluation.figures import colour, line, panels
from modeshift.evaluation.responses import duration
from modeshift.evaluation.scores import score

FEWEST, MOST, POINTS = 10, 10_000, 7
MANY_PATHS = 30
"""With more pairs of an input and an output, each fit is slow, so the curve has every other point."""
NEARLY = 1.2
"""Enough rows bring the error within this factor of the last point's."""

Method = Callable[[Recording], Model | None]


def add_curve(
    result: Result, methods: Mapping[str, Method], training: Recording, unseen: Recording, warmup: int, ctx: Context
) -> None:
    """Score each method, given ever more of the first `training` rows, on the same unseen rows. The first is ours."""
    if len(training) < 5 * FEWEST:
        return
    counts = np.geomspace(FEWEST, min(len(training), MOST), POINTS).round().astype(int)
    if len(unseen.inputs) * len(unseen.outputs) > MANY_PATHS:
        counts = counts[::2]

    def errors(count: int) -> list[Array]:
        return [_errors(method, training.take(slice(count)), unseen, warmup) for method in methods.values()]

    table = np.array(ctx.map(errors, counts, "Trying fewer rows")).transpose(1, 2, 0)
    near = (table[0] <= NEARLY * table[0, :, -1:]).all(axis=0)
    if not near[-1]:
        return
    enough = int(counts[-np.logical_and.accumulate(near[::-1]).sum()])
    span = f"{enough:,} rows" + (f" ({duration(enough * training.sample_time)})" if training.sample_time else "")
    advice = (
        f"A test of about {span} comes within {NEARLY - 1:.0%} of the error from {counts[-1]:,} rows."
        if enough < counts[-1]
        else f"The error is still falling at {span}, so a longer test should help."
    )
    rows = [
        (
            f"RMSE of {unseen.signal(output).label}",
            [line(counts, table[i, j], name, colour(i), mode="lines+markers") for i, name in enumerate(methods)],
        )
        for j, output in enumerate(unseen.outputs)
    ]
    caption = f"Free-run error on the same {len(unseen) - warmup:,} unseen rows. {advice}"
    xaxis = {"title": {"text": "First rows used"}, "type": "log", "tickvals": counts.tolist()}
    figure = panels("Error against rows used", rows, xaxis, caption)
    log = {"type": "log", "tickformat": ".1~g"}
    figure.layout |= {key: axis | log for key, axis in figure.layout.items() if key.startswith("yaxis")}
    result.figures.insert(1, figure)
    rmse = {name: dict(zip(unseen.outputs, each, strict=True)) for name, each in zip(methods, table, strict=True)}
    result.values |= {"curve": {"rows": counts, "rmse": rmse}, "enough_rows": enough if enough < counts[-1] else None}


def _errors(method: Method, training: Recording, unseen: Recording, warmup: int) -> Array:
    """NaN where the rows gave no model, or it diverged."""
    with contextlib.suppress(InputError):
        if model := method(training):
            return np.array([s.rmse for s in score(predict(model, unseen, "free", warmup), "", "")], float)
    return np.full(len(unseen.outputs), np.nan)
