"""Which columns tell the time."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise, takewhile
from typing import Literal

import numpy as np

from modeshift.data.reading import vocabulary as words
from modeshift.data.reading.cells import DATE, DURATION, STAMP, TIME_OF_DAY, fits, matches
from modeshift.data.reading.clock import SECONDS, Clock, holds, read_clock, stated_unit
from modeshift.data.reading.names import TIME_PATTERN
from modeshift.data.reading.numbers import is_text, to_numbers
from modeshift.data.reading.table import Column, Findings, Table
from modeshift.data.reading.timestamps import DOTTED_TIME
from modeshift.data.recording import Array, quoted
from modeshift.errors import InputError

_FIRST_ROWS = 5000


def with_halves_joined(table: Table) -> Table:
    """A column of AM and PM belongs to the times before it."""
    for times, halves in pairwise(table.columns):
        if halves.share(r"[ap]\.?m\.?") == 1 and holds(times, TIME_OF_DAY, STAMP):
            joined = Column.of(times.strings() + " " + halves.strings().fill_null(""))
            joined = replace(times, text=joined.text, text_rows=joined.text_rows)
            return replace(table, columns=[joined if c is times else c for c in table.columns if c is not halves])
    return table


def find_clock(table: Table, findings: Findings) -> tuple[Clock, list[Column]]:
    """The clock, and the columns that it was read from."""
    stated = findings.recipe.time_columns
    columns = _time_columns(table, findings) if stated is None else [table.find(name) for name in stated]
    findings.settle(time_columns=[column.name for column in columns])
    if not columns:
        if not (findings.recipe.sample_time or table.sample_time):
            findings.note("assumed", "There is no time column, so the rows are taken as evenly sampled, in steps.")
        return Clock(np.arange(len(table.columns[0]), dtype=np.float64), in_steps=True), []
    clock = read_clock(columns, table, findings)
    return replace(clock, origin=clock.origin or table.origin), columns


def spare_clocks(table: Table, clock: Clock, used: list[Column], findings: Findings) -> tuple[Clock, list[Column]]:
    """Find the other time columns and counters. One that has signals of its own must agree with the clock."""
    if not used:
        return clock, []
    kinds = {column: _kind(column, findings) for column in table.columns}
    if twins := _unnamed_clocks(table, used[0], findings):
        kinds |= dict.fromkeys([used[0], *twins], "elapsed")
    spare = [column for column in table.without(used).columns if kinds[column]]
    measured = [i for i, column in enumerate(table.columns) if not kinds[column] and not is_text(column)]
    start = table.columns.index(used[0])
    for column in spare:
        place = table.columns.index(column)
        low, high = sorted((start, place))
        own_signals = any(low < index < high for index in measured) and any(index > high for index in measured)
        if own_signals and (mine := next((c for c in used if kinds[c] == kinds[column]), None)) is not None:
            _check_agree(mine, column, table, findings)
        elif kinds[column] == "elapsed" and clock.origin:
            clock = _refined(clock, column, findings)
    if spare:
        findings.note("dropped", f"Left out {quoted(c.name for c in spare)}: time or a counter, not a signal.")
    return clock, spare


def _unnamed_clocks(table: Table, main: Column, findings: Findings) -> list[Column]:
    """Columns with no name that rise through the clock's own range, each before a signal."""

    def is_twin(column: Column) -> bool:
        if column.title or column.name in findings.signals or is_text(column) or is_text(main):
            return False
        mine, theirs = (values[np.isfinite(values)] for values in (_numbers(c, findings) for c in (main, column)))
        if len(theirs) < 3 or len(mine) < 3 or not (np.diff(theirs) > 0).all():
            return False
        overlap = min(mine.max(), theirs[-1]) - max(mine.min(), theirs[0])
        return bool(overlap >= max(np.ptp(mine), np.ptp(theirs)) / 4)

    columns = table.columns
    if any(column.title for column in columns):
        return [c for c, after in pairwise(columns[2:]) if c is not main and after.title and is_twin(c)]
    in_pairs = main is columns[0] and len(columns) % 2 == 0
    return columns[2::2] if in_pairs and all(map(is_twin, columns[2::2])) else []


def _numbers(column: Column, findings: Findings) -> Array:
    """With no note, for a column that may not be kept."""
    return to_numbers(column, Findings(findings.recipe))


def _kind(column: Column, findings: Findings) -> Literal["stamp", "duration", "elapsed", "counter"] | None:
    """Text is known by its form. Numbers need a name for time or for a counter, and must behave like one."""
    if column.name in (findings.recipe.signals or []):
        return None
    if column.stamps is not None or holds(column, STAMP):
        return "stamp"
    if holds(column, TIME_OF_DAY, DURATION):
        return "duration"
    timed = stated_unit(column) or not column.unit or fits(column.unit, f"{TIME_PATTERN}|utc")
    named = fits(column.title, words.TIME_NAME) or (column.title == "T" and stated_unit(column))
    counter = fits(column.title, words.COUNTER_NAME) and (column.title or column.name == "column 1")
    if not ((named and timed) or counter) or column.name in findings.signals or is_text(column):
        return None
    values = _numbers(column, findings)
    values = values[np.isfinite(values)]
    steps = np.diff(values)
    if not len(steps):
        return "elapsed" if named and len(values) else None
    if counter:
        return "counter" if max(np.mean(steps == 1), np.mean(steps == -1)) >= 0.75 else None
    ordered = max(np.mean(steps >= 0), np.mean(steps <= 0)) >= 0.9 and steps.any()
    is_time = ordered or fits(column.title, words.PLAIN_TIME_NAME) or _is_even(np.sort(values))
    return "elapsed" if is_time else None


