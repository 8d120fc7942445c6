"""Real fits through a real server's API, of the plant y[k] = 0.5 y[k-1] + 0.25 u[k-1]."""

import os
from pathlib import Path

import numpy as np

STEP_RESPONSE = [0, 0.25, 0.375, 0.4375, 0.46875]


def plant_csv(rows=1000):
    u, y = np.random.default_rng(0).standard_normal(rows), np.zeros(rows)
    for k in range(1, rows):
        y[k] = 0.5 * y[k - 1] + 0.25 * u[k - 1]
    return "\n".join(["u,y", *(f"{a:.12f},{b:.12f}" for a, b in zip(u, y, strict=True))]).encode()


def upload(client):
    """Upload the plant's data, and return the id of the dataset's version."""
    return (
        client.post("datasets/", files={"file": ("plant.csv", plant_csv())}).raise_for_status().json()["latest"]["id"]
    )


def fit(client, dataset, plugin="arx", **params):
    """Start a fit, and return its job's id."""
    order = {"plugin": plugin, "datasets": [dataset], "inputs": ["u"], "outputs": ["y"], "params": params}
    return client.post("runs/", json=order).raise_for_status().json()["id"]


def step_response(client, job):
    """What the model that a job made predicts for a unit step from rest."""
    version = client.get(f"runs/{job}/").raise_for_status().json()["version"]
    reply = client.post(f"versions/{version}/predict/", json={"columns": {"u": [0] + [1] * 5}})
    return reply.raise_for_status().json()["outputs"]["y"][1:]


def install_drill_plugin(folder):
    """Make tests/drill_plugin.py an installed plugin, for processes with the returned variables."""
    about = folder / "drill-1.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: drill\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[modeshift.plugins]\ndrill = tests.drill_plugin:FitInDrill\n")
    paths = [folder, Path(__file__).parents[1], os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(str(path) for path in paths if path)}


class Gate:
    """Holds fits of the drill plugin, in the middle of their run, until it is opened."""

    def __init__(self, folder):
        self.folder = folder / "gate"
        self.folder.mkdir()

    def __str__(self):
        return str(self.folder)

    def arrivals(self):
        """The ids of the processes that have reached it."""
        return [int(path.stem) for path in self.folder.glob("*.pid")]

    def open(self):
        (self.folder / "open").touch()
