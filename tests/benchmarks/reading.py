"""Reading a large export with no settings, beside polars with every option set by hand."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from modeshift.data.reading import read
from tests.benchmarks.harness import in_fresh_process, peak_memory, table, timed

ROWS, SIGNALS, REPEATS = 1_000_000, 20, 5
FORMS = {
    "commas, ISO times": {},
    "17 digits": {"digits": 17},
    "semicolons, decimal commas, day first, units row": {"european": True},
    "the same in Windows-1252, newest first, status words": {"european": True, "messy": True},
}


def write(path, rows, digits=3, european=False, messy=False):
    """Write a simulated export, and return the hand-set polars call that reads it."""
    random = np.random.default_rng(0)
    times = np.datetime64("2024-01-01", "ms") + np.arange(rows) * np.timedelta64(1, "s")
    signals = {f"T{k}": random.normal(50, 10, rows).round(digits) for k in range(SIGNALS)}
    frame = pl.DataFrame({"Time": times, **signals})
    if messy:
        frame = frame.reverse().with_columns(
            frame[name].clone().scatter(random.integers(0, rows, 100), None) for name in signals
        )
    stamp = "%d.%m.%Y %H:%M:%S" if european else "%Y-%m-%dT%H:%M:%S"
    dialect = {"separator": ";" if european else ",", "decimal_comma": european}
    names, rest = frame.write_csv(datetime_format=stamp, null_value="Bad", **dialect).split("\n", 1)
    path.write_text(f"{names}\n{(';°C' * SIGNALS + chr(10)) * european}{rest}", "cp1252" if messy else "utf-8")

    def by_hand():
        result = pl.read_csv(
            path,
            schema={"Time": pl.String, **dict.fromkeys(signals, pl.Float64)},
            skip_rows_after_header=int(european),
            null_values="Bad" if messy else None,
            encoding="utf8-lossy" if messy else "utf8",
            **dialect,
        ).with_columns(pl.col("Time").str.to_datetime(stamp))
        return result.reverse() if messy else result

    return by_hand


def best(*works):
    """For each, (CPU seconds, wall seconds), the least of several runs. They take turns, to share any load."""
    runs = [[timed(partial(cpu_seconds, work), clock=time.perf_counter) for work in works] for _ in range(REPEATS)]
    return np.min(runs, axis=0)[:, ::-1].tolist()


def cpu_seconds(work):
    return timed(work)[0]


def speed(path):
    for form, settings in FORMS.items():
        by_hand = write(path, ROWS, **settings)
        np.testing.assert_array_equal(read(path).values, by_hand().drop("Time").to_numpy())
        ours, theirs = best(partial(read, path), by_hand)
        yield form, path.stat().st_size / 1e6, *(x for a, b in zip(ours, theirs, strict=True) for x in (a, b, a / b))


def growth(path):
    for rows in (ROWS // 10, ROWS // 2, ROWS):
        write(path, rows)
        yield f"{rows:,}", best(partial(read, path))[0][0], in_fresh_process(peak_memory, partial(read, path))[1]


def run(options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "export.csv"
        columns = ["File", "MB", "CPU s", "polars", "Ratio", "Wall s", "polars", "Ratio"]
        table(f"A million rows by {SIGNALS} signals (load average {os.getloadavg()[0]:.1f})", columns, speed(path))
        table("Growth", ["Rows", "CPU s", "Added memory, MB"], growth(path))
