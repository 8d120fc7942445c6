"""What every benchmark shares: the public data sets, timing and Markdown tables."""

import json
import time

import numpy as np


def describe(options, name):
    """A data set's dataset.json: inputs, outputs, train, test, init_window and perhaps modes."""
    return json.loads((options.data / name / "dataset.json").read_text())


def recording(options, name, file):
    """One file of a data set, with the set's inputs and outputs selected."""
    from modeshift.data.reading import read

    about = describe(options, name)
    return read(options.data / name / file).select(about["inputs"], about["outputs"])


def timed(work, repeats=1, clock=time.process_time):
    """(the median seconds that `work()` takes, what it last returned). By default, CPU seconds of all threads."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        outcome = work()
        seconds.append(clock() - start)
    return float(np.median(seconds)), outcome


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(list(values)))))


def table(title, columns, rows):
    """Print each row as soon as it is made."""
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        cells = [
            (f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3g}") if isinstance(cell, float) else str(cell)
            for cell in row
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
