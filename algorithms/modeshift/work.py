"""One plugin run in a process of its own, which exchanges files with its supervisor: `python -m modeshift.work FOLDER`.

It reads what `stage` wrote, appends to `progress.jsonl`, stops once `cancel` exists, and saves the result in `out/`.
After bad input it writes the cause to `error.txt` and exits with 2.
"""

import atexit
import gc
import json
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modeshift.core.context import Context
from modeshift.core.discovery import find_plugin
from modeshift.core.estimator import available_cores
from modeshift.core.execution import execute
from modeshift.core.modelfile import load
from modeshift.core.task import Task
from modeshift.data.storage import from_parquet, to_parquet
from modeshift.errors import Cancelled, InputError
from modeshift.evaluation.report import save_result

REPORT_EVERY_S = 0.2


def stage(folder: Path, plugin: str, task: Task, settings: Mapping[str, Any], seed: int) -> list[str]:
    """Write a run's inputs to `folder`, and return the command that does it."""
    for group, recordings in {"data": task.recordings, "test": task.tests}.items():
        for number, recording in enumerate(recordings):
            (folder / f"{group}-{number:06}.parquet").write_bytes(to_parquet(recording))
    for number, model in enumerate(task.models):
        model.save(folder / f"model-{number:06}.msm")
    names = {"inputs": task.inputs, "outputs": task.outputs, "model_names": task.model_names}
    request = {"plugin": plugin, "settings": settings, "seed": seed, "names": names}
    (folder / "request.json").write_text(json.dumps(request))
    return [sys.executable, "-m", "modeshift.work", str(folder)]


def work(folder: Path) -> None:
    request = json.loads((folder / "request.json").read_text())
    task = Task(
        recordings=tuple(map(from_parquet, sorted(folder.glob("data-*.parquet")))),
        tests=tuple(map(from_parquet, sorted(folder.glob("test-*.parquet")))),
        models=tuple(map(load, sorted(folder.glob("model-*.msm")))),
        **{role: tuple(names) for role, names in request["names"].items()},
    )
    last_message, last_time = "", 0.0

    def progress(share: float, message: str) -> None:
        nonlocal last_message, last_time
        if message == last_message and time.monotonic() - last_time < REPORT_EVERY_S:
            return
        if (folder / "cancel").exists():
            raise Cancelled
        if message != last_message:
            print(message, file=sys.stderr, flush=True)
        last_message, last_time = message, time.monotonic()
        with (folder / "progress.jsonl").open("a") as file:
            print(json.dumps({"progress": share, "message": message}), file=file)

    ctx = Context(request["seed"], available_cores(), progress)
    save_result(execute(find_plugin(request["plugin"]), task, request["settings"], ctx), folder / "out", report=False)


if __name__ == "__main__":
    atexit.register(gc.freeze)  # Skips the last collection, which would walk all of numba.
    try:
        work(Path(sys.argv[1]))
    except InputError as error:
        Path(sys.argv[1], "error.txt").write_text(str(error), encoding="utf-8")
        sys.exit(2)
    except Cancelled:
        sys.exit("Cancelled")
