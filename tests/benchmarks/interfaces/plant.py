"""A simulated heating line that only this benchmark uses, so that no method was tuned to it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from modeshift.auto.auto import Auto
from modeshift.core.files import write_whole
from modeshift.data.recording import Recording
from modeshift.data.storage import to_csv

BASE_ROWS = 1000


@dataclass(frozen=True)
class Sample:
    """One record of the line. Its files are made in `folder` on first use."""

    folder: Path
    rows: int
    valves: int = 2
    zones: int = 1
    gain: float = 1.0
    seed: int = 1

    @property
    def inputs(self):
        return [f"valve{number + 1}" for number in range(self.valves)]

    @property
    def outputs(self):
        return [f"zone{number + 1}" for number in range(self.zones)]

    def simulate(self):
        """Curved valves heat zones, each through a dead time and two lags. `load` only steps between three levels."""
        plant, rng = np.random.default_rng(71), np.random.default_rng(self.seed)
        holds = rng.integers(4, 30, (self.valves, self.rows // 4))
        valves = np.array([np.repeat(rng.uniform(20, 80, len(hold)), hold)[: self.rows] for hold in holds])
        columns = dict(zip(self.inputs, valves, strict=True))
        for name in self.outputs:
            heat = 0
            for valve in valves[plant.permutation(self.valves)[:3]]:
                poles = plant.uniform([0.3, 0.7], [0.6, 0.9])
                delayed = np.r_[np.zeros(plant.integers(1, 6)), plant.uniform(0.5, 1) * np.prod(1 - poles)]
                heat = heat + lfilter(delayed, np.poly(poles), 4 ** (valve / 50 - 1) - 1)
            columns[name] = 120 + 40 * np.tanh(self.gain * heat / 2) + rng.normal(0, 0.2, self.rows)
        stage = 6 * np.arange(self.rows) // self.rows
        columns["load"] = np.array([40, 70, 95])[stage % 3] + rng.normal(0, 1, self.rows)
        rounded = {name: column.round(3) for name, column in columns.items()}
        return Recording.from_arrays(rounded, sample_time=2.0, origin=datetime(2025, 3, 1), simulated=True)

    @property
    def file(self):
        path = self.folder / f"line-{self.rows}-{self.valves}-{self.zones}-{self.gain}.csv"
        if not path.exists():
            write_whole(path, to_csv(self.simulate()))
        return path

    @property
    def base(self):
        """The record that `model` is fitted to: other rows, at the usual gain."""
        return Sample(self.folder, BASE_ROWS, self.valves, self.zones, seed=0)

    @property
    def model(self):
        path = self.folder / f"line-{self.valves}-{self.zones}.msm"
        if not path.exists():
            data = self.base.simulate().select(self.inputs, self.outputs)
            Auto(budget=1 / self.zones).fit(data).model_.save(path)
        return path
