"""What every benchmark shares: choosing parts, the public data sets, time, memory and Markdown tables."""

import ctypes
import json
import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np


def chosen(options, names):
    """Those of `names` that --only lists, or all of them if it lists none."""
    return [name for name in names if name in options.only] or list(names)


def run_parts(options, *parts):
    """Call the functions that --only names, or all of them."""
    by_name = {part.__name__: part for part in parts}
    for name in chosen(options, by_name):
        by_name[name](options)


def describe(options, name):
    """A data set's dataset.json: inputs, outputs, train, test, init_window and perhaps modes."""
    return json.loads((options.data / name / "dataset.json").read_text())


def recording(options, name, file):
    """One file of a data set, with the set's inputs and outputs selected."""
    from modeshift.data.reading import read

    about = describe(options, name)
    return read(options.data / name / file).select(about["inputs"], about["outputs"])


def standardised(data):
    """A recording's (u, y) in deviations from their means, as the peers take them."""
    return [(x - x.mean(axis=0)) / x.std(axis=0) for x in (data.u, data.y)]


def timed(work, repeats=1, clock=time.process_time):
    """(the median seconds that `work()` takes, what it last returned). By default, CPU seconds of all threads."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        outcome = work()
        seconds.append(clock() - start)
    return float(np.median(seconds)), outcome


def waited(work, repeats=1):
    """The median seconds that `work()` takes, by the clock."""
    return timed(work, repeats, time.perf_counter)[0]


def megabytes(field="VmHWM", pid="self"):
    """A line of Linux's account of a process's memory. By default, the most that this process has held."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6


def peak_memory(work):
    """(this process's peak MB during `work()`, how much of that the work added). Best used `in_fresh_process`."""
    ctypes.CDLL(None).malloc_trim(0)  # Otherwise the work could reuse freed memory, unseen.
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    work()
    return megabytes(), megabytes() - before


def in_fresh_process(function, *arguments):
    """What a module-level function returns in a new interpreter."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(list(values)))))


def shown(cell):
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:,.0f}" if abs(cell) >= 999.5 else f"{cell:.3g}"


def table(title, columns, rows):
    """Print each row as soon as it is made."""
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(shown, row))} |", flush=True)
