"""The one reader: from a file or a data frame to a recording, with an account of how it was read.

`formats` turns the source into a table of columns. `clock` finds its time, and `rows` the rows that are data.
`numbers` and `tags` make tracks of the other columns, `ordering` sorts them, `grid` spaces them evenly, and
`checks` flags what looks wrong.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from modeshift.data import limits
from modeshift.data.notes import Note
from modeshift.data.reading.checks import check, moment
from modeshift.data.reading.clock import Clock, find_clock, spare_clocks
from modeshift.data.reading.formats import load
from modeshift.data.reading.grid import on_grid, regular_step
from modeshift.data.reading.ordering import in_order
from modeshift.data.reading.rows import data_rows
from modeshift.data.reading.table import Findings, Table, Track
from modeshift.data.reading.tags import find_tag_column, pivot, wide_tracks
from modeshift.data.recipe import Recipe
from modeshift.data.recording import SAMPLE_TIME_TOLERANCE, Recording, quoted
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
            "labels": list(data.labels),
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

    `recipe` corrects the reader's assumptions. Columns named in `signals` stay signals even if they look like time
    or a counter. An unreadable or ambiguous file raises `InputError`.
    """
    name = name or (Path(source).name if isinstance(source, str | os.PathLike) else "")
    recipe = recipe or Recipe()
    original = {new: old for old, new in (recipe.rename or {}).items()}
    findings = Findings(recipe, frozenset([*(original.get(s, s) for s in signals), *(recipe.signals or [])]))
    try:
        recording, rows, columns = _read(load(source, findings), findings)
    except InputError as error:
        raise InputError(f"Cannot read {name or 'the data'}. {error}") from None
    notes = (*findings.notes, *check(recording))
    recording = replace(recording, name=name, notes=tuple(note.message for note in notes))
    return Reading(recording, findings.recipe, rows, notes, columns)


def _read(table: Table, findings: Findings) -> tuple[Recording, int, dict[str, str]]:
    known = {column.name for column in table.columns}
    table = table.without([column for column in table.columns if column.name in (findings.recipe.drop or [])])
    if not table.columns or not len(table.columns[0]):
        raise InputError("It has no rows of numbers.")
    clock, used = find_clock(table, findings)
    clock, spare = spare_clocks(table, clock, used, findings)
    rows = data_rows(table, clock.time, used, findings)
    sample_time, table = table.sample_time, table.without([*used, *spare])
    if len(rows) < len(clock.time):
        table = table.take(rows)
        clock = replace(clock, time=clock.time[rows] if used else clock.time[: len(rows)])

    if (tag := find_tag_column(table, clock, findings)) is not None:
        clock, tracks = pivot(table, tag, clock, findings)
        restarts = np.empty(0, np.intp)
        known |= set(tag.strings().unique())
    else:
        clock, tracks, restarts = in_order(clock, wide_tracks(table, findings), findings)
    if all(track.is_label for track in tracks):
        found = f", only text in {quoted((track.name for track in tracks), 6)}" if tracks else " beside its time"
        raise InputError(f"It has no column of numbers{found}.")
    limits.check_shape(1, len(tracks))

    columns, tracks = _corrected(tracks, known, findings)
    recording = on_grid(_in_seconds(clock, sample_time, findings), tracks, restarts, findings)
    if not len(recording):
        raise InputError(f"It is too short for a grid of {findings.recipe.grid:g} s.")
    if recording.origin:
        start = recording.origin + timedelta(seconds=float(recording.time[0]))
        recording = replace(recording, origin=start, time=recording.time - recording.time[0])
    return recording, len(clock.time), columns


def _corrected(tracks: list[Track], known: set[str], findings: Findings) -> tuple[dict[str, str], list[Track]]:
    """Apply the recipe's names and units."""
    recipe = findings.recipe
    rename, units = recipe.rename or {}, recipe.units or {}
    known = known | {track.name for track in tracks}
    if unknown := [name for name in dict.fromkeys([*rename, *units, *(recipe.drop or [])]) if name not in known]:
        findings.note("assumed", f"The recipe names {quoted(unknown)}, which this file doesn't have.")
    columns: dict[str, str] = {}
    for track in tracks:
        name = rename.get(track.name, "").strip() or track.name
        if columns.setdefault(name, track.name) != track.name:
            raise InputError(f"The recipe gives two columns the name '{name}'.")
    renamed = [
        replace(track, name=name, unit=units.get(track.name, track.unit) or None)
        for name, track in zip(columns, tracks, strict=True)
    ]
    return columns, renamed


def _in_seconds(clock: Clock, stated_in_file: float | None, findings: Findings) -> Clock:
    stated, step = findings.recipe.sample_time, regular_step(clock.time[:100_000])
    if clock.in_steps and (sample_time := stated or stated_in_file):
        return replace(clock, time=clock.time * (sample_time / (step or 1)), in_steps=False)
    if stated and (step is None or abs(stated / step - 1) > SAMPLE_TIME_TOLERANCE):
        raise InputError(
            f"The recipe's `sample_time` is {stated:g} s, but the file's clock "
            f"{f'steps by {step:g} s' if step else 'is uneven'}. To resample, set `grid` instead."
        )
    return clock
