"""How fast fitted models run free. Parts, for --only: network, auto, file. Any other name there is a data set."""

import json
import os
import pickle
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
from tests.benchmarks.harness import chosen, run_parts, standardised, table, timed
from tests.benchmarks.tunnel import PAPER_LAGS

ROWS = 100_000
PEER_ROWS = 5000
PEER_FILE_TO_FILE = """
import pickle, sys
import polars as pl
model = pickle.load(open(sys.argv[1], "rb"))
table = pl.read_csv(sys.argv[2]).to_numpy()
pl.DataFrame(model.predict(X=table[:, :1], y=table[: model.max_lag, 1:])).write_csv(sys.argv[3])
"""
_models = {}


def run(options):
    run_parts(options, network, auto, file)


def network(options):
    table("One 20-10-1 network", ["Run", "Samples a second"], _network_rows())


def auto(options):
    names = chosen(options, json.loads((options.data / "peers.json").read_text())["sets"])
    long, own = ["Million samples a second", "SysIdentPy, thousand", "Ratio"], ["Test rows", "ms", "Ratio"]
    table("What auto returns", ["Set", *long, *own], (_auto_row(Case(options, name)) for name in names))


def file(options):
    columns = ["Rows", "Modeshift, CPU s", "SysIdentPy, CPU s", "Ratio"]
    table("File to file", columns, _file_rows(Case(options, "cascaded_tanks")))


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


def _our_model(case):
    if case.name not in _models:
        _models[case.name] = Auto().fit(case.train).model_
    return _models[case.name]


def _peer_models(case):
    """SysIdentPy's model of each output, with the settings that won its search, and the standardised signals."""
    u, y = standardised(case.train)
    settings = case.recorded["chosen"]["frols"]["settings"]
    with fitting_peers.quiet():
        return [fitting_peers.frols_model(u[:1000], y[:1000, [i]], **each) for i, each in enumerate(settings)], u, y


def _auto_row(case):
    model, (peers, u, y) = _our_model(case), _peer_models(case)

    def ours(data):
        return timed(lambda: model.predict(data, warmup=case.warmup), 15)[0]

    def theirs(rows):
        x = np.resize(u, (min(rows, PEER_ROWS), u.shape[1]))
        with fitting_peers.quiet():
            seconds, _ = timed(lambda: [peer.predict(X=x, y=y[: peer.max_lag, [i]]) for i, peer in enumerate(peers)], 3)
        return seconds * rows / len(x)

    test = next(iter(case.tests.values()))
    long, peer, short = ours(_repeated(case.train, ROWS)), theirs(ROWS), ours(test)
    speeds = [ROWS / long / 1e6, ROWS / peer / 1e3, peer / long]
    return [case.name, *speeds, f"{len(test):,}", 1e3 * short, theirs(len(test)) / short]


def _file_rows(case):
    with tempfile.TemporaryDirectory() as name:
        folder, (peers, u, y) = Path(name), _peer_models(case)
        _our_model(case).save(folder / "model.msm")
        (folder / "peer.pickle").write_bytes(pickle.dumps(peers[0]))
        ours = ["-m", "modeshift_cli", "predict", "model.msm", "in.csv", "--out", "out.csv"]
        theirs = ["-c", PEER_FILE_TO_FILE, "peer.pickle", "scaled.csv", "out.csv"]
        # Both start from bytecode, as installed packages do; the median leaves out the run that writes it.
        env = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}

        def seconds(arguments):
            def call():
                subprocess.run([sys.executable, *arguments], check=True, capture_output=True, cwd=folder, env=env)

            return timed(call, 3, lambda: sum(os.times()[2:4]))[0]

        for rows in (1000, 10**6):
            for file, values in {"in.csv": case.train.values, "scaled.csv": np.hstack([u, y])}.items():
                header = ",".join(case.train.names)
                np.savetxt(folder / file, np.resize(values, (rows, 2)), "%.5g", ",", header=header, comments="")
            mine, peer = seconds(ours), seconds(theirs)
            yield [f"{rows:,}", mine, peer, peer / mine]
