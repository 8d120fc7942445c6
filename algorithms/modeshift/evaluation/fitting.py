"""The steps that every fitting plugin shares: hold rows out, fit, judge, refit."""

import contextlib
import re
from collections.abc import Mapping

import numpy as np

from modeshift.core.cautions import outside
from modeshift.core.context import Context
from modeshift.core.estimator import Estimator
from modeshift.core.model import Model
from modeshift.core.plugin import Needs, Plugin, Role
from modeshift.core.prediction import free_run_error
from modeshift.core.result import PARTLY_TRAINING, NextStep, Notice, Result
from modeshift.core.screening import screen
from modeshift.core.task import Task
from modeshift.data.overlap import repeats
from modeshift.data.recording import Recording, quoted
from modeshift.errors import InputError
from modeshift.evaluation.checks import missing_data, mixed_modes, stuck_outputs
from modeshift.evaluation.judge import add_responses, judge
from modeshift.linear.arx import Arx
from modeshift.linear.model import ArxModel

TRAINING_SHARE = 0.75
LINEAR = "Linear ARX"


class FitPlugin(Plugin):
    """A subclass sets `id`, `title` and, as `params`, its `Estimator`."""

    role = Role.FIT
    needs = Needs(takes_test=True)

    def run(self, params: Estimator, ctx: Context, task: Task) -> Result:
        params.check(task.data)
        data, spikes = screen(task.data)
        if task.test:
            result = self._test(params, ctx, data, task.test)
        else:
            result = self._hold_out(params, ctx, data, several=len(task.recordings) > 1)
        assert result.model is not None
        result.values |= {"structure": result.model.describe(), "rows_used": result.model.profile.rows}
        result.warnings += [*spikes, *missing_data(task.data), *mixed_modes(task.data)]
        for recording in task.recordings:
            result.warnings += stuck_outputs(recording, task.outputs)
        result.next_steps.append(
            NextStep(label="Check on other data", plugin="evaluate", same_data=False, with_model=True)
        )
        params.annotate(result)
        return result

    def _test(self, params: Estimator, ctx: Context, data: Recording, test: Recording) -> Result:
        test.check_matches(data.signals, data.sample_time, of="the training data")
        model = params.build(data, ctx.part(0, 0.9))
        baselines = linear_baseline(model, data, ctx.part(0.9, 0.95))
        ctx.progress(0.95, "Judging on the test rows")
        same = np.array_equal(data.values, test.values, equal_nan=True)
        rows = "training" if same else PARTLY_TRAINING if repeats(test, data) else "test"
        result = judge({self.title: model}, test, rows=rows, baselines=baselines, training=data)
        result.model = model
        return result

    def _hold_out(self, params: Estimator, ctx: Context, data: Recording, *, several: bool) -> Result:
        early, unseen = data.split_in_time(TRAINING_SHARE)
        try:
            params.check(early)
        except InputError as error:
            return self._unproven(params, ctx, data, error)
        model = params.build(early, ctx.part(0, 0.6))
        baselines = linear_baseline(model, early, ctx.part(0.6, 0.64))
        ctx.progress(0.64, "Judging on the held-out rows")
        warmup = max(each.history for each in (model, *baselines.values()))
        late = data.take(slice(max(len(early) - warmup, 0), None))  # The last training rows serve as its history.
        rows = PARTLY_TRAINING if several and repeats(unseen, early) else "held-out"
        try:
            result = judge({self.title: model}, late, rows=rows, warmup=warmup, baselines=baselines, training=data)
        except InputError as error:
            return self._unproven(params, ctx, data, error)

        beyond = {c.name: outside(c, late[c.name]).mean() for c in model.profile.channels}
        result.warnings = [notice for notice in result.warnings if notice.code != "extrapolation"] + _novelty(beyond)
        result.model = params.rebuild(model, data, ctx.part(0.65, 1))
        # Having seen every row, the refit should simulate them at least as well. If not, it went wrong.
        refitted = _simulation_error(result.model, data) <= 1.5 * _simulation_error(model, data) + 1e-6
        if refitted:
            add_responses(result, {self.title: result.model})
            run = result.figures[0]
            run.caption += " This is the fit to the earlier rows; the saved model is refitted on all rows."
            if any(_kinds(model, name).isdisjoint(_kinds(result.model, name)) for name in model.outputs):
                result.verdict += (
                    " That was the best model of the earlier rows. On all rows another kind won, and is the one "
                    "saved: check it on other data."
                )
            elif result.grade != "good" and (new := [name for name in model.inputs if beyond[name] > 0.5]):
                result.verdict += (
                    f" In most of these rows {quoted(new)} is beyond the earlier rows' range. The saved model is "
                    "fitted to all rows and may do better: check it on other data."
                )
        else:
            result.model = model
        result.values |= {"refitted": refitted}
        return result

    def _unproven(self, params: Estimator, ctx: Context, data: Recording, cause: InputError) -> Result:
        model = params.build(data, ctx.part(0.64, 0.95))
        baselines = linear_baseline(model, data, ctx.part(0.95, 1))
        result = judge({self.title: model}, data, rows="training", baselines=baselines, training=data)
        result.warnings.append(Notice(code="not-validated", message=f"The last quarter could not be held out. {cause}"))
        result.model = model
        return result


def linear_baseline(model: Model, training: Recording, ctx: Context) -> dict[str, Model]:
    """A linear model to stand beside `model`, unless that is linear itself, or the rows are too few."""
    if not isinstance(model, ArxModel):
        with contextlib.suppress(InputError):
            Arx().check(training)
            return {LINEAR: Arx().build(training, ctx)}
    return {}


def _novelty(beyond: Mapping[str, float]) -> list[Notice]:
    """One warning for the signals whose held-out rows, in these shares, leave the range of the earlier ones."""
    shares = ", ".join(f"{share:.0%} for '{name}'" for name, share in beyond.items() if share >= 0.01)
    message = f"Some held-out rows lie beyond the earlier rows' range, which makes the test harder: {shares}."
    return [Notice(code="extrapolation", message=message)] if shares else []


def _kinds(model: Model, output: str) -> set[str]:
    """The structures, whatever their sizes, of the parts that predict this output from the inputs."""
    parts = [_kinds(part, output) for part in model.parts if part.inputs and output in part.outputs]
    return set().union(*parts) or {re.sub(r"\d+|s\b", "", model.describe())}


def _simulation_error(model: Model, data: Recording) -> float:
    try:
        return free_run_error(model, data)
    except InputError:  # Its history is longer than any segment.
        return np.inf
