"""The time that the time columns tell."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from modeshift.data.reading import vocabulary as words
from modeshift.data.reading.cells import COMPACT_DATE, DURATION, TIME_OF_DAY, fits, matches
from modeshift.data.reading.names import TIME_PATTERN
from modeshift.data.reading.numbers import is_text, to_numbers
from modeshift.data.reading.table import Column, Findings, Table
from modeshift.data.reading.timestamps import DAY, parse_durations, parse_stamps
from modeshift.data.recipe import TimeUnit
from modeshift.data.recording import Array
from modeshift.errors import InputError

EPOCH = datetime(1970, 1, 1)
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": float(DAY), "steps": 1.0}
DAY_NUMBER_OF_EPOCH: dict[TimeUnit, int] = {"spreadsheet": 25_569, "matlab": 719_529}
TICKS_AT_EPOCH: dict[TimeUnit, float] = {"filetime": 1.16444736e17, "dotnet": 6.21355968e17}
"""Windows counts tenths of a microsecond since 1601, and .NET since the year 1."""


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


def read_clock(columns: list[Column], table: Table, findings: Findings) -> Clock:
    """From one column; from a date and what comes after it; or from a year, a month, a day and so on."""
    first, *rest = columns
    if rest and fits(first.title, words.DATE_PARTS[0]):
        parts = [to_numbers(column, findings) for column in columns]
        if fits(rest[0].title, words.DAY_OF_YEAR):
            within_year = (parts[1] - 1) * DAY + sum(_seconds_in_day(column, findings) for column in rest[1:])
            return _from_parts([parts[0], *np.ones((2, len(first))), within_year / 3600])
        if len(parts) >= 3:
            return _from_parts(parts)
    within_day = sum((_seconds_in_day(column, findings) for column in rest), np.zeros(1))
    if rest:  # The date may be written only when it changes.
        first = first.take(np.maximum.accumulate(np.where(first.filled(), np.arange(len(first)), 0)))
    if first.stamps is not None:
        return Clock.at(first.stamps.dt.epoch("us").cast(pl.Float64).to_numpy() + within_day * 1e6)
    if holds(first, TIME_OF_DAY, DURATION):
        header = f"{first.name} {first.unit} {findings.recipe.time_format}"
        return _from_durations(parse_durations(first.strings(), header) + within_day, first, findings)
    compact = matches(first.take(np.arange(min(len(first), 100))).strings(), COMPACT_DATE).all()
    if is_text(first) or findings.recipe.time_format or (compact and not stated_unit(first)):
        header = " ".join([first.name, first.unit or "", *(cell for row in table.header for cell in row)])
        return Clock.at(parse_stamps(first.strings(), header, findings, within_day))
    clock = _from_numbers(first, findings)
    return replace(clock, time=clock.time + within_day)


def holds(column: Column, *patterns: str) -> bool:
    """Whether most of the cells that aren't empty are text of these kinds."""
    return column.share("|".join(patterns)) >= 0.5 and 2 * len(column.text) >= column.filled().sum()


def _seconds_in_day(column: Column, findings: Findings) -> Array:
    if is_text(column):
        return parse_durations(column.strings(), "")
    values = to_numbers(column, findings)
    known = values[np.isfinite(values)]
    unit = "ms" if fits(column.title, words.MILLISECONDS_NAME) else stated_unit(column)
    if unit and not (fits(column.title, words.DATE_PARTS[3]) and _are_packed(known)):  # An "Hour" may be 1330.
        return values * SECONDS[unit]
    values = np.where(np.isfinite(values), values, np.nan)
    if known.max(initial=0) < 1:
        return _days_in_seconds(values)
    if _are_packed(known):
        short = known.max() <= 2400
        findings.note("assumed", f"'{column.name}' is read as {'hhmm' if short else 'hhmmss'}.")
        return _unpacked(values * 100 if short else values)
    findings.note("assumed", f"'{column.name}' has no unit, and is taken to be in seconds.")
    return values


def _are_packed(values: Array) -> bool:
    """Whether they could be the digits of times of day, without the colons."""
    under_sixty = (values % 100 < 60) & (values % 10_000 < 6000)
    return bool(100 <= values.max(initial=0) <= 240_000 and under_sixty.all())


def _unpacked(hhmmss: Array) -> Array:
    return hhmmss // 10_000 * 3600 + hhmmss // 100 % 100 * 60 + hhmmss % 100


def _from_parts(parts: list[Array]) -> Clock:
    """Year, month and day, then any of hour, minute and second."""
    year, month, day = (pl.Series(part, nan_to_null=True).cast(pl.Int64, strict=False).cast(str) for part in parts[:3])
    dates = (year + "-" + month + "-" + day).str.to_date("%Y-%m-%d", strict=False)
    seconds = sum(part * size for part, size in zip(parts[3:], (3600, 60, 1, 1e-3), strict=False))
    return Clock.at((dates.dt.epoch("s").cast(pl.Float64).to_numpy() + np.round(seconds, 6)) * 1e6)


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
    if column.share(r"\d+:\d\d") == 1 and not fits(column.unit or "", TIME_PATTERN):
        findings.note("assumed", f"'{column.name}' is read as hours:minutes, unless `time_format` is %M:%S.")
    return Clock(seconds)


