"""Long logs, with a row for each tag and time, and the quality columns that come with historians' values."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from modeshift.data import limits
from modeshift.data.notes import counted
from modeshift.data.reading import vocabulary as words
from modeshift.data.reading.cells import STATUS, fits, matches
from modeshift.data.reading.clock import Clock
from modeshift.data.reading.names import name_columns
from modeshift.data.reading.numbers import is_text, to_track
from modeshift.data.reading.ordering import oldest_first, unfold_autumn
from modeshift.data.reading.table import Column, Findings, Table, Track
from modeshift.data.recording import Indices, quoted
from modeshift.errors import InputError

_MARKER = r"\$.*\$"
"""WinCC logs its own starts and stops under names such as $RT_OFF$."""


def find_tag_column(table: Table, clock: Clock, findings: Findings) -> Column | None:
    """A column is a tag, and not a label such as a grade, if it tells apart rows with one time or names a value."""
    if findings.recipe.tag_column is not None:
        return table.find(findings.recipe.tag_column) if findings.recipe.tag_column else None
    if clock.in_steps and not findings.recipe.time_columns:
        return None
    others = [c for c in table.columns if not fits(c.title, f"{words.QUALITY_NAME}|{words.UNITS_LABEL}")]
    has_value = any(fits(column.title, words.VALUE_NAME) for column in others)
    named = [column for column in others if fits(column.title, words.TAG_NAME)]
    if has_value and named:
        return next(filter(is_text, named), named[0])
    steps = np.diff(clock.time)
    if ((steps > 0).all() or (steps < 0).all()) and not has_value:
        return None
    times = len(np.unique(clock.time))
    for column in others:
        is_id = column in named or fits(column.title, r"(?:.*[ _])?id")
        if fits(column.title, words.VALUE_NAME) or not (is_id or is_text(column)):
            continue
        tags = column.strings()
        if not 1 < tags.drop_nulls().n_unique() <= len(tags) / 2:
            continue
        alternates = tags.ne_missing(tags.shift()).sum() > 0.3 * len(tags) + 1
        explains = pl.DataFrame({"tag": tags, "time": clock.time}).n_unique() > 1.2 * times
        lone_value = sum(not is_text(other) for other in others if other is not column) == 1
        if (explains and (alternates or has_value or (lone_value and clock.origin))) or (alternates and has_value):
            return column
    return None


def pivot(table: Table, tag: Column, clock: Clock, findings: Findings) -> tuple[Clock, list[Track]]:
    """One track for each tag, at the times that any tag has."""
    table = table.without([tag])
    quality = _named(table, findings.recipe.quality_column, words.QUALITY_NAME)
    unit = _named(table, None, words.UNITS_LABEL)
    table = table.without([column for column in (quality, unit) if column is not None])
    value = _named(table, findings.recipe.value_column, words.VALUE_NAME)
    values = [value] if value is not None else [column for column in table.columns if not is_text(column)]
    if not values:
        raise InputError(f"It has tags in '{tag.name}', but no column of values. Set `value_column` in a recipe.")
    findings.settle(
        tag_column=tag.name,
        value_column=values[0].name if len(values) == 1 else None,
        quality_column=None if quality is None else quality.name,
    )
    findings.note("assumed", f"It is a log with a row for each tag and time; '{tag.name}' names the signals.")
    if unused := table.without(values).columns:
        findings.note("dropped", f"Left out {quoted(column.name for column in unused)}: not the tags' values.")

    tags = tag.strings()
    is_signal = ~matches(tags, _MARKER).fill_null(True).to_numpy()
    if not is_signal.all():
        findings.note("dropped", f"Left out {counted(int((~is_signal).sum()), 'row')} with a marker or no tag.")
    names = tags.filter(is_signal).unique(maintain_order=True)
    limits.check_shape(1, len(names) * len(values))
    codes = tags.replace_strict(names, pl.int_range(len(names), eager=True), default=-1).fill_null(-1).to_numpy()
    rows = np.arange(len(tag))[oldest_first(clock.time, findings)]
    rows = rows[is_signal[rows]]
    time = unfold_autumn(replace(clock, time=clock.time[rows]), codes[rows], findings)
    rows, time = rows[np.isfinite(time)], time[np.isfinite(time)]
    times, places = np.unique(time, return_inverse=True)
    order = np.lexsort((places, codes[rows]))
    rows, places = rows[order], places[order]
    last = np.r_[(np.diff(places) != 0) | (np.diff(codes[rows]) != 0), True][: len(rows)]
    if not last.all():
        findings.note("dropped", f"{counted(int((~last).sum()), 'row')} had the tag and time of a later row.")
    rows, places = rows[last], places[last]

    good = np.ones(len(tag), bool) if quality is None else _good(quality, is_signal, findings)
    edges = np.searchsorted(codes[rows], np.arange(len(names) + 1))
    parts = [(name, slice(*edges[i : i + 2]), column) for i, name in enumerate(names) for column in values]
    columns = name_columns(
        [column.take(rows[part]) for _, part, column in parts],
        [name if len(values) == 1 else f"{name} {column.name}" for name, _, column in parts],
        [_unit(unit, rows[part], name) for name, part, _ in parts],
    )
    tracks = [
        replace(_masked(to_track(column, findings), good[rows[part]]), rows=places[part])
        for column, (_, part, _) in zip(columns, parts, strict=True)
        if column.name not in (findings.recipe.drop or [])
    ]
    return replace(clock, time=times), tracks


def wide_tracks(table: Table, findings: Findings) -> list[Track]:
    """A track for each column. A quality column that plainly belongs to the signal before it marks its bad values."""
    qualities = [column for column in table.columns if fits(column.title, words.QUALITY_NAME)]
    tracks: list[Track] = []
    for previous, column in zip([None, *table.columns], table.columns, strict=False):
        if column in qualities and previous is not None and column.name not in findings.signals:
            stem = previous.name.removesuffix("Value").removesuffix("value")
            its_own = column.name.startswith(stem) or 2 * len(qualities) >= len(table.columns)
            cells = column.strings().drop_nulls().unique()
            known = matches(cells, f"{words.GOOD_QUALITY}|{STATUS}|0|24|28|64").all()
            stated = column.name == findings.recipe.quality_column
            if stated or (its_own and known and matches(cells, "good.*|192").any() and not tracks[-1].is_label):
                tracks[-1] = _masked(tracks[-1], _good(column, np.ones(len(column), bool), findings))
                continue
        tracks.append(to_track(column, findings))
    return tracks


def _named(table: Table, stated: str | None, pattern: str) -> Column | None:
    if stated is not None:
        return table.find(stated) if stated else None
    return next((column for column in table.columns if fits(column.title, pattern)), None)


def _good(quality: Column, counts: np.ndarray, findings: Findings) -> np.ndarray:
    cells = quality.strings().fill_null("")
    good = findings.recipe.good_quality
    if good is None:
        seen = cells.filter(counts).alias("quality").value_counts(sort=True)[:, 0]
        pattern = "1|true" if fits(quality.title, "valid.*") else words.GOOD_QUALITY
        good = seen.filter(matches(seen, pattern) | (seen == "")).to_list()
        if not good:  # Systems disagree on codes: 0 is good in OPC UA and bad in OPC DA.
            good = seen.filter(~matches(seen, STATUS)).head(1).to_list()
            if len(seen) > 1:
                findings.note("assumed", f"The commonest '{quality.name}', {quoted(good)}, is taken to mean good.")
    is_good = cells.is_in(good).to_numpy()
    if len(bad := cells.filter(~is_good & counts)):
        shown = quoted(bad.unique(maintain_order=True), 4)
        findings.note("dropped", f"Left out {counted(len(bad), 'value')} whose '{quality.name}' is {shown}.")
    return is_good


def _masked(track: Track, good: np.ndarray) -> Track:
    values = np.where(good, track.values, None if track.is_label else np.nan)  # type: ignore[arg-type]
    return replace(track, values=values, sampled=track.sampled | ~good)


def _unit(column: Column | None, rows: Indices, tag: str) -> str:
    units = [] if column is None else column.take(rows).strings().drop_nulls().unique(maintain_order=True).to_list()
    if len(units) > 1:
        raise InputError(f"'{tag}' changes its unit: {quoted(units)}.")
    return units[0] if units else ""
