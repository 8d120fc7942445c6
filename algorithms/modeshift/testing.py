"""Checks that every plugin, and every kind of model, should pass."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from modeshift.core.context import Context
from modeshift.core.discovery import find_plugin
from modeshift.core.execution import execute
from modeshift.core.model import Model
from modeshift.core.modelfile import load
from modeshift.core.plugin import Plugin
from modeshift.core.prediction import align, predict
from modeshift.core.profile import stat
from modeshift.core.result import Result
from modeshift.core.task import Task
from modeshift.data.recording import Recording
from modeshift.errors import Cancelled
from modeshift.linear.arx import Arx


def example_data(rows: int = 400, seed: int = 0) -> Recording:
    """A simulated first-order plant with a soft input limit, stepped at random, with a little sensor noise."""
    rng = np.random.default_rng(seed)
    u = np.repeat(rng.uniform(-1, 1, rows), 4)[:rows]
    y = np.zeros(rows)
    for k in range(2, rows):
        y[k] = 0.7 * y[k - 1] + 0.5 * np.tanh(u[k - 2])
    columns = {"u": u, "y": y + 0.01 * rng.standard_normal(rows)}
    return Recording.from_arrays(columns, sample_time=1.0, name="example", simulated=True).select(["u"], ["y"])


def check_plugin(
    plugin: Plugin | type[Plugin] | str, task: Task | None = None, settings: Mapping[str, Any] | None = None
) -> Result:
    """Raise AssertionError unless the plugin keeps the contract, on `task` or a small example. Returns its result."""
    plugin = find_plugin(plugin) if isinstance(plugin, str) else plugin() if isinstance(plugin, type) else plugin
    if task is None:
        data = example_data()
        models = (Arx().build(example_data(seed=1), Context()),) * plugin.needs.min_models
        task = Task((data,), data.inputs, data.outputs, models)
    assert plugin.description, "The plugin needs a docstring."
    for name in plugin.params.settings():
        assert plugin.params.model_fields[name].description, f"The setting '{name}' needs a description."
    plugin.params.model_json_schema()

    before = _fingerprint(task)
    shares: list[float] = []
    result = execute(plugin, task, settings or {}, Context(seed=1, progress=lambda share, _: shares.append(share)))
    assert _fingerprint(task) == before, "The plugin changed its data or models."
    assert all(0 <= share <= 1 + 1e-9 for share in shares), "Progress must be from 0 to 1."
    assert result.verdict, "The result needs a verdict."
    again = execute(plugin, task, settings or {}, Context(seed=1, cores=2))
    assert again.model_dump_json() == result.model_dump_json(), "The same seed gave another result."

    if len(shares) > 2:  # More than the start and the end, which `execute` reports.
        _check_cancel(plugin, task, settings or {})
    else:
        assert plugin.quick, "A plugin that is not quick must report progress, or it cannot be cancelled."
    if result.model is not None:
        assert again.model and again.model.checksum == result.model.checksum, "The same seed gave another model."
        check_model(result.model, task.recordings[0])
    return result


def check_model(model: Model, data: Recording) -> None:
    """Raise AssertionError unless the model is causal, pure and consistent, and survives its file."""
    data = align(model, data)
    data = data.take(max(data.segments(), key=lambda rows: rows.stop - rows.start)).take(slice(model.history + 40))
    u, y, first = data.u, data.y, model.history
    close = {"rtol": 1e-9, "atol": 1e-9 * stat(model.profile.outputs, "scale").max()}
    state = model.start(u[:first], y[:first])

    for measured in (None, y[first:]):
        states, predicted = model.run(state, u[first:], measured, trace=True)
        batch = np.stack([state, state])
        for k in range(len(predicted)):
            given = batch.copy()
            after, stepped = model.step(batch, u[[first + k] * 2])
            assert_array_equal(batch, given, "`step` changed the state that it was given.")
            batch = after if measured is None else model.observe(after, measured[[k, k]])
            assert_allclose(stepped[1], predicted[k], err_msg="`step` and `run` disagree.", **close)
        assert_allclose(batch[1], states[-1], 1e-7, 1e-7, err_msg="`step` and `run` end in different states.")
    assert_array_equal(state, model.start(u[:first], y[:first]), "`run` changed the state that it was given.")

    middle = first + (len(u) - first) // 2
    future = data.values.copy()
    future[middle + 1 :, : len(model.inputs)] += stat(model.profile.inputs, "scale")
    future[middle:, len(model.inputs) :] += stat(model.profile.outputs, "scale")
    reloaded = load(model.to_bytes())
    for horizon in ("free", 1, 3):
        expected = predict(model, data, horizon).y
        altered = predict(model, replace(data, values=future), horizon).y
        assert_allclose(altered[: middle + 1], expected[: middle + 1], err_msg="It uses future samples.", **close)
        assert_array_equal(predict(reloaded, data, horizon).y, expected, "It changed in its file.")
    if model.can("weights"):
        same = predict(model.with_weights(model.weights()), data).y
        assert_allclose(same, predict(model, data).y, 1e-7, 1e-7, err_msg="`with_weights` does not undo `weights`.")


def _check_cancel(plugin: Plugin, task: Task, settings: Mapping[str, Any]) -> None:
    calls = 0

    def progress(share: float, message: str) -> None:
        nonlocal calls
        calls += 1
        if calls == 2:
            raise Cancelled

    try:
        execute(plugin, task, settings, Context(seed=1, progress=progress))
    except Cancelled:
        return
    raise AssertionError("The plugin carried on after it was cancelled.")


def _fingerprint(task: Task) -> list[bytes]:
    arrays = [array for recording in task.recordings for array in (recording.values, recording.time)]
    return [array.tobytes() for array in arrays] + [model.to_bytes() for model in task.models]
