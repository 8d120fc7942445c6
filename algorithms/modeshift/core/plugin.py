"""The contract between an algorithm and everything that runs it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from inspect import getdoc
from typing import Any, ClassVar

from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.params import Params
from modeshift.core.result import Result
from modeshift.core.task import Task
from modeshift.data.recording import quoted
from modeshift.errors import InputError


class Role(StrEnum):
    FIT = "fit"
    MIGRATE = "migrate"
    JUDGE = "judge"
    SIMULATE = "simulate"
    ANALYSE = "analyse"


@dataclass(frozen=True)
class Needs:
    """What a plugin must be given besides data. Given a model, the inputs and outputs are that model's."""

    inputs: bool = True
    outputs: bool = True
    min_models: int = 0
    max_models: int = 0
    takes_test: bool = False

    def check(self, plugin: str, *, models: int, inputs: int, outputs: int, tests: int) -> None:
        """Refuse the wrong number of anything. It takes counts, so that a server can ask before it loads data."""
        if models < self.min_models:
            raise InputError(f"'{plugin}' needs a model to work on.")
        if models > self.max_models:
            raise InputError(
                f"'{plugin}' takes {f'at most {self.max_models}' if self.max_models else 'no'} model(s); got {models}."
            )
        if tests and not self.takes_test:
            raise InputError(f"'{plugin}' takes no separate test data.")
        for kind, needed, count in (("input", self.inputs, inputs), ("output", self.outputs, outputs)):
            if needed and not count and not models:
                raise InputError(f"'{plugin}' needs at least one {kind} to be named.")


class Plugin(ABC):
    """Found through the entry-point group `modeshift.plugins`, under its id. The docstring is shown to users."""

    id: ClassVar[str]
    title: ClassVar[str]
    role: ClassVar[Role]
    params: ClassVar[type[Params]] = Params
    needs: ClassVar[Needs] = Needs()
    rank: ClassVar[int] = 100
    """Lower comes earlier in lists."""
    quick: ClassVar[bool] = False
    """Whether it usually takes a few seconds at most, so that a queue should not hold it behind long work."""

    @abstractmethod
    def run(self, params: Any, ctx: Context, task: Task) -> Result:
        """`params` is an instance of the class's `params`. Raise `InputError` for what a user can put right."""

    def make_online(self, model: Model) -> Model | None:
        """A model that starts as `model` and then learns, if this plugin can make one with no data. Streams ask."""
        return None

    @property
    def description(self) -> str:
        return getdoc(self) or ""

    def accept(self, task: Task) -> Task:
        """Check a task against `needs`, and fill in the signals that come from its models."""
        if not task.recordings:
            raise InputError(f"'{self.id}' needs data.")
        try:
            self.needs.check(
                self.id,
                models=len(task.models),
                inputs=len(task.inputs),
                outputs=len(task.outputs),
                tests=len(task.tests),
            )
        except InputError as error:
            hint = "" if self.needs.min_models else f" The signals are {quoted(task.recordings[0].names)}."
            raise InputError(f"{error}{hint}") from None
        if not task.models:
            return task
        theirs = [(model.inputs, model.outputs) for model in task.models]
        inputs, outputs = signals_of_models(theirs, task.inputs, task.outputs)
        return replace(task, inputs=inputs, outputs=outputs)


def signals_of_models(
    models: Sequence[tuple[Sequence[str], Sequence[str]]], inputs: Sequence[str], outputs: Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Join several models' (inputs, outputs). If `inputs` or `outputs` are named as well, they must agree."""
    all_outputs = tuple(dict.fromkeys(name for _, names in models for name in names))
    all_inputs = tuple(dict.fromkeys(name for names, _ in models for name in names if name not in all_outputs))
    for kind, given, theirs in (("inputs", inputs, all_inputs), ("outputs", outputs, all_outputs)):
        if given and set(given) != set(theirs):
            raise InputError(f"The model's {kind} are {quoted(theirs)}, not {quoted(given)}.")
    return all_inputs, all_outputs
