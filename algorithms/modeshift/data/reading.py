"""The one reader: from a file or a data frame to a recording."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from modeshift.data.notes import Note
from modeshift.data.recipe import Recipe
from modeshift.data.recording import Recording


@dataclass(frozen=True)
class Reading:
    recording: Recording
    recipe: Recipe
    rows: int
    notes: tuple[Note, ...]
    columns: dict[str, str]

    def summary(self) -> dict[str, Any]:
        data = self.recording
        signals = [
            {"name": s.name, "unit": s.unit, "missing": int(np.isnan(data[s.name]).sum()), "first": data[s.name][0]}
            for s in data.signals
        ]
        return {
            "rows": self.rows,
            "start": 0.0,
            "sample_time_s": data.sample_time,
            "segments": 1,
            "signals": signals,
            "notes": [],
        }


def inspect(
    source: Any, recipe: Recipe | None = None, *, name: str | None = None, signals: Iterable[str] = ()
) -> Reading:
    if isinstance(source, str | Path | bytes):
        frame = pl.read_csv(source, infer_schema_length=None)
    else:
        frame = pl.DataFrame({str(c): source[c].to_numpy() for c in source.columns})
    step = None
    if frame.columns[0].lower() in ("t", "time", "time_s"):
        step = float(np.median(np.diff(frame[:, 0].to_numpy())))
        frame = frame[:, 1:]
    name = name or (Path(source).name if isinstance(source, str | Path) else "")
    data = Recording.from_arrays({c.name: c.cast(float).to_numpy() for c in frame}, sample_time=step, name=name)
    return Reading(data, recipe or Recipe(), len(data), (), {n: n for n in data.names})


def read(
    source: Any, recipe: Recipe | None = None, *, name: str | None = None, signals: Iterable[str] = ()
) -> Recording:
    return inspect(source, recipe, name=name, signals=signals).recording
