import numpy as np

from modeshift.core.context import Context
from modeshift.core.estimator import MIN_ROWS
from modeshift.core.plugin import Needs, Plugin, Role
from modeshift.core.result import Notice, Result
from modeshift.core.task import Task
from modeshift.data.recording import Recording, quoted
from modeshift.errors import InputError
from modeshift.evaluation.checks import check_data
from modeshift.evaluation.verdict import worst
from modeshift.msvr import adaptive, published  # noqa: F401  (registers the kinds)
from modeshift.msvr.estimator import Msvr, teaching
from modeshift.msvr.figures import Body
from modeshift.msvr.judging import judge_replay
from modeshift.msvr.rule_base import rule_figures, rule_table

CHECKED = 4
"""Sensors, evenly spread, that are checked for feedback."""


class FitMsvr(Plugin):
    """Follow many sensors along one body, one step ahead, learning from every sample as the plant drifts."""

    id = "msvr"
    title = "Online field model (3D fuzzy MSVR)"
    role = Role.FIT
    params = Msvr
    needs = Needs(inputs=False, takes_test=True)
    rank = 40

    def run(self, params: Msvr, ctx: Context, task: Task) -> Result:
        params.check(task.data)
        params, data = _live_sensors(params, task.data, task.data)
        model = params.build(data, ctx.part(0, 0.3))
        if task.test:
            test = task.test.select(data.inputs, data.outputs)
            rows = "training" if np.array_equal(data.values, test.values, equal_nan=True) else "test"
            result = judge_replay(model, Recording.concat([data, test]), len(data), rows, ctx.part(0.3, 1))
        else:
            usable = np.flatnonzero(teaching(data))
            if len(usable) < 2 * MIN_ROWS:
                raise InputError(f"Too few rows: {len(usable)} are usable, and a fit and replay need {2 * MIN_ROWS}.")
            start = int(usable[max(int(params.offline_share * len(usable)), MIN_ROWS)])
            early_params, known = _live_sensors(params, data, data.take(slice(start)))
            early = early_params.build(known.take(slice(start)), ctx.part(0.3, 0.5))
            result = judge_replay(early, known, start, "held-out", ctx.part(0.5, 1))
        result.model = model
        result.values |= {"structure": model.describe(), **model.tally}
        findings = check_data(data.select(data.inputs, data.outputs[:: -(-len(data.outputs) // CHECKED)]))
        result.warnings += _missing(task.data) + [finding.notice for finding in findings]
        if doubt := next((finding.verdict for finding in findings if finding.ceiling == "poor"), ""):
            result.verdict, result.grade = f"{result.verdict} {doubt}", worst(result.grade, "fair")
        result.tables.append(rule_table(Body(model)))
        result.figures += rule_figures(Body(model))
        return result


def _live_sensors(params: Msvr, data: Recording, seen: Recording) -> tuple[Msvr, Recording]:
    """Leave out the sensors that have no reading in `seen`."""
    live = np.isfinite(seen.y).sum(axis=0) > 0
    positions = params.positions and np.array(params.positions)[live].tolist()
    outputs = [name for name, alive in zip(data.outputs, live, strict=True) if alive]
    return params.model_copy(update={"positions": positions}), data.select(data.inputs, outputs)


def _missing(data: Recording) -> list[Notice]:
    counts = dict(zip(data.names, np.isnan(data.values).sum(axis=0), strict=True))
    notices = []
    if dead := [name for name, count in counts.items() if count == len(data)]:
        notices.append(Notice(code="dead-sensor", message=f"{quoted(dead)} has no reading, and is left out."))
    if stuck := [n for n in data.outputs if n not in dead and np.nanmin(data[n]) == np.nanmax(data[n])]:
        notices.append(Notice(code="dead-sensor", message=f"{quoted(stuck)} never changes, which flatters the RMSE."))
    if patchy := [name for name, count in counts.items() if 0 < count < len(data)]:
        message = (
            f"{quoted(patchy)} lacks values, {sum(counts[name] for name in patchy):,} in all. A missing reading is "
            "estimated from the others; a row with a missing input is not learned from."
        )
        notices.append(Notice(code="missing-data", message=message))
    return notices
