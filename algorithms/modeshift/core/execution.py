"""Running a plugin: the one path behind Python, the command line and the server."""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_limits

from modeshift.core.context import Context
from modeshift.core.discovery import package_of
from modeshift.core.plugin import Plugin
from modeshift.core.profile import Origin
from modeshift.core.result import Result
from modeshift.core.task import Task
from modeshift.errors import InputError


def execute(plugin: Plugin, task: Task, settings: Mapping[str, Any], ctx: Context) -> Result:
    if ctx.seed < 0:
        raise InputError(f"The seed cannot be negative; got {ctx.seed}.")
    params = plugin.params.parse(settings)
    task = plugin.accept(task)
    ctx.progress(0.0, "Starting")
    with threadpool_limits(1):  # Plugins spread work through the context; BLAS threads would fight them.
        result = plugin.run(params, ctx, task)

    resolved = params.model_dump(mode="json")
    recordings = (*task.recordings, *task.tests)
    result.run = {
        "plugin": plugin.id,
        "title": plugin.title,
        "params": resolved,
        "seed": ctx.seed,
        "inputs": task.inputs,
        "outputs": task.outputs,
        "data": [recording.name for recording in task.recordings],
        "test": [recording.name for recording in task.tests],
        "simulated": any(recording.simulated for recording in recordings),
        "notes": [f"{r.name}: {note}" if r.name else note for r in recordings for note in r.notes],
        "software": {
            "python": platform.python_version(),
            **{name: version(name) for name in ("modeshift", "numpy", "scipy", "numba")},
            **package_of(plugin.id),
        },
    }
    if result.model is not None:
        parent = task.models[0] if task.models else None
        origin = Origin(plugin=plugin.id, params=resolved, seed=ctx.seed, parent=parent.checksum if parent else None)
        lineage = (*(parent.profile.lineage if parent else ()), origin)
        result.model = result.model.replace(profile=result.model.profile.model_copy(update={"lineage": lineage}))
    ctx.progress(1.0, "Done")
    return result
