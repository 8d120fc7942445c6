"""Long logs, with a row for each tag and time."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
import polars as pl

from modeshift.data import limits
from modeshift.data.notes import counted
from modeshift.data.reading import vocabulary as words
from modeshift.data.reading.cells import fits, matches
from modeshift.data.reading.clock import Clock
from modeshift.data.reading.names import name_columns
from modeshift.data.reading.numbers import is_text, to_track
from modeshift.data.reading.ordering import oldest_first, unfold_autumn
from modeshift.data.reading.quality import good_rows, masked
from modeshift.data.reading.table import Column, Findings, Table, Track
from modeshift.data.recording import Array, Indices, quoted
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
    has_value = any(fits(column.title, f"{words.VALUE_NAME}|{words.TYPED_VALUE_NAME}") for column in others)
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
        alternates = _alternates(tags)
        explains = pl.DataFrame({"tag": tags, "time": clock.time}).n_unique() > 1.2 * times
        lone_value = sum(not is_text(other) for other in others if other is not column) == 1
        if (explains and (alternates or has_value or (lone_value and clock.origin))) or (alternates and has_value):
            return column
    return None


class _Roles(NamedTuple):
    """What a log's columns are for, besides its tags and times."""

    values: list[Column]
    by_type: bool
    """Whether each tag uses just one of `values`: that for its type."""
    qualities: list[Column]
    unit: Column | None
    others: list[Column]


def pivot(table: Table, tag: Column, clock: Clock, findings: Findings) -> tuple[Clock, list[Track]]:
    """One track for each tag, at the times that any tag has."""
    roles = _roles(table.without([tag]), tag, findings)
    findings.note("assumed", f"It is a log with a row for each tag and time; '{tag.name}' names the signals.")
    tags = tag.strings()
    if 2 * tags.null_count() > len(tags):  # A report names each tag in its first row only.
        tags = tags.forward_fill()
    tags = _with_sources(tags, roles.others, clock, findings).str.normalize("NFC")
    is_signal = ~matches(tags, _MARKER).fill_null(True).to_numpy()
    if not is_signal.all():
        findings.note("dropped", f"Left out {counted(int((~is_signal).sum()), 'row')} with a marker or no tag.")
    names = tags.filter(is_signal).unique(maintain_order=True)
    limits.check_shape(1, len(names) * (1 if roles.by_type else len(roles.values)))
    codes = tags.replace_strict(names, pl.int_range(len(names), eager=True), default=-1).fill_null(-1).to_numpy()
    times, rows, places = _by_tag_and_time(codes, clock, roles.values[0], findings)

    good = np.ones(len(tag), bool)
    for column in roles.qualities:
        good &= good_rows(column, is_signal & good, findings, stated=column is roles.qualities[0])
    edges = np.searchsorted(codes[rows], np.arange(len(names) + 1))
    parts, headings = [], []
    for name, part in zip(names, starmap(slice, pairwise(edges)), strict=True):
        own = [column.take(rows[part]) for column in roles.values]
        own = [max(own, key=lambda column: column.filled().sum())] if roles.by_type else own
        parts += [(column, _unit(roles.unit, rows[part], name), part) for column in own]
        headings += [name if len(own) == 1 else f"{name} {column.name}" for column in own]
    columns = name_columns([column for column, _, _ in parts], headings, [unit for _, unit, _ in parts])
    tracks = [
        replace(masked(to_track(column, findings), good[rows[part]]), rows=places[part])
        for column, (_, _, part) in zip(columns, parts, strict=True)
        if column.name not in (findings.recipe.drop or [])
    ]
    return replace(clock, time=times), tracks


