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
    if len(columns) >= 3 and fits(first.title, words.DATE_PARTS[0]):
        return _from_parts([to_numbers(column, findings) for column in columns])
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
    if unit := "ms" if fits(column.title, words.MILLISECONDS_NAME) else stated_unit(column):
        return values * SECONDS[unit]
    known = values[np.isfinite(values)]
    values = np.where(np.isfinite(values), values, np.nan)
    if known.max(initial=0) < 1:
        return np.round(values * DAY, 3)
    if (known % 100 < 60).all() and (known // 100 % 100 < 60).all() and known.max() >= 100:
        short = known.max() <= 2400
        findings.note("assumed", f"'{column.name}' is read as {'hhmm' if short else 'hhmmss'}.")
        values = values * 100 if short else values
        return values // 10_000 * 3600 + values // 100 % 100 * 60 + values % 100
    findings.note("assumed", f"'{column.name}' has no unit, and is taken to be in seconds.")
    return values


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
    if column.share(r"\d+:\d\d") == 1 and not fits(column.unit or "", TIME_PATTERN):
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


def stated_unit(column: Column) -> TimeUnit | None:
    spelled = column.unit or re.split(r"[ _./,-]|(?<=[a-z])(?=[A-Z])", column.title)[-1]
    return next((unit for unit, pattern in words.UNIT_SPELLINGS.items() if fits(spelled, pattern)), None)


def _time_unit(column: Column, values: Array, findings: Findings) -> TimeUnit:
    stated = stated_unit(column)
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
    for unit, day in DAY_NUMBER_OF_EPOCH.items():
        if stated in (None, "d") and dated and day < known[0] < day + 40_000:
            findings.note("assumed", f"'{column.name}' is taken for a {unit} date, in days.")
            return unit
    if stated:
        return stated
    if findings.recipe.sample_time or (step == 1 and fits(column.title, words.COUNTER_NAME) and not (known % 1).any()):
        if not findings.recipe.sample_time:
            findings.note("assumed", f"'{column.name}' counts the samples; the file states no sample time.")
        return "steps"
    findings.note("assumed", f"'{column.name}' has no unit, and is taken to be in seconds.")
    return "s"