def _is_even(values: Array) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    step = np.median(steps) if len(steps) > 1 else 0
    return bool(step and np.all(steps / step > 0) and np.mean(np.abs(steps / step - 1) < 0.2) >= 0.8)


def _time_columns(table: Table, findings: Findings) -> list[Column]:
    """The best evidence first: dates, then elapsed time by its name, then a first column that behaves like time."""
    found: dict[str | None, list[Column]] = {"stamp": [], "duration": [], "elapsed": [], "counter": [], None: []}
    for column in table.columns:
        found[_kind(column, findings)].append(column)
    free = [column for column in table.columns if column.name not in findings.signals]
    numeric = [column for column in free if not is_text(column)]
    fraction = [c for c in _titled(numeric, words.MILLISECONDS_NAME) if np.fmax.reduce(to_numbers(c, findings)) < 1000]
    parts = [_titled(numeric, name) for name in words.DATE_PARTS]
    if _titled(numeric, "max.*"):  # Beside a maximum, "Min" is no minute.
        parts[4] = _titled(numeric, "minute")
    calendar, within_day = ([same[0] for same in takewhile(bool, each)] for each in (parts, parts[3:]))
    if dates := found["stamp"] or _titled(found["elapsed"], "date|datum"):
        dotted = [c for c in dates[1:] if c.share(DOTTED_TIME) == 1 and _most_varied([dates[0], c]) is c]
        date = _most_varied([column for column in dates if column not in dotted])
        candidates = (*found["duration"], *dotted, *within_day[:1], *found["elapsed"])
        time = [column for column in candidates if column is not date and _completes(date, column, table)][:1]
        return [date, *(within_day if time == within_day[:1] else time), *fraction[:1]]
    if len(calendar) >= 3:
        return calendar
    if calendar and (days := _titled(numeric, words.DAY_OF_YEAR)):
        return [calendar[0], days[0], *(found["duration"][:1] or within_day)]
    if found["duration"]:
        return [found["duration"][0], *fraction[:1]]
    if len(within_day) > 1 and not parts[2] and set(found["elapsed"]) <= set(within_day):
        return within_day
    if found["elapsed"]:
        return found["elapsed"][:1]
    for column in free:
        if fits(column.title, words.PLAIN_TIME_NAME) and is_text(column):
            return [column]  # Unreadable, which is reported; ignoring it could hide rows in the wrong order.
    if len(table.columns) == 1:
        return []
    with_unit = [column for column in table.columns[:2] if column.unit and stated_unit(column)]
    untitled = [column for column in table.columns[:1] if not column.title or fits(column.title, r".*time.*")]
    for column in (*with_unit, *untitled):
        if column in numeric and _is_even(to_numbers(column, findings)):
            findings.note("assumed", f"'{column.name}' changes evenly, so it is taken for the time.")
            return [column]
    return found["counter"][:1]


def _titled(columns: list[Column], pattern: str) -> list[Column]:
    return [column for column in columns if fits(column.title, pattern)]


def _most_varied(dates: list[Column]) -> Column:
    """Beside the clock there may be a date that seldom changes, such as the start of the batch."""
    variety = [column.take(np.arange(min(len(column), _FIRST_ROWS))).strings().n_unique() for column in dates]
    return next(column for column, count in zip(dates, variety, strict=True) if 2 * count >= max(variety))


def _completes(date: Column, time: Column, table: Table) -> bool:
    """Whether these are a date with no time of day, and its time."""
    cells = date.take(np.flatnonzero(date.filled())[:_FIRST_ROWS]).strings()
    timed = matches(cells, STAMP) & ~matches(cells, rf"{DATE}[.日]?(?:[ T]0?0:00[0:.]*| 12:00(?::00)? ?am)?")
    timed |= matches(cells, r"\d{12,}|\d+\.\d+")
    adjacent = abs(table.columns.index(date) - table.columns.index(time)) == 1
    return not timed.any() and (adjacent or fits(time.title, words.TIME_NAME))


def _check_agree(mine: Column, other: Column, table: Table, findings: Findings) -> None:
    first, second = (read_clock([column], table, Findings(findings.recipe)) for column in (mine, other))
    shift = (second.origin - first.origin).total_seconds() if first.origin and second.origin else 0
    steps = np.abs(np.diff(first.time[np.isfinite(first.time)]))
    tolerance = np.median(steps) / 4 if len(steps) else 0
    if (np.abs(second.time + shift - first.time) > tolerance).any() or (np.isnan(first.time) & other.filled()).any():
        raise InputError(
            f"It has two clocks side by side, '{mine.name}' and '{other.name}', which differ. Export the signals on "
            "one clock, or list one clock and its signals under `drop` in a recipe."
        )


def _refined(clock: Clock, column: Column, findings: Findings) -> Clock:
    """Where stamps are too coarse to tell rows apart, use elapsed time that agrees with them."""
    elapsed = to_numbers(column, findings) * SECONDS[stated_unit(column) or "s"]
    steps = np.diff(clock.time)
    if (steps == 0).any() and (np.diff(elapsed) > 0).all():
        resolution = 1 if (clock.time % 60).any() else 60
        if np.ptp(elapsed - clock.time) <= 2 * resolution:
            return replace(clock, time=elapsed - elapsed[0])
    return clock
