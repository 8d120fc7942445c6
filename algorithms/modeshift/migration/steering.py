"""Judging a pre-tuned model, on a mode that it has not seen."""

from collections.abc import Mapping, Sequence

import numpy as np

from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.prediction import align
from modeshift.core.result import NextStep, Notice, Result
from modeshift.core.screening import screen
from modeshift.core.task import Task
from modeshift.data.recording import Recording, quoted
from modeshift.errors import InputError
from modeshift.evaluation.judge import add_responses, judge
from modeshift.evaluation.verdict import worst
from modeshift.migration.conclusion import UNCHANGED
from modeshift.migration.pretuning import Steered, pretune, steering

PRETUNED = "Pre-tuned"


def pretune_and_judge(task: Task, conditions: Mapping[str, float], ctx: Context) -> Result:
    """Train over the task's modes or, given a pre-tuned model and one mode, only steer it.

    With no `conditions`, the model is set to the test data's, or else to the middle of the modes.
    """
    parent = task.models[0]
    recordings = [screen(align(parent, recording))[0] for recording in task.recordings]
    if isinstance(parent, Steered) and len(recordings) == 1:
        model, known = parent, task.test or recordings[0]
        target = conditions or known.conditions
        result = _judge(model, parent, known, unseen=not _knows(model, known))
    else:
        names, settings = steering(recordings)
        middle = dict(zip(names, settings.mean(axis=0).tolist(), strict=True))
        target = conditions or (task.test.conditions if task.test else middle)
        if missing := [name for name in names if name not in target]:
            raise InputError(f"Set conditions to a value for {quoted(missing)}; the modes differ in {quoted(names)}.")
        model = pretune(recordings, ctx.part(0, 0.5))
        if task.test:
            result = _judge(model, parent, task.test, unseen=True, conditions=target)
        else:
            result = _leave_one_out(model, parent, recordings, target, ctx.part(0.5, 1))
    if unknown := set(conditions) - set(model.names):
        raise InputError(f"The modes differ in {quoted(model.names)}, so {quoted(unknown)} cannot steer the model.")
    result.model = model = model.at(target)
    setting = ", ".join(f"{name} = {target[name]:g}" for name in model.names)
    result.verdict = f"One model of {len(model.modes)} modes, set to {setting}. {result.verdict}"
    if model.extrapolates:
        spans = ", ".join(
            f"{n} from {c.min():g} to {c.max():g}" for n, c in zip(model.names, model.modes.T, strict=True)
        )
        message = f"This is extrapolation: {setting} lies outside the modes that it was trained on ({spans})."
        result.warnings.insert(0, Notice(code="extrapolation", message=message))
        if not task.test:
            result.grade, result.verdict = worst(result.grade, "unknown"), f"{message} {result.verdict}"
    add_responses(result, {PRETUNED: model})
    result.values |= {"method": "pretune", "structure": model.describe(), "extrapolates": model.extrapolates}
    result.values |= {"conditions": dict(target)}
    label = "Migrate it with a few rows of that mode"
    result.next_steps.append(NextStep(label=label, plugin="migration", same_data=False, with_model=True))
    return result


def _leave_one_out(
    model: Steered, parent: Model, recordings: Sequence[Recording], target: Mapping[str, float], ctx: Context
) -> Result:
    """Train again without the mode nearest to the target, and judge on that mode."""
    settings = steering(recordings)[1]
    apart = (settings - [target[name] for name in model.names]) / np.ptp(settings, axis=0)
    left_out = (settings == settings[np.linalg.norm(apart, axis=1).argmin()]).all(axis=1)
    nearest = Recording.concat([r for r, out in zip(recordings, left_out, strict=True) if out])
    if len(model.modes) < 3:
        return _judge(model, parent, nearest, unseen=False)
    trial = pretune([r for r, out in zip(recordings, left_out, strict=True) if not out], ctx)
    result = _judge(trial, parent, nearest, unseen=True)
    result.verdict = f"It was tested by training again without '{nearest.name}'. {result.verdict}"
    return result


def _judge(
    model: Steered, parent: Model, data: Recording, *, unseen: bool, conditions: Mapping[str, float] | None = None
) -> Result:
    there = model.at({**model.profile.conditions, **(conditions or {}), **data.conditions})
    result = judge({PRETUNED: there}, data, rows="held-out" if unseen else "training", baselines={UNCHANGED: parent})
    # The judge takes any baseline that does better for a linear model.
    result.verdict = result.verdict.replace("A linear model does better", "The unchanged model does better")
    return result


def _knows(model: Steered, data: Recording) -> bool:
    return bool((model.modes == [data.conditions.get(name, np.nan) for name in model.names]).all(axis=1).any())
