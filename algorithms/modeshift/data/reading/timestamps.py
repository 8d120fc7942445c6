"""Dates, times of day and durations that are written as text. Dates come out as microseconds since 1970."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from modeshift.data.reading.cells import (
    AFTERNOON,
    COMPACT_DATE,
    MONTH,
    MORNING,
    OTHER_MONTHS,
    STAMP,
    TIME_OF_DAY,
    WEEKDAY,
    fits,
)
from modeshift.data.reading.table import Findings
from modeshift.data.recording import Array

DAY = 86_400
DOTTED_TIME = r"(\d\d?)\.([0-5]\d)\.([0-5]\d)"
"""It looks like a date, so it is a time only beside one."""
_MOST_FORMATS = 8
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_CLOCK = re.compile(
    r"(?<!\d)\d\d?:\d\d?(?P<seconds>:\d\d?(?P<fraction>\.\d+)?)?(?:(?P<space>\s*)(?P<half>[ap]m))?"
    r"(?P<zone>\s*(?:utc|gmt)?(?=[-+]\d|z$))?(?(zone)(?:z|[-+]\d\d(?::?\d\d)?))",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class _Candidate:
    order: str
    formats: list[str]
    micros: Array

    @property
    def read(self) -> int:
        return int(np.isfinite(self.micros).sum())

    def unsteadiness(self) -> tuple[int, float]:
        """Swapping day and month turns midnight into a jump of a month, and the end of a month into a jump back."""
        known = self.micros[np.isfinite(self.micros)]
        steps = np.diff(known)
        return min(int((steps > 0).sum()), int((steps < 0).sum())), float(np.ptp(known))


def parse_stamps(text: pl.Series, header: str, findings: Findings, time_of_day: Array) -> Array:
    """NaN where a cell is no date. `header` may state a pattern such as dd/mm/yyyy."""
    recipe = findings.recipe
    text = _tidied(text)
    example = _example(text)
    candidates = []
    for order in _possible_orders(example, header, findings):
        formats, micros = _parse(text, order, recipe.time_format)
        candidates.append(_Candidate(order, formats, micros + time_of_day * 1e6))
    most = max(candidate.read for candidate in candidates)
    candidates = [candidate for candidate in candidates if candidate.read == most]
    best, is_guess = _steadiest(candidates, example, findings) if most else (candidates[0], True)
    if not is_guess:  # The next export may settle what this one doesn't, so a guess stays out of the recipe.
        numeric = best.order != "ymd" and not fits(example, f".*{MONTH}.*")
        findings.settle(
            day_first=best.order == "dmy" if numeric else None,
            time_format=best.formats[0] if len(best.formats) == 1 else None,
        )
    if any("%#z" in pattern for pattern in best.formats):
        return _at_first_offset(text, best.micros, findings)
    return best.micros


def parse_durations(text: pl.Series, header: str) -> Array:
    """Seconds, from 13:05:00, 13.05.00, 1:05 PM, 05:00.5 (minutes), 2 days 01:00:00 or 1h 5m 0s."""
    parts = _tidied(text.str.replace(f"^{DOTTED_TIME}$", "${1}:${2}:${3}")).str.extract_groups(
        r"(?i)^(?:(?:(?<d>\d+)(?: ?d(?:ays?)?,? |\.))?(?<h>\d+):(?<m>\d\d?(?:\.\d+)?)(?::(?<s>\d\d?(?:\.\d+)?))?"
        r"\s*(?<half>[ap]m)?|(?:(?<d2>\d+) ?d *)?(?:(?<h2>\d+) ?h *)?(?:(?<m2>\d+) ?m(?:in)? *)?(?:(?<s2>[\d.]+) ?s)?)$"
    )
    fields = parts.struct.unnest()
    days, hours, minutes, seconds = (
        fields[key].fill_null(fields[f"{key}2"]).cast(pl.Float64, strict=False).to_numpy() for key in "dhms"
    )
    unread = np.isnan(days) & np.isnan(hours) & np.isnan(minutes) & np.isnan(seconds)
    half = fields["half"].str.to_lowercase()
    hours = np.where(half.is_null().to_numpy(), hours, hours % 12 + 12 * (half == "pm").fill_null(False).to_numpy())
    total = np.nansum([days * DAY, hours * 3600, minutes * 60, seconds], axis=0)
    two_fields = fields["h"].is_not_null().any() and np.isnan(seconds).all()
    stated = re.search(r"(?i)(?<![h:])mm:ss|%M:%S", header)
    if two_fields and (stated or fields["m"].str.contains(".", literal=True).any()):
        total /= 60
    return np.where(unread, np.nan, total)


def _tidied(text: pl.Series) -> pl.Series:
    """Write the fraction of a second after a point, AM or PM without any, and months in English."""
    sample = text.gather_every(max(1, len(text) // 1000))
    for pattern, replacement in (
        (r"((?:^|[ T_-])\d\d?:\d\d:\d\d)[,:](\d+)( ?[AaPp][Mm]|Z|[-+][\d:]+)?$", "${1}.${2}${3}"),
        (r"^(\d+:\d\d),(\d+)$", "${1}.${2}"),
        (r"(?i)([ap])\. ?m\.", "${1}m"),
        (rf"(?:{MORNING}) ?(.*)", "${1} am"),
        (rf"(?:{AFTERNOON}) ?(.*)", "${1} pm"),
        (r"(^|[ T])(\d\d?)h(\d\d)$", "${1}${2}:${3}"),
        (r"^L?DT#", ""),
        (r"\s\s+|[\u00a0\u202f]", " "),
        *((rf"(?i)\b(?:{names})\b\.?", month) for month, names in OTHER_MONTHS.items()),
    ):
        if sample.str.contains(pattern).any():
            text = text.str.replace_all(pattern, replacement)
    return _with_padded_milliseconds(text)


def _with_padded_milliseconds(text: pl.Series) -> pl.Series:
    """Where .50 stands beside .100, and nothing like .050 does, the digits count milliseconds."""
    digits = text.head(2000).str.extract(r":\d\d\.(\d+)").drop_nulls()
    short, untrimmed, padded = (digits.str.contains(form).any() for form in (r"^[1-9]\d?$", r"^\d\d0$", r"^0\d|\d{4}"))
    if padded or not (short and untrimmed):
        return text
    for short_of, zeros in ((r"\d\d", "0"), (r"\d", "00")):
        text = text.str.replace(rf"(:\d\d\.)({short_of}(?:\D|$))", f"${{1}}{zeros}${{2}}")
    return text


def _example(text: pl.Series) -> str:
    head = text.drop_nulls().head(100)
    return next((cell for cell in head if fits(cell, f"{STAMP}|{COMPACT_DATE}")), "")


def _possible_orders(example: str, header: str, findings: Findings) -> list[str]:
    """The orders of day, month and year to try, the most usual for this way of writing first."""
    recipe = findings.recipe
    date = re.sub(TIME_OF_DAY, "", example, flags=re.IGNORECASE) if fits(example, rf"{TIME_OF_DAY}.*") else example
    if fits(date, r"\W*\d{4}.*") or (recipe.time_format or "").startswith(("%Y", "%y")):
        return ["ymd"]
    if fits(date, rf"\W*(?:{WEEKDAY}\W+)?{MONTH}.*"):
        return ["mdy"]
    if fits(date, f".*{MONTH}.*"):
        return ["dmy"]
    if recipe.day_first is not None:
        return ["dmy" if recipe.day_first else "mdy"]
    stated = {
        "ymd": r"(?<![a-z])(?:yy|jj)[-/. ]mm[-/. ](?:dd|tt)",
        "dmy": r"(?<![a-z/.-])(?:%?dd?|tt|jj)[-/. ]%?mm?[-/. ]%?[yja]",
        "mdy": r"(?<![a-z/.-])%?mm?[-/. ]%?dd?[-/. ]%?y",
    }
    for source in (recipe.time_format or "", header):
        if found := [order for order, pattern in stated.items() if re.search(pattern, source, re.IGNORECASE)]:
            return found[:1]
    american = fits(example, r".*[ap]m.*|\d/.*|\d+/\d/.*") and "." not in example[:6] and recipe.decimal_mark != ","
    orders = ["mdy", "dmy"] if american else ["dmy", "mdy"]
    return orders if re.search(r"\d{4}", date[:12]) else [*orders, "ymd"]


def _parse(text: pl.Series, order: str, stated: str | None) -> tuple[list[str], Array]:
    """Read with the first cell's format, then what is left with its own: midnight often comes without its time."""
    micros = np.full(len(text), np.nan)
    rows = np.arange(len(text))
    formats = []
    if stated and order != "ymd" and "%m" in stated and (stated.find("%d") < stated.find("%m")) != (order == "dmy"):
        stated = re.sub("%[dm]", lambda found: "%m" if found[0] == "%d" else "%d", stated)
    for attempt in range(_MOST_FORMATS):
        if stated and not attempt:
            pattern = stated
        elif example := _example(text):
            pattern = _format_of(example, order)
        else:
            break
        found = _apply(text, pattern)
        read = np.isfinite(found)
        if read.any():
            formats.append(pattern)
            micros[rows[read]] = found[read]
        elif not stated or attempt:
            read = (text == example).fill_null(False).to_numpy()
        left = ~read & text.is_not_null().to_numpy()
        text, rows = text.filter(left), rows[left]
    return formats, micros


