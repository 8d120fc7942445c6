"""How fast fitted models run free. Parts, for --only: network, auto, file."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from modeshift.auto.auto import Auto
from modeshift.data.recording import Recording
from modeshift.narx.narx_bp import NarxBp
from modeshift.plants.wind_tunnel import wind_tunnel
from tests.benchmarks import fitting_peers
from tests.benchmarks.accuracy import Case
from tests.benchmarks.harness import table, timed
from tests.benchmarks.tunnel import PAPER_LAGS

ROWS = 100_000
PEER_ROWS = 5000
PEER_FILE_TO_FILE = """
import pickle, sys
import numpy as np
model = pickle.load(open(sys.argv[1], "rb"))
table = np.loadtxt(sys.argv[2], delimiter=",", skiprows=1)
np.savetxt(sys.argv[3], model.predict(X=table[:, :1], y=table[: model.max_lag, 1:]))
"""


def run(options):
    parts = [part for part in ("network", "auto", "file") if part in options.only] or ["network", "auto", "file"]
    if "network" in parts:
        table("One 20-10-1 network", ["Run", "Samples a second"], _network_rows())
    if "auto" in parts:
        names = list(json.loads((options.data / "peers.json").read_text())["sets"])
        cases = [Case(options, name) for name in [name for name in names if name in options.only] or names]
        table("What auto returns", ["Set", "Samples a second", "SysIdentPy", "Ratio"], map(_auto_row, cases))
    if "file" in parts:
        table("File to file, a million rows", ["Tool", "CPU s"], _file_rows(Case(options, "cascaded_tanks")))


def _repeated(data, rows):
    columns = {name: np.resize(data[name], rows) for name in data.names}
    return Recording.from_arrays(columns).select(data.inputs, data.outputs)


def _network_rows():
    from sklearn.neural_network import MLPRegressor

    data = wind_tunnel(5)
    model = NarxBp(method="paper", lags=PAPER_LAGS, epochs=20).fit(data).model_
    long, state = _repeated(data, ROWS), model.start(data.u[:6], data.y[:6])
    u, population = long.u, np.tile(model.weights(), (80, 1))
    yield ["`model.run`", ROWS / timed(lambda: model.run(state, u), 7)[0]]
    yield ["`model.predict`, with its checks", ROWS / timed(lambda: model.predict(long), 7)[0]]
    yield ["80 weight vectors at once", 80_000 / timed(lambda: model.run_population(population, state, u[:1000]), 7)[0]]
    r = np.random.default_rng(0).standard_normal((2000, 20))
    with fitting_peers.quiet():
        net = MLPRegressor(hidden_layer_sizes=[10], activation="tanh", max_iter=1).fit(r, r[:, 0])
    yield ["A loop over scikit-learn's `predict`", len(r) / timed(lambda: [net.predict(row[None]) for row in r])[0]]


def _peer_models(case):
    """SysIdentPy's model of each output, with the settings that won its search, and the standardised signals."""
    u, y = ((x - x.mean(axis=0)) / x.std(axis=0) for x in (case.train.u, case.train.y))
    chosen = case.recorded["chosen"]["frols"]["settings"]
    with fitting_peers.quiet():
        return [fitting_peers.frols_model(u[:1000], y[:1000, [i]], **each) for i, each in enumerate(chosen)], u, y


def _auto_row(case):
    model, long = Auto().fit(case.train).model_, _repeated(case.train, ROWS)
    ours = ROWS / timed(lambda: model.predict(long, warmup=case.warmup), 5)[0]
    peers, u, y = _peer_models(case)
    u = np.resize(u, (PEER_ROWS, u.shape[1]))
    with fitting_peers.quiet():
        seconds, _ = timed(lambda: [peer.predict(X=u, y=y[: peer.max_lag, [i]]) for i, peer in enumerate(peers)], 3)
    return [case.name, ours, PEER_ROWS / seconds, ours * seconds / PEER_ROWS]


def _file_rows(case):
    import pickle

    def seconds(*arguments):
        command = [sys.executable, *map(str, arguments)]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True), 1, lambda: sum(os.times()[2:4]))[
            0
        ]

    with tempfile.TemporaryDirectory() as name:
        folder, (peers, u, y) = Path(name), _peer_models(case)
        Auto().fit(case.train).model_.save(folder / "model.msm")
        (folder / "peer.pickle").write_bytes(pickle.dumps(peers[0]))
        for file, values in {"in.csv": case.train.values, "scaled.csv": np.hstack([u, y])}.items():
            header = ",".join(case.train.names)
            np.savetxt(folder / file, np.resize(values, (10**6, 2)), "%.5g", ",", header=header, comments="")
        out = folder / "out.csv"
        yield [
            "Modeshift",
            seconds("-m", "modeshift_cli", "predict", folder / "model.msm", folder / "in.csv", "--out", out),
        ]
        yield ["SysIdentPy", seconds("-c", PEER_FILE_TO_FILE, folder / "peer.pickle", folder / "scaled.csv", out)]
