"""Every plugin on a very long record and on a very wide one. For --only: long, wide, and any plugins' ids."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import modeshift as ms
from tests.benchmarks.harness import chosen, in_fresh_process, peak_memory, table
from tests.benchmarks.interfaces.cases import every_case

SHAPES = {
    "long": ("A million rows, 2 inputs, 1 output", {"rows": 1_000_000}),
    "wide": ("5,000 rows, 20 inputs, 10 outputs", {"rows": 5000, "valves": 20, "zones": 10}),
}


def run(options):
    cases = {name: case for name, case in every_case().items() if case.action == "run"}
    with tempfile.TemporaryDirectory() as folder:
        for title, shape in map(SHAPES.get, chosen(options, SHAPES)):
            rows = (in_fresh_process(row, cases[name], Path(folder), shape) for name in chosen(options, cases))
            table(title, ["Plugin", "CPU s", "Longest silence, s", "Added MB", "Result, MB"], rows)


def row(case, folder, shape):
    small = next(iter(case.samples(folder).values()))
    ms.run(case.name, replace(small, rows=200).simulate(), **case.order(small))  # Loads the compiled code.
    sample, reports, results = replace(small, **shape), [], []
    work = partial(ms.run, case.name, sample.simulate(), cores=1, **case.order(sample))
    _, added = peak_memory(lambda: results.append(work(progress=lambda *_: reports.append(time.process_time()))))
    size = len(results[0].model_dump_json()) / 1e6
    return f"`{case.name}`", reports[-1] - reports[0], np.diff(reports).max(), f"{added:,.0f}", f"{size:.2f}"