def _apply(text: pl.Series, pattern: str) -> Array:
    def micros(cells: pl.Series) -> Array:
        stamps = cells.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
        return stamps.dt.epoch("us").cast(pl.Float64).to_numpy(writable=True)

    try:
        found = micros(text)
    except pl.exceptions.PolarsError:
        return np.full(len(text), np.nan)
    if np.isnan(found).any():
        day_end = text.str.contains(r"[ T]24:00").fill_null(False)
        found[day_end.to_numpy()] = micros(text.filter(day_end).str.replace("24:00", "00:00")) + DAY * 1e6
    # %Y also takes a year of two digits, as one in the first century.
    found[found < -1e16] = np.nan
    return found


def _format_of(example: str, order: str) -> str:
    def clock(found: re.Match[str]) -> str:
        seconds = ":%S%.f" if found["fraction"] else ":%S" if found["seconds"] else ""
        zone = "" if found["zone"] is None else f"{found['zone']}%#z"
        return (f"%I:%M{seconds}{found['space']}%p" if found["half"] else f"%H:%M{seconds}") + zone

    fields = [*order, "H", "M", "S", "f"]

    def field(found: re.Match[str]) -> str:
        token = found[0]
        if token.startswith("%") or not fields:
            return token
        if not token.isdigit() and not fits(token, MONTH):
            return "%A" if fits(token, WEEKDAY) else token
        if len(token) in (8, 12, 14) and fields[0] == "y":
            del fields[:3]
            return "%Y%m%d%H%M%S"[: len(token) - 2]
        if len(token) in (4, 6) and fields[0] == "H":
            return "%H%M%S"[: len(token)]
        code = fields.pop(0)
        return "%B" if not token.isdigit() else "%Y" if code == "y" and len(token) == 4 else f"%{code}"

    pattern = _CLOCK.sub(clock, example.replace("%", ""), count=1)
    return re.sub(r"%[.#]?[A-Za-z]|\d+|[A-Za-z]+", field, pattern).replace(".%f", "%.f")


def _steadiest(candidates: list[_Candidate], example: str, findings: Findings) -> tuple[_Candidate, bool]:
    """The best reading, and whether another is just as good."""
    best, *others = sorted(candidates, key=_Candidate.unsteadiness)
    tied = bool(others) and others[0].unsteadiness() == best.unsteadiness()
    if any(not np.array_equal(other.micros, best.micros, equal_nan=True) for other in others):
        reason = "The time between rows is the same either way" if tied else "That gives the steadier clock"
        message = f"Dates such as {example} are ambiguous, and are read {_ORDERS[best.order]}. {reason}"
        findings.note("assumed", f"{message}; set `day_first` to change it.")
    return best, tied


def _at_first_offset(text: pl.Series, utc: Array, findings: Findings) -> Array:
    """Local time at the earliest row's offset, which doesn't jump when the clocks change."""
    zone = re.search(r"([-+])(\d\d):?(\d\d)?$", text[int(np.nanargmin(utc))])
    minutes = int(f"{zone[1]}1") * (60 * int(zone[2]) + int(zone[3] or 0)) if zone else 0
    findings.note("assumed", f"All times are given in UTC{zone[0] if zone else ''}, as the earliest row is.")
    return utc + minutes * 60e6
