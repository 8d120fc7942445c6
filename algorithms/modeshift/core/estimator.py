"""Fitting methods, with scikit-learn's habits."""

from __future__ import annotations

import os
import warnings
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from pydantic import Field, PrivateAttr
from pydantic.json_schema import SkipJsonSchema
from threadpoolctl import threadpool_limits

from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.params import Params
from modeshift.core.prediction import Horizon, Prediction
from modeshift.core.result import Result
from modeshift.core.screening import screen
from modeshift.core.sufficiency import require_rows
from modeshift.core.task import Task, as_recording
from modeshift.data.recording import Recording, quoted
from modeshift.errors import InputError

MIN_ROWS = 10


class Estimator(Params):
    """A fitting method's fields are its settings, so the same class serves as its plugin's `params`."""

    random_state: SkipJsonSchema[int] = Field(0, ge=0, exclude=True)
    _model: Model | None = PrivateAttr(None)

    @abstractmethod
    def build(self, data: Recording, ctx: Context) -> Model:
        """Fit a model to `data`, whose inputs and outputs are selected, with randomness from `ctx` alone."""

    def rebuild(self, model: Model, data: Recording, ctx: Context) -> Model:
        """Fit to all of `data`, given the `model` built from its earlier rows. Override it to reuse that work."""
        return self.build(data, ctx)

    def annotate(self, result: Result) -> None:
        """Add this method's own values, tables and next steps to a result that holds its model."""

    def check(self, data: Recording) -> None:
        """Refuse data that this method can learn nothing from."""
        require_rows(data, MIN_ROWS, "a fit")
        if not np.ptp(data.u[data.complete()], axis=0).any():
            raise InputError(f"Every input is constant ({quoted(data.inputs)}), so the data cannot show what they do.")

    def fit(self, data: Any, inputs: Iterable[str] = (), outputs: Iterable[str] = ()) -> Self:
        """Fit to a recording, file or frame, or a list of them. The model is `model_`."""
        inputs, outputs = named(inputs), named(outputs)
        recordings = tuple(as_recording(source, inputs + outputs) for source in listed(data))
        inputs, outputs = inputs or recordings[0].inputs, outputs or recordings[0].outputs
        if not outputs:
            raise InputError(f"Name the inputs and outputs. The signals are {quoted(recordings[0].names)}.")
        selected = Task(recordings, inputs, outputs).data
        self.check(selected)
        selected, notices = screen(selected)
        for notice in notices:
            warnings.warn(notice.message, stacklevel=2)
        with threadpool_limits(1):
            self._model = self.build(selected, Context(self.random_state, available_cores()))
        return self

    @property
    def model_(self) -> Model:
        if self._model is None:
            raise AttributeError(f"This {type(self).__name__} is not fitted yet.")
        return self._model

    def predict(self, data: Any, horizon: Horizon = "free", warmup: int | None = None) -> Prediction:
        return self.model_.predict(data, horizon, warmup)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self)

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params())


def listed(value: Any) -> tuple[Any, ...]:
    """One thing, or a list of them, as a tuple."""
    return () if value is None else tuple(value) if isinstance(value, list | tuple) else (value,)


def named(signals: Iterable[str] | None) -> tuple[str, ...]:
    """One name, or any collection of them, such as a frame's columns."""
    return tuple(map(str, listed(signals) if isinstance(signals, str | int | None) else signals))


def available_cores() -> int:
    """`MODESHIFT_CORES`, or else every core that this process may use."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if not (stated := os.environ.get("MODESHIFT_CORES") or "0").isdecimal():
        raise InputError(f"MODESHIFT_CORES must be a whole number; got '{stated}'.")
    return int(stated) or usable or 1