def _roles(table: Table, tag: Column, findings: Findings) -> _Roles:
    recipe = findings.recipe
    quality = _named(table, recipe.quality_column, words.QUALITY_NAME)
    unit = _named(table, None, words.UNITS_LABEL)
    table = table.without([column for column in (quality, unit) if column is not None])
    value = _named(table, recipe.value_column, words.VALUE_NAME)
    typed = [column for column in table.columns if fits(column.title, words.TYPED_VALUE_NAME)]
    by_type = len(typed) > 1 and not recipe.value_column and value in (None, *typed)
    if by_type:
        values = typed
    else:
        values = [column for column in table.columns if not is_text(column)] if value is None else [value]
    if not values:
        raise InputError(f"It has tags in '{tag.name}', but no column of values. Set `value_column` in a recipe.")
    table = table.without(values)
    flags = [column for column in table.columns if fits(column.title, "|".join(words.FLAGS))]
    qualities = [] if recipe.quality_column == "" else flags if quality is None else [quality, *flags]
    findings.settle(
        tag_column=tag.name,
        value_column=values[0].name if len(values) == 1 else None,
        quality_column=qualities[0].name if qualities else None,
    )
    return _Roles(values, by_type, qualities, unit, table.without(qualities).columns)


def _by_tag_and_time(codes: Indices, clock: Clock, value: Column, findings: Findings) -> tuple[Array, Indices, Indices]:
    """The log's times; its rows, by their tags' `codes` and then by time; and each row's place in the times."""
    rows = np.arange(len(codes))[oldest_first(clock.time, findings)]
    rows = rows[codes[rows] >= 0]
    time = unfold_autumn(replace(clock, time=clock.time[rows]), codes[rows], findings)
    rows, time = rows[np.isfinite(time)], time[np.isfinite(time)]
    times, places = np.unique(time, return_inverse=True)
    order = np.lexsort((places, codes[rows]))
    rows, places = rows[order], places[order]
    if len(twice := np.flatnonzero((np.diff(places) == 0) & (np.diff(codes[rows]) == 0))):
        earlier, later = (value.take(rows[each]).strings() for each in (twice, twice + 1))
        if earlier.ne_missing(later).sum() > max(3, len(rows) / 4):
            raise InputError(
                f"{len(twice):,} of its {len(rows):,} rows have the tag and time of another row, with other values. "
                "If another column tells them apart, set `tag_column` in a recipe; or export times with their seconds."
            )
        findings.note("dropped", f"{counted(len(twice), 'row')} had the tag and time of a later row.")
    return times, np.delete(rows, twice), np.delete(places, twice)


def _with_sources(tags: pl.Series, others: list[Column], clock: Clock, findings: Findings) -> pl.Series:
    """Where several sites or devices log one tag, each has its own signal. The rest of `others` are left out."""
    unused = []
    for column in others:
        if _tells_apart(column, tags, clock):
            findings.note("assumed", f"'{column.name}' tells apart signals that have one tag.")
            sources = column.strings()
            tags = tags.zip_with(matches(tags, _MARKER) | sources.is_null(), sources + " " + tags)
        else:
            unused.append(column.name)
    if unused:
        findings.note("dropped", f"Left out {quoted(unused)}: not the tags' values.")
    return tags


def _tells_apart(column: Column, tags: pl.Series, clock: Clock) -> bool:
    is_source = fits(column.title, words.SOURCE_NAME)
    if not (is_source or is_text(column)):
        return False
    log = pl.DataFrame({"tag": tags, "time": clock.time, "source": column.strings()})
    if not tags.n_unique() < log.n_unique(["tag", "source"]) <= len(tags) / 4:
        return False
    explains = log.n_unique() > 1.2 * log.n_unique(["tag", "time"])
    return explains or (is_source and _alternates(log.sort("tag", "time")["source"]))


def _alternates(cells: pl.Series) -> bool:
    return cells.ne_missing(cells.shift()).sum() > 0.3 * len(cells) + 1


def _named(table: Table, stated: str | None, pattern: str) -> Column | None:
    if stated is not None:
        return table.find(stated) if stated else None
    return next((column for column in table.columns if fits(column.title, pattern)), None)


def _unit(column: Column | None, rows: Indices, tag: str) -> str:
    units = [] if column is None else column.take(rows).strings().drop_nulls().unique(maintain_order=True).to_list()
    if len(units) > 1:
        raise InputError(f"'{tag}' changes its unit: {quoted(units)}.")
    return units[0] if units else ""