def _from_numbers(column: Column, findings: Findings) -> Clock:
    values = to_numbers(column, findings)
    values = np.where(np.isfinite(values), values, np.nan)
    unit = findings.recipe.time_unit or _time_unit(column, values, findings)
    findings.settle(time_unit=unit)
    if unit in DAY_NUMBER_OF_EPOCH:
        return Clock.at(np.round(_days_in_seconds(values, DAY_NUMBER_OF_EPOCH[unit]) * 1e3) * 1e3)
    if unit in TICKS_AT_EPOCH:
        return Clock.at(np.round((values - TICKS_AT_EPOCH[unit]) / 1e3) * 100)  # A float holds no finer digits.
    if unit == "hhmmss":
        return _from_durations(_unpacked(values), column, findings)
    if unit == "unix":  # In seconds, or in thousandths of them, or in millionths ...
        thousands = np.round(np.log10(max(np.fmax.reduce(values), 1e9) / 1e9) / 3)
        return Clock.at(np.round(values * 1e6 / 1000**thousands))
    return Clock(_days_in_seconds(values) if unit == "d" else values * SECONDS[unit], in_steps=unit == "steps")


def _days_in_seconds(days: Array, since: int = 0) -> Array:
    """Few times are exact as fractions of a day. Five decimals tell the second, and eight the millisecond."""
    decimals = next((n for n in range(4, 8) if not (np.abs(days - days.round(n)) > 1e-9).any()), 8)
    return np.round((days - since) * DAY, decimals - 5 if decimals > 4 else 3)


def stated_unit(column: Column) -> TimeUnit | None:
    spelled = column.unit or re.split(r"[ _./,-]|(?<=[a-z])(?=[A-Z])", column.title)[-1]
    if spelled == "m" and fits(column.title, words.PLAIN_TIME_NAME):
        return "min"
    return next((unit for unit, pattern in words.UNIT_SPELLINGS.items() if fits(spelled, rf"(?:{pattern})\.?")), None)


def _time_unit(column: Column, values: Array, findings: Findings) -> TimeUnit:
    stated = stated_unit(column)
    known = np.unique(values[np.isfinite(values)][:10_000])
    if not len(known):
        return "s"
    step = float(np.median(np.diff(known))) if len(known) > 1 else 1.0
    for unit, ticks in TICKS_AT_EPOCH.items():
        if stated is None and ticks + 6e15 < known[0] < ticks + 3e16:
            findings.note("assumed", f"'{column.name}' is taken for {unit} ticks.")
            return unit
    scales = [SECONDS[stated]] if stated else [1, 1e-3, 1e-6, 1e-9]
    if any(6e8 < known[0] * scale < 3e9 for scale in scales):
        findings.note("assumed", f"'{column.name}' is taken for Unix time, in UTC.")
        return "unix"
    # As a fraction of a day, a round number of seconds is no round decimal.
    decimal = abs(float(f"{step:.1g}") / step - 1) < 0.005
    dated = fits(column.title, ".*dat[eu].*") or (step < 1 and not decimal)
    for unit, day in DAY_NUMBER_OF_EPOCH.items():
        if stated in (None, "d") and dated and day < known[0] < day + 40_000:
            findings.note("assumed", f"'{column.name}' is taken for a {unit} date, in days.")
            return unit
    if stated:
        return stated
    if fits(f"{column.title} {column.unit or ''}", words.ODD_TIME_UNIT) and not findings.recipe.sample_time:
        raise InputError(f"The unit of '{column.name}' is not known. Set `time_unit` or `sample_time` in a recipe.")
    if _is_time_of_day(known, step):
        findings.note("assumed", f"'{column.name}' is taken for a spreadsheet's time of day, in days.")
        return "d"
    if _are_packed(known) and known[-1] > 2400 and _evenness(_unpacked(known)) > max(_evenness(known), 0.9):
        findings.note("assumed", f"'{column.name}' is read as hhmmss.")
        return "hhmmss"
    if findings.recipe.sample_time or (step == 1 and fits(column.title, words.COUNTER_NAME) and not (known % 1).any()):
        if not findings.recipe.sample_time:
            findings.note("assumed", f"'{column.name}' counts the samples; the file states no sample time.")
        return "steps"
    findings.note("assumed", f"'{column.name}' has no unit, and is taken to be in seconds.")
    return "s"


def _is_time_of_day(values: Array, step: float) -> bool:
    """Whether they start within a day, but not at 0, and step by a round number of seconds only if they are days."""
    is_decimal = abs(float(f"{step:.2g}") / step - 1) < 1e-3
    rounds = np.array([1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900])
    return bool(2 * step < values[0] < 1 and not is_decimal and np.isclose(step * DAY, rounds, rtol=2e-3).any())


def _evenness(values: Array) -> float:
    """The share of steps that are the usual one."""
    steps = np.diff(values)
    return float(np.mean(steps == np.median(steps))) if len(steps) else 0.0
