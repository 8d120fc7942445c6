"""Free-run error and fitting time on public plant data.

Parts, for --only: auto, narx-bp, poly-narx, quick, peers. Any other name there is a data set.
"""

import json
import sys
from functools import cached_property

import numpy as np

import modeshift
from modeshift.auto.auto import Auto
from tests.benchmarks import fitting_peers
from tests.benchmarks.harness import chosen, describe, geometric_mean, recording, table, timed

PLUGINS = ("auto", "narx-bp", "poly-narx")
PARTS = (*PLUGINS, "quick", "peers")
PEER_ROWS = 8000
QUICK = 0.02


class Case:
    """One set of peers.json, such as "ced:low"."""

    def __init__(self, options, name):
        self.options, self.name = options, name
        self.recorded = json.loads((options.data / "peers.json").read_text())["sets"][name]
        self.folder, _, mode = name.partition(":")
        self.warmup = describe(options, self.folder)["init_window"]
        self.train = recording(options, self.folder, f"train_{mode}.csv" if mode else "train.csv")

    @cached_property
    def tests(self):
        return {file: recording(self.options, self.folder, file) for file in self.recorded["free_run"]}

    def peer(self, key="best"):
        return np.array([figures[key] or np.inf for figures in self.recorded["free_run"].values()])

    def errors(self, simulate):
        """For each test file, the RMSE past the warm-up; with several outputs, its mean share of their deviations."""
        found = []
        for test in self.tests.values():
            measured = test.y[self.warmup :]
            rmse = np.sqrt(np.mean((simulate(test) - measured) ** 2, axis=0))
            found.append(rmse[0] if len(rmse) == 1 else np.mean(rmse / measured.std(axis=0)))
        return np.nan_to_num(found, nan=np.inf)

    def score(self, model):
        return self.errors(lambda test: model.predict(test, warmup=self.warmup).y[self.warmup :])


def run(options):
    names = list(json.loads((options.data / "peers.json").read_text())["sets"])
    cases = [Case(options, name) for name in chosen(options, names)]
    for part in chosen(options, PARTS):
        if part in PLUGINS:
            columns = [
                "Set",
                "Median error",
                "Worst",
                "Best peer",
                "Gain",
                "Worst / median",
                "CPU s, most",
                "Seed 0 kept",
            ]
            seeds = options.seeds or 5
            table(f"{part}, {seeds} seeds", columns, _plugin_rows(part, cases, seeds))
        elif part == "quick":
            columns = ["Set", "CPU s", "Gain on jax-sysid", "Gain on scikit-learn"]
            table(f"auto at a budget of {QUICK}", columns, _quick_rows(cases))
        else:
            columns = ["Set", *(f"{peer}{figure}" for peer in fitting_peers.GRIDS for figure in ("", ", CPU s"))]
            table("Peers, run here", columns, map(_peer_row, cases))


def _shown(errors):
    return " / ".join(f"{error:.3g}" for error in errors)


def _plugin_rows(plugin, cases, seeds):
    modeshift.run(plugin, cases[0].train.take(slice(300)), budget=0.3)  # Loads the compiled code.
    gains = []
    for case in cases:
        runs, errors = [], []
        for seed in range(seeds):
            runs.append(timed(lambda s=seed, data=case.train: modeshift.run(plugin, data, seed=s, cores=1)))
            errors.append(case.score(runs[-1][1].model))
            print(f"{case.name}, seed {seed}: {_shown(errors[-1])} in {runs[-1][0]:.1f} s", file=sys.stderr)
        errors = np.array(errors)
        median, worst = np.median(errors, axis=0), errors.max(axis=0)
        gains.append(geometric_mean(case.peer() / median))
        figures = [_shown(median), _shown(worst), _shown(case.peer()), gains[-1], float((worst / median).max())]
        yield [case.name, *figures, max(seconds for seconds, _ in runs), runs[0][1].model.describe()[:60]]
    yield ["Geometric mean", "", "", "", geometric_mean(gains), "", "", ""]
    yield ["Median", "", "", "", float(np.median(gains)), "", "", ""]


def _quick_rows(cases):
    Auto(budget=0.3).fit(cases[0].train.take(slice(300)))
    rows = []
    for case in cases:
        seconds, fitted = timed(lambda data=case.train: Auto(budget=QUICK).fit(data))
        errors = case.score(fitted.model_)
        rows.append([seconds, *(geometric_mean(case.peer(key) / errors) for key in ("jax", "mlp"))])
        yield [case.name, *rows[-1]]
    yield ["Median", *np.median(rows, axis=0).tolist()]


def _peer_row(case):
    train = case.train.take(slice(None if case.name == "emps" else PEER_ROWS))
    (mean_u, spread_u), (mean_y, spread_y) = ((x.mean(axis=0), x.std(axis=0)) for x in (train.u, train.y))

    def scaled(data):
        return (data.u - mean_u) / spread_u, (data.y - mean_y) / spread_y

    row = [case.name]
    for peer in fitting_peers.GRIDS:
        seconds, simulate = timed(lambda peer=peer: fitting_peers.search(peer, *scaled(train), case.warmup))

        def in_units(test, simulate=simulate):
            u, y = scaled(test)
            with fitting_peers.quiet():
                return simulate(u, y[: case.warmup]) * spread_y + mean_y

        row += [_shown(case.errors(in_units)), seconds]
    return row
