"""Add this release's fixtures, which every later release must open: `python -m tests.stored.make`.

All the data is simulated. Run it once for a release that adds a kind or changes a format; never remake old folders.
"""

import json
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

import modeshift as ms
from modeshift.core.composite import Committee, PerOutput
from modeshift.core.result import plain
from modeshift.data.storage import to_csv
from modeshift.testing import example_data
from tests.servers import Server

DATA = example_data(300)
CHECK = example_data(40, seed=9)
COLUMNS = {name: CHECK[name].tolist() for name in CHECK.names}


def fitted():
    """Models that between them hold every kind."""

    def run(plugin, data=DATA, **settings):
        return ms.run(plugin, data, **settings).model

    def mode(gain):
        return replace(DATA, values=DATA.values * [1, gain], conditions={"gain": gain})

    arx = run("arx")
    yield from (arx, Committee(profile=arx.profile, members=[arx, run("arx", order=1)]))
    yield PerOutput(profile=arx.profile, members=[arx])
    yield from (run("narx-bp", budget=0.2), run("narx-bp", method="paper"), run("poly-narx", budget=0.2))
    yield from (run("auto", example_data(600, seed), budget=0.3) for seed in range(3))
    yield from (run("msvr", method=method, rules=8) for method in ("adaptive", "3d-omsvr-sgd"))
    yield from (run("migration", mode(1.5), model=arx, method=method) for method in ("default", "parallel"))
    yield run("migration", [mode(1), mode(1.5), mode(2)], model=arx, method="pretune", conditions={"gain": 1.2})
    yield from (run("c-gcm", cell_function=function) for function in ("armax", "polynomial"))


def within(model):
    yield model
    for part in model.parts:
        yield from within(part)


def store_models(folder):
    expected = {}
    for model in (part for whole in fitted() for part in within(whole)):
        name = model.kind.replace("/", "_") + ".msm"
        if name not in expected and {*model.inputs, *model.outputs} <= set(COLUMNS):
            model.save(folder / name)
            expected[name] = {str(horizon): plain(model.predict(COLUMNS, horizon).y) for horizon in ("free", 1)}
    return expected


def store_home(folder, home):
    """A site with a dataset, a mode, a fit in production, a migration of it and a stream."""
    with Server(home) as server:
        api = server.client("admin")

        def post(path, **body):
            return api.post(path, json=body).raise_for_status().json()

        def run(**order):
            job = server.finished(post("runs/", **order)["id"])
            return api.get(f"runs/{job['id']}/").json()["version"]

        data = api.post("datasets/", files={"file": ("simulated.csv", to_csv(DATA))}).json()["latest"]["id"]
        early, late = (
            post("modes/", name=name, parts=[{"version": data, "stretches": [rows]}])["id"]
            for name, rows in {"early": [0, 200], "late": [200, 300]}.items()
        )
        base = run(plugin="arx", modes=[early], inputs=["u"], outputs=["y"], name="tank")
        migrated = run(plugin="migration", modes=[late], models=[base])
        post("aliases/", version=base, reason="The first model")
        stream = post("streams/", version=migrated, name="live", following="refine")["id"]
        samples = [{"step": k, "values": dict(zip(DATA.names, row, strict=True))} for k, row in enumerate(DATA.values)]
        post(f"streams/{stream}/samples/", samples=samples[:50])
        server.stop()
        _pack(home, folder / "home.zip")

        server.start()
        calls = [
            ("POST", "predict/", {"reference": "main/tank@production", "mode": "early", "columns": COLUMNS}, "outputs"),
            ("POST", f"versions/{migrated}/predict/", {"columns": COLUMNS}, "outputs"),
            ("POST", f"streams/{stream}/samples/", samples[50], "next"),
        ]
        answers = [
            api.request(method, path, json=body).raise_for_status().json()[key] for method, path, body, key in calls
        ]
        files = [f"modes/{late}/csv/", "datasets/1/original/"]
        return {
            "calls": [[*call, answer] for call, answer in zip(calls, answers, strict=True)],
            "files": {path: api.get(path).raise_for_status().text for path in files},
            "verdicts": {run["id"]: run["verdict"] for run in api.get("runs/").json()["results"]},
        }


def _pack(home, target):
    """The database and the files, without what names the machine that made them."""
    with closing(sqlite3.connect(home / "modeshift.sqlite3")) as database:
        database.executescript(
            "DELETE FROM jobs_worker; UPDATE jobs_job SET worker = ''; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"
        )
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in [home / "modeshift.sqlite3", *sorted((home / "files").rglob("*"))]:
            archive.write(path, path.relative_to(home))


if __name__ == "__main__":
    folder = Path(__file__).with_name(version("modeshift"))
    folder.mkdir()
    with tempfile.TemporaryDirectory() as home:
        expected = {"columns": COLUMNS, "models": store_models(folder), "home": store_home(folder, Path(home))}
    (folder / "expected.json").write_text(json.dumps(expected, default=np.ndarray.tolist) + "\n")
