"""The same fit and prediction through the library, the command line and the server, by the wall clock."""

import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import modeshift as ms
from modeshift.data.storage import to_csv
from modeshift.testing import example_data
from tests.benchmarks.harness import table, timed
from tests.servers import MODESHIFT, Server

SIGNALS = ["--inputs", "u", "--outputs", "y"]


def wall(work, repeats=3):
    return timed(work, repeats, time.perf_counter)[0]


def command(*arguments, **environment):
    subprocess.run([MODESHIFT, *map(str, arguments)], check=True, capture_output=True, env=os.environ | environment)


def on_server(server, plugin, version):
    """From posting the order to having the result."""
    api = server.client()
    job = api.post("runs/", json={"plugin": plugin, "datasets": [version], "inputs": ["u"], "outputs": ["y"]}).json()
    server.finished(job["id"])
    api.get(f"runs/{job['id']}/result/").raise_for_status()


def fits(folder, server):
    for plugin, rows in [("arx", 1000), ("arx", 100_000), ("narx-bp", 1000), ("auto", 1000)]:
        file = folder / f"{rows}.csv"
        upload = server.client().post("datasets/", files={"file": (file.name, file.read_bytes())}).json()
        while not (latest := server.client().get(f"datasets/{upload['id']}/").json()["latest"]):
            time.sleep(0.2)
        library = partial(ms.run, plugin, file, inputs="u", outputs="y")
        library()
        shell = partial(command, "run", plugin, file, *SIGNALS, "--out", folder / plugin)
        yield [
            f"`{plugin}`",
            f"{rows:,}",
            *map(wall, (library, shell, partial(on_server, server, plugin, latest["id"]))),
        ]


def predictions(folder):
    for plugin in ("arx", "auto"):
        model = folder / plugin / "model.msm"
        for rows in (1000, 100_000, 1_000_000):
            file = folder / f"{rows}.csv"
            shell = partial(command, "predict", model, file, "--out", folder / "prediction.csv")
            yield [f"`{plugin}`", f"{rows:,}", wall(partial(ms.load(model).predict, file)), wall(shell)]


def start_up(folder):
    yield ["`modeshift --help`", wall(partial(command, "--help"), 9)]
    for plugin in ("arx", "narx-bp", "auto"):
        fit = partial(command, "run", plugin, folder / "1000.csv", *SIGNALS, "--out", folder / "cold")
        cache = {"NUMBA_CACHE_DIR": str(folder / f"cache-{plugin}")}
        yield [f"Compiling, in a first `{plugin}` fit", wall(partial(fit, **cache), 1) - wall(partial(fit, **cache), 1)]


def run(options):
    with tempfile.TemporaryDirectory() as name, Server(Path(name, "home")) as server:
        folder = Path(name)
        for rows in (1000, 100_000, 1_000_000):
            (folder / f"{rows}.csv").write_bytes(to_csv(example_data(rows, seed=5)))
        table("Fitting, seconds", ["Plugin", "Rows", "Library", "Command line", "Server"], fits(folder, server))
        table("Predicting a file, seconds", ["Model", "Rows", "Library", "Command line"], predictions(folder))
        table("Starting, seconds", ["What", "Time"], start_up(folder))
