"""Which columns tell the time, and what time they tell."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from modeshift.data.reading import vocabulary as words
from modeshift.data.reading.cells import DATE, DURATION, STAMP, TIME_OF_DAY, fits, matches
from modeshift.data.reading.names import TIME_PATTERN
from modeshift.data.reading.numbers import is_text, to_numbers
from modeshift.data.reading.table import Column, Findings, Table
from modeshift.data.reading.timestamps import DAY, parse_durations, parse_stamps
from modeshift.data.recipe import TimeUnit
from modeshift.data.recording import Array, quoted
from modeshift.errors import InputError

EPOCH = datetime(1970, 1, 1)
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": float(DAY), "steps": 1.0}
DAY_NUMBER_OF_EPOCH = {"spreadsheet": 25_569, "matlab": 719_529}


@dataclass(frozen=True, eq=False)
class Clock:
    time: Array
    """For each row, seconds since `origin`, elapsed seconds or steps; NaN if it has no time."""
    origin: datetime | None = None
    in_steps: bool = False

    @classmethod
    def at(cls, micros: Array) -> Clock:
        """From microseconds since 1970."""
        first = np.fmin.reduce(micros)
        if np.isnan(first):
            return cls(micros)
        if not -6e16 < first <= np.fmax.reduce(micros) < 2e17:
            raise InputError("Its times are outside the calendar. Check `time_columns` and `time_unit` in a recipe.")
        return cls((micros - first) / 1e6, EPOCH + timedelta(microseconds=int(first)))


def find_clock(table: Table, findings: Findings) -> tuple[Clock, list[Column]]:
    """The clock, and the columns that it was read from."""
    stated = findings.recipe.time_columns
    columns = _time_columns(table, findings) if stated is None else [table.find(name) for name in stated]
    findings.settle(time_columns=[column.name for column in columns])
    if not columns:
        if not (findings.recipe.sample_time or table.sample_time):
            findings.note("assumed", "There is no time column, so the rows are taken as evenly sampled, in steps.")
        return Clock(np.arange(len(table.columns[0]), dtype=np.float64), in_steps=True), []
    clock = _read(columns, table, findings)
    return replace(clock, origin=clock.origin or table.origin), columns


def spare_clocks(table: Table, clock: Clock, used: list[Column], findings: Findings) -> tuple[Clock, list[Column]]:
    """Find the other time columns and counters. One that has signals of its own must agree with the clock."""
    spare = [c for c in table.without(used).columns if _kind(c, findings)] if used else []
    measured = [c for c in table.without([*used, *spare]).columns if c.name in findings.signals or not is_text(c)]
    for column in spare:
        kind, place = _kind(column, findings), table.columns.index(column)
        before = [c for c in measured if table.columns.index(used[0]) < table.columns.index(c) < place]
        after = [c for c in measured if table.columns.index(c) > place]
        if before and after and kind in (_kind(c, findings) for c in used):
            mine = next(c for c in used if _kind(c, findings) == kind)
            _check_agree(mine, column, table, findings)
        elif kind == "elapsed" and clock.origin:
            clock = _refined(clock, column, findings)
    if spare:
        findings.note("dropped", f"Left out {quoted(c.name for c in spare)}: time or a counter, not a signal.")
    return clock, spare


def _kind(column: Column, findings: Findings) -> str | None:
    """The kind of time that a column holds: stamps, a time of day or duration, elapsed numbers or a counter."""
    if column.name in findings.signals:
        return None
    if column.stamps is not None:
        return "stamp"
    if len(column.text) and 2 * len(column.text) >= column.filled().sum():
        if matches(column.sample(), STAMP).mean() >= 0.5:  # type: ignore[operator]
            return "stamp"
        if matches(column.sample(), f"{TIME_OF_DAY}|{DURATION}").mean() >= 0.5:  # type: ignore[operator]
            return "duration"
    named_time = fits(column.title, words.TIME_NAME) or (column.title == "T" and _stated_unit(column))
    if not (named_time or fits(column.title, words.COUNTER_NAME)) or is_text(column):
        return None
    if named_time and column.unit and not (_stated_unit(column) or fits(column.unit, f"{TIME_PATTERN}|utc")):
        return None
    values = to_numbers(column, Findings(findings.recipe))
    steps = np.diff(values[np.isfinite(values)])
    if named_time:
        # A short name such as t may be a temperature, which wanders. Shuffled times are still even.
        ordered = len(steps) and max(np.mean(steps >= 0), np.mean(steps <= 0)) >= 0.9
        certain = len(column.title) > 2 and np.isfinite(values).any()
        return "elapsed" if certain or (ordered and steps.any()) or _is_even(np.sort(values)) else None
    counts = len(steps) and max(np.mean(steps == 1), np.mean(steps == -1)) >= 0.75
    return "counter" if counts and (column.title or column.name == "column 1") else None


def _is_even(values: Array) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    step = np.median(steps) if len(steps) > 1 else 0
    return bool(step and np.all(steps / step > 0) and np.mean(np.abs(steps / step - 1) < 0.2) >= 0.8)


def _time_columns(table: Table, findings: Findings) -> list[Column]:
    found: dict[str | None, list[Column]] = {}
    for column in table.columns:
        found.setdefault(_kind(column, findings), []).append(column)
    free = [column for column in table.columns if column.name not in findings.signals]
    fraction = [column for column in free if fits(column.title, words.MILLISECONDS_NAME)][:1]
    fraction = [c for c in fraction if not is_text(c) and np.fmax.reduce(to_numbers(c, findings)) < 1000]
    durations = found.get("duration", [])[:1]
    if stamps := found.get("stamp"):
        # Beside the clock there may be a date that seldom changes, such as the start of the batch.
        variety = [column.take(np.arange(min(len(column), 5000))).strings().n_unique() for column in stamps]
        stamp = next(column for column, count in zip(stamps, variety, strict=True) if 2 * count >= max(variety))
        return [stamp, *(c for c in durations if _completes(stamp, c, table)), *fraction]
    parts = [next((c for c in free if fits(c.title, pattern)), None) for pattern in words.DATE_PARTS]
    if all(part is not None for part in parts[:3]):
        return [part for part in parts[: [*parts, None].index(None)] if part is not None]
    if durations:
        return [*(c for c in found.get("elapsed", [])[:1] if fits(c.title, "date|datum")), *durations]
    if elapsed := found.get("elapsed"):
        return elapsed[:1]
    for column in free:
        if fits(column.title, words.TIME_NAME) and len(column.title) > 2 and is_text(column):
            return [column]  # Unreadable, which is reported; ignoring it could hide rows in the wrong order.
    first = table.columns[0]
    untitled = not first.title or _stated_unit(first)
    if first in free and len(table.columns) > 1 and untitled and not is_text(first):
        if _is_even(to_numbers(first, findings)):
            findings.note("assumed", f"'{first.name}' changes evenly, so it is taken for the time.")
            return [first]
    return found.get("counter", [])[:1] if len(table.columns) > 1 else []


def _completes(date: Column, time: Column, table: Table) -> bool:
    """Whether these are a date with no time of day, and its time."""
    cells = date.take(np.flatnonzero(date.filled())[:5000]).strings()
    timed = matches(cells, STAMP) & ~matches(cells, rf"{DATE}[.日]?(?:[ T]0?0:00[0:.]*| 12:00(?::00)? ?am)?")
    adjacent = abs(table.columns.index(date) - table.columns.index(time)) == 1
    return not timed.any() and (adjacent or fits(time.title, words.TIME_NAME))


def _read(columns: list[Column], table: Table, findings: Findings) -> Clock:
    first, *rest = columns
    if len(columns) >= 3 and not any(map(is_text, columns)):
        return _from_parts([to_numbers(column, findings) for column in columns])
    header = " ".join([*(cell for row in table.header for cell in row), *(f"{c.name} {c.unit}" for c in columns)])
    within_day = None
    for column in rest:
        part = parse_durations(column.strings(), "") if is_text(column) else to_numbers(column, findings) / 1000
        within_day = part if within_day is None else within_day + part
    extra = 0.0 if within_day is None else within_day
    if first.stamps is not None:
        return Clock.at(first.stamps.dt.epoch("us").cast(pl.Float64).to_numpy() + extra * 1e6)
    if _kind(first, Findings(findings.recipe)) == "duration":
        header = f"{first.name} {first.unit} {findings.recipe.time_format}"
        return _from_durations(parse_durations(first.strings(), header) + extra, first, findings)
    compact = matches(
        first.take(np.arange(min(len(first), 100))).strings(), r"(?:19|20)\d\d[01]\d[0-3]\d(?:\d{4}|\d{6})?"
    )
    if is_text(first) or findings.recipe.time_format or (compact.all() and not _stated_unit(first)):
        return Clock.at(parse_stamps(first.strings(), header, findings, within_day))
    clock = _from_numbers(first, findings)
    return replace(clock, time=clock.time + extra)


def _from_parts(parts: list[Array]) -> Clock:
    """Year, month and day, then any of hour, minute and second."""
    year, month, day = (pl.Series(part, nan_to_null=True).cast(pl.Int64, strict=False).cast(str) for part in parts[:3])
    dates = (year + "-" + month + "-" + day).str.to_date("%Y-%m-%d", strict=False)
    seconds = sum(part * size for part, size in zip(parts[3:], (3600, 60, 1, 1e-3), strict=False))
    return Clock.at((dates.dt.epoch("s").cast(pl.Float64).to_numpy() + seconds) * 1e6)


def _from_durations(seconds: Array, column: Column, findings: Findings) -> Clock:
    """A time of day starts again at midnight, and minutes with seconds start again each hour."""
    known = np.flatnonzero(np.isfinite(seconds))
    top = seconds[known].max(initial=0)
    period = next((period for period in (3600, DAY) if 0.9 * period < top <= period), None)
    if period and len(known) > 1:
        steps = np.diff(seconds[known])
        # Rows in no order also jump by most of a period, but both ways.
        turns = -np.round(steps / period) * (np.abs(steps) > 0.75 * period)
        if turns.any() and abs(turns.sum()) == np.abs(turns).sum():
            seconds = seconds.copy()
            seconds[known[1:]] += period * np.cumsum(turns)
            seconds -= period * min(0, turns.sum())
            findings.note("assumed", f"'{column.name}' starts again every {period / 3600:g} h, and is counted on.")
    if matches(column.sample(), r"\d+:\d\d").all() and not fits(column.unit or "", TIME_PATTERN):
        findings.note("assumed", f"'{column.name}' is read as hours:minutes, unless `time_format` is %M:%S.")
    return Clock(seconds)


def _from_numbers(column: Column, findings: Findings) -> Clock:
    values = to_numbers(column, findings)
    values = np.where(np.isfinite(values), values, np.nan)
    unit = findings.recipe.time_unit or _time_unit(column, values, findings)
    findings.settle(time_unit=unit)
    if unit in DAY_NUMBER_OF_EPOCH:
        return Clock.at(np.round((values - DAY_NUMBER_OF_EPOCH[unit]) * DAY * 1e3) * 1e3)
    if unit == "unix":  # In seconds, or in thousandths of them, or in millionths ...
        thousands = np.round(np.log10(max(np.fmax.reduce(values), 1e9) / 1e9) / 3)
        return Clock.at(np.round(values * 1e6 / 1000**thousands))
    return Clock(values * SECONDS[unit], in_steps=unit == "steps")


def _stated_unit(column: Column) -> TimeUnit | None:
    spelled = column.unit or re.split(r"[ _./,-]|(?<=[a-z])(?=[A-Z])", column.title)[-1]
    return next((unit for unit, pattern in words.UNIT_SPELLINGS.items() if fits(spelled, pattern)), None)


def _time_unit(column: Column, values: Array, findings: Findings) -> TimeUnit:
    stated = _stated_unit(column)
    known = np.unique(values[np.isfinite(values)][:10_000])
    if not len(known):
        return "s"
    step = float(np.median(np.diff(known))) if len(known) > 1 else 1.0
    scales = [SECONDS[stated]] if stated else [1, 1e-3, 1e-6, 1e-9]
    if any(6e8 < known[0] * scale < 3e9 for scale in scales):
        findings.note("assumed", f"'{column.name}' is taken for Unix time, in UTC.")
        return "unix"
    # As a fraction of a day, a round number of seconds is no round decimal.
    decimal = abs(float(f"{step:.1g}") / step - 1) < 0.005
    dated = fits(column.title, ".*dat[eu].*") or (step < 1 and not decimal)
    for unit, day in (("spreadsheet", 25_569), ("matlab", 719_529)):
        if stated in (None, "d") and dated and day < known[0] < day + 40_000:
            findings.note("assumed", f"'{column.name}' is taken for a {unit} date, in days.")
            return unit  # type: ignore[return-value]
    if stated:
        return stated
    if findings.recipe.sample_time or (step == 1 and fits(column.title, words.COUNTER_NAME) and not (known % 1).any()):
        if not findings.recipe.sample_time:
            findings.note("assumed", f"'{column.name}' counts the samples; the file states no sample time.")
        return "steps"
    findings.note("assumed", f"'{column.name}' has no unit, and is taken to be in seconds.")
    return "s"


def _check_agree(mine: Column, other: Column, table: Table, findings: Findings) -> None:
    first, second = (_read([column], table, Findings(findings.recipe)) for column in (mine, other))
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
    elapsed = to_numbers(column, findings) * SECONDS[_stated_unit(column) or "s"]
    steps = np.diff(clock.time)
    if (steps == 0).any() and (np.diff(elapsed) > 0).all():
        resolution = 1 if (clock.time % 60).any() else 60
        if np.ptp(elapsed - clock.time) <= 2 * resolution:
            return replace(clock, time=elapsed - elapsed[0])
    return clock
