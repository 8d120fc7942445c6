"""The one reader: from a file or a data frame to a recording, with an account of how it was read.

`formats` turns the source into a table of columns. `time_columns` and `clock` find its time, and `rows` the rows that
are data. `numbers`, `quality` and `tags` make tracks of the other columns, `ordering` sorts them, and `grid` spaces
them evenly. `corrections` applies the rest of the recipe, and `checks` flags what looks wrong.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from modeshift.data.notes import Note, moment
from modeshift.data.reading.checks import check
from modeshift.data.reading.corrections import corrected
from modeshift.data.reading.formats import load
from modeshift.data.reading.grid import on_grid, regular_step
from modeshift.data.reading.ordering import in_order
from modeshift.data.reading.quality import wide_tracks
from modeshift.data.reading.rows import data_rows
from modeshift.data.reading.table import Findings, Table
from modeshift.data.reading.tags import find_tag_column, pivot
from modeshift.data.reading.time_columns import find_clock, spare_clocks, with_halves_joined
from modeshift.data.recipe import Recipe
from modeshift.data.recording import Recording, quoted
from modeshift.errors import InputError

__all__ = ["Reading", "inspect", "read"]


@dataclass(frozen=True)
class Reading:
    recording: Recording
    recipe: Recipe
    """The recipe that was given, with the reader's assumptions filled in."""
    rows: int
    """Time points in the file."""
    notes: tuple[Note, ...]
    columns: dict[str, str]
    """Each signal's and label's name in the file, which is what a recipe calls it."""

    def summary(self) -> dict[str, Any]:
        data = self.recording
        signals = []
        for signal, values in zip(data.signals, data.values.T, strict=True):
            valid = values[~np.isnan(values)]
            extremes = (valid[0].item(), valid.min().item(), valid.max().item()) if len(valid) else (None,) * 3
            signals.append(
                {**asdict(signal), "column": self.columns[signal.name], "missing": len(values) - len(valid)}
                | dict(zip(("first", "min", "max"), extremes, strict=True))
            )
        return {
            "rows": self.rows,
            "start": moment(data, 0),
            "end": moment(data, -1),
            "sample_time_s": data.sample_time,
            "segments": len(data.breaks) + 1,
            "signals": signals,
            "labels": [{"name": name, "column": self.columns[name]} for name in data.labels],
            "notes": list(data.notes),
            "flags": [asdict(note) for note in self.notes],
            "recipe": self.recipe.model_dump(mode="json", exclude_none=True),
        }


def read(
    source: Any, recipe: Recipe | None = None, *, name: str | None = None, signals: Iterable[str] = ()
) -> Recording:
    """Read a path, a file's bytes, or a pandas or polars frame. See `inspect`."""
    return inspect(source, recipe, name=name, signals=signals).recording


def inspect(
    source: Any, recipe: Recipe | None = None, *, name: str | None = None, signals: Iterable[str] = ()
) -> Reading:
    """Read a path, a file's bytes, or a pandas or polars frame, and say how it was read.

    `recipe` corrects the reader's assumptions. Numbers named in `signals` stay signals even if they look like time
    or a counter. An unreadable or ambiguous file raises `InputError`.
    """
    name = name or (Path(source).name if isinstance(source, str | os.PathLike) else "")
    recipe = recipe or Recipe()
    original = {new: old for old, new in (recipe.rename or {}).items()}
    findings = Findings(recipe, frozenset([*(original.get(s, s) for s in signals), *(recipe.signals or [])]))
    try:
        loaded = load(source, findings)
        recording, rows = (loaded, len(loaded)) if isinstance(loaded, Recording) else _read(loaded, findings)
        recording, columns = corrected(recording, findings)
    except InputError as error:
        raise type(error)(f"Cannot read {name or 'the data'}. {error}") from None
    notes = (*findings.notes, *check(recording))
    messages = dict.fromkeys([*recording.notes, *(note.message for note in notes)])
    recording = replace(recording, name=name or recording.name, notes=tuple(messages))
    return Reading(recording, findings.recipe, rows, notes, columns)


def _read(table: Table, findings: Findings) -> tuple[Recording, int]:
    table = table.without([column for column in table.columns if column.name in (findings.recipe.drop or [])])
    if not table.columns or not len(table.columns[0]):
        raise InputError("It has no rows of numbers.")
    table = with_halves_joined(table)
    clock, used = find_clock(table, findings)
    clock, spare = spare_clocks(table, clock, used, findings)
    rows = data_rows(table, clock.time, used, findings)
    table = table.without([*used, *spare])
    if len(rows) < len(clock.time):
        table = table.take(rows)
        clock = replace(clock, time=clock.time[rows])

    if (tag := find_tag_column(table, clock, findings)) is not None:
        clock, tracks = pivot(table, tag, clock, findings)
        restarts = np.empty(0, np.intp)
    else:
        clock, tracks, restarts = in_order(clock, wide_tracks(table, findings), findings)
    if all(track.is_label for track in tracks):
        found = f", only text in {quoted((track.name for track in tracks), 6)}" if tracks else " beside its time"
        raise InputError(f"It has no column of numbers{found}.")
    if clock.in_steps and (sample_time := findings.recipe.sample_time or table.sample_time):
        clock = replace(clock, time=clock.time * (sample_time / (regular_step(clock.time) or 1)), in_steps=False)
    return on_grid(clock, tracks, restarts, findings), len(clock.time)
