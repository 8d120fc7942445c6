from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from modeshift.core.context import Context
from modeshift.core.params import Params
from modeshift.core.plugin import Needs, Plugin, Role
from modeshift.core.prediction import align, predict
from modeshift.core.result import Result, horizon_name
from modeshift.core.task import Task
from modeshift.data.recording import Recording
from modeshift.evaluation.diagnostics import run_figure
from modeshift.evaluation.scores import LAST_VALUE, last_value, score


class SimulateParams(Params):
    horizon: Annotated[int, Field(ge=1)] | Literal["free"] = Field(
        "free", description="How many steps ahead to predict, or free to use no measurement after the start."
    )
    warmup: int | None = Field(
        None, ge=0, description="Measured rows to start from. Empty: as many as the model needs."
    )


class Simulate(Plugin):
    """Run a model on recorded or planned inputs. The data needs no output column."""

    id = "simulate"
    title = "Simulate a model"
    role = Role.SIMULATE
    params = SimulateParams
    needs = Needs(min_models=1, max_models=1)
    rank = 70
    quick = True

    def run(self, params: SimulateParams, ctx: Context, task: Task) -> Result:
        ((name, model),) = task.named_models.items()
        data = Recording.concat([align(model, recording) for recording in task.recordings])
        run = predict(model, data, params.horizon, params.warmup)
        verdict = f"Predicted {run.predicted.sum():,} rows ({horizon_name(run.horizon)})."
        if run.diverged_at is not None:
            verdict = f"Do not use this run: it diverged at step {run.diverged_at}."
        elif run.warnings:
            verdict += " Read the warnings before you act on it."
        scores = []
        if np.isfinite(data.y[run.predicted]).any():
            scores = score(run, name, "given") + score(last_value(run), LAST_VALUE, "given", baseline=True)
        return Result(
            verdict=verdict,
            grade="unknown" if run.diverged_at is None else "poor",
            values={"diverged_at": run.diverged_at},
            scores=scores,
            warnings=run.warnings,
            figures=[run_figure({name: run}, model.outputs, "given")],
            prediction=run.recording,
        )
