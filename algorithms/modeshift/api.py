"""The short way to run any plugin from Python."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from modeshift.core.context import Context
from modeshift.core.discovery import find_plugin
from modeshift.core.estimator import available_cores, listed, named
from modeshift.core.execution import execute
from modeshift.core.model import Model
from modeshift.core.modelfile import load
from modeshift.core.result import Result
from modeshift.core.task import Task, as_recording


def run(
    plugin: str,
    data: Any,
    *,
    inputs: Iterable[str] = (),
    outputs: Iterable[str] = (),
    model: Model | str | Path | Sequence[Model | str | Path] | None = None,
    test: Any = None,
    seed: int = 0,
    cores: int | None = None,
    progress: Callable[[float, str], None] | None = None,
    **settings: Any,
) -> Result:
    """Run a plugin on a recording, file, frame or dict of columns, or on a list of them.

    `model` is one or more models or model files, and `test` is data for judging alone. Other keywords are the
    plugin's settings.
    """
    found = find_plugin(plugin)
    models = tuple(each if isinstance(each, Model) else load(each) for each in listed(model))
    inputs, outputs = named(inputs), named(outputs)
    wanted = [*inputs, *outputs, *(name for each in models for name in (*each.inputs, *each.outputs))]
    recordings, tests = (tuple(as_recording(source, wanted) for source in listed(group)) for group in (data, test))
    if recordings and not (inputs or outputs or models):
        inputs, outputs = recordings[0].inputs, recordings[0].outputs
    names = tuple(str(each) for each in listed(model) if not isinstance(each, Model))
    ctx = Context(seed, cores or available_cores(), progress or Context.progress)
    return execute(found, Task(recordings, inputs, outputs, models, tests, names), settings, ctx)
