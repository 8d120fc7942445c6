"""From a column's cells to a signal's numbers, or to a label's strings."""

from __future__ import annotations

import re
from typing import Literal

import numpy as np
import polars as pl

from modeshift.data.notes import counted
from modeshift.data.reading.cells import NUMBER, STAMP, STATUS, SWITCHES, TIME_OF_DAY, kind_of, matches
from modeshift.data.reading.names import UNIT
from modeshift.data.reading.table import Column, Findings, Track
from modeshift.data.recording import Array, quoted
from modeshift.errors import InputError

_WITH_POINT = r"[-+]?(?:\d*|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?(?:e[-+]?\d+)?"
_WITH_COMMA = r"[-+]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:e[-+]?\d+)?"
_NINES = [digits + fraction for digits in (999, 9999, 99999, 999999, 9999999) for fraction in (0, 0.9, 0.99)]
_INTEGER_ENDS = [-(2**15), 1 - 2**15, 2**15 - 1, 2**16 - 1, -(2**31), 2**31 - 1, 2**32 - 1]
SENTINELS = frozenset([*_NINES, *(-nines for nines in _NINES), *_INTEGER_ENDS, -999.25, -6999, -7999, 7999, -8888])
ABSURD = 1e20
"""Too large for a signal that also has ordinary values."""
IMPOSSIBLE = 1e30
"""Too large for any signal."""


def to_track(column: Column, findings: Findings) -> Track:
    if column.name not in (findings.recipe.signals or []) and is_text(column):
        labels = column.strings().str.replace(r"^'([=+\-@])", "${1}")
        return Track(column.name, None, labels.to_numpy(), column.filled())
    values = to_numbers(column, findings)
    if (unread := np.isnan(values[column.text_rows])).any():
        words = quoted((word[:30] for word in column.text.filter(unread).unique(maintain_order=True)[:4]), 4)
        message = f"'{column.name}' has no number in {counted(int(unread.sum()), 'cell')}, which read {words}."
        findings.note("dropped", message, column.name)
    unit = column.unit or _split_unit(column)[1]
    return Track(column.name, unit, _without_sentinels(values, column.name, findings), column.filled())


def to_numbers(column: Column, findings: Findings) -> Array:
    if column.has_only_status_words:
        return column.numbers
    values = column.numbers.copy()
    # Setting the common status words aside saves tidying every cell.
    rest = ~column.text.is_in([cell for cell in set(column.sample) if kind_of(cell) == "status"]).to_numpy()
    values[column.text_rows[rest]] = _parse(_split_unit(column)[0].filter(rest), column.name, findings).to_numpy()
    return values


def is_text(column: Column) -> bool:
    """Status words never make a column text. Other words do, unless the numbers are more, or more varied."""
    if column.stamps is not None:
        return True
    if column.has_only_status_words or (column.share(NUMBER) and column.share(f"{NUMBER}|{STATUS}") == 1):
        return False
    if 2 * len(column.text) > len(column) and column.share(f"{STAMP}|{TIME_OF_DAY}") > 0.5:
        return True
    cells = _split_unit(column)[0].value_counts(name="count")
    distinct, counts = cells[:, 0], cells[:, 1].to_numpy()
    measured, switches, status = (matches(distinct, p).to_numpy() for p in (NUMBER, "|".join(SWITCHES), STATUS))
    wordy = ~(measured | switches | status)
    plain = column.numbers[~np.isnan(column.numbers)]
    if not wordy.any():
        return False
    if not len(plain) and not measured.any():
        return bool(counts[switches].sum() < 20 * counts[wordy].sum())
    more = len(plain) + counts[measured].sum() > counts[wordy].sum()
    return bool(not more and len(np.unique(plain)) + measured.sum() <= wordy.sum())


def evident_mark(text: pl.Series) -> Literal[".", ","] | None:
    """The decimal mark of most of the cells that can be read in only one way."""
    point, comma = matches(text, _WITH_POINT), matches(text, _WITH_COMMA)
    points, commas = int((point & ~comma).sum()), int((comma & ~point).sum())
    return None if not points + commas else "." if points >= commas else ","


def _split_unit(column: Column) -> tuple[pl.Series, str | None]:
    """Take off a unit that most cells have after their number, as in "21.5 °C"."""
    units = [
        found[1] for cell in column.sample if (found := re.fullmatch(r"[-+]?\d[\d.,]*(?:\s+|\b)([^\d\s.,-].*)", cell))
    ]
    if 2 * len(units) <= len(column.sample) or len(set(units)) > 1 or not UNIT.fullmatch(units[0]):
        return column.text, None
    if units[0] in ("K", "m") and (matches(column.text, NUMBER).any() or np.isfinite(column.numbers).any()):
        return column.text, None  # Beside 998, a dashboard's 1.2 K is twelve hundred.
    return column.text.str.strip_suffix(units[0]).str.strip_chars(), units[0]


def _parse(text: pl.Series, name: str, findings: Findings) -> pl.Series:
    if text.str.contains(r"[^0-9.,eE+-]|-$").any():
        text = _tidied(text)
    elif findings.recipe.decimal_mark == "." and not text.str.contains(",", literal=True).any():
        return text.cast(pl.Float64, strict=False)
    point, comma = matches(text, _WITH_POINT), matches(text, _WITH_COMMA)
    only_point, only_comma = (point & ~comma).any(), (comma & ~point).any()
    doubtful = text.filter(point & comma & text.str.contains("[.,]"))
    mark = "." if only_point else "," if only_comma else findings.recipe.decimal_mark
    if only_point and only_comma:
        mark = findings.recipe.decimal_mark
    if len(doubtful) and mark is None:
        mark = _unproven_mark(text, doubtful, name, findings)
    elif len(grouped := doubtful.filter(~doubtful.str.contains(mark or ".", literal=True))):
        if only_point and only_comma:
            raise _ambiguous(grouped[0], name)
        findings.note("assumed", f"In '{name}', {grouped[0]} is read as thousands: the decimal mark is '{mark}'.", name)
    by_comma = comma if mark == "," else comma & ~point
    as_comma = text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    plain = as_comma.zip_with(by_comma, text.str.replace_all(",", "", literal=True))
    return plain.cast(pl.Float64, strict=False).set(~(point | comma), None)


def _tidied(text: pl.Series) -> pl.Series:
    """Write numbers as programs do, apart from their points and commas."""
    text = text.str.normalize("NFKC").str.to_lowercase().str.replace_all("−", "-", literal=True)
    text = text.replace({word: f"{value:g}" for word, value in SWITCHES.items()})
    number = text.str.replace_all(r"[ '’]", "").str.replace("d", "e").str.replace(r"^\((.*)\)$|^(.*)-$", "-${1}${2}")
    return number.zip_with(matches(text, NUMBER), text)


def _unproven_mark(text: pl.Series, doubtful: pl.Series, name: str, findings: Findings) -> Literal[".", ","]:
    """Decide on cells such as 1,234 when no other cell shows the decimal mark."""
    commas = doubtful.str.contains(",", literal=True)
    if matches(text, r"-?\d{3}").any() or (commas.any() and (findings.recipe.separator != ";" or not commas.all())):
        raise _ambiguous(doubtful[0], name)
    if commas.any():
        findings.note("assumed", f"In '{name}', the comma in {doubtful[0]} is taken for a decimal mark.", name)
    return "," if commas.any() else "."


def _ambiguous(cell: str, name: str) -> InputError:
    return InputError(
        f"In '{name}', {cell} could be a fraction or thousands. Set `decimal_mark` in a recipe, "
        "or save the file with one kind of decimal mark and no thousands separators."
    )


def _without_sentinels(values: Array, name: str, findings: Findings) -> Array:
    stated = findings.recipe.missing_values
    kept = values
    if stated is not None:
        kept = np.where(np.isin(values, stated) | np.isinf(values), np.nan, values)
    while stated is None and len(kept) and (absurd := _absurd(kept)) is not None:
        kept = np.where(absurd, np.nan, kept)
    if kept is not values and len(lost := values[np.isnan(kept) & ~np.isnan(values)]):
        message = f"'{name}' has {counted(len(lost), 'value')} such as {lost[0]:g}, left out as not measured."
        findings.note("dropped", message, name)
    return kept


def _absurd(values: Array) -> np.ndarray | None:
    """The cells of one kind of value that no instrument measured, if there are any."""
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    size = max(-low, high)
    if size >= IMPOSSIBLE:
        return np.abs(values) >= IMPOSSIBLE
    if size >= 1e9:
        sizes = np.abs(values)
        ordinary = sizes[sizes < 1e9]
        if ordinary.any() and size >= ABSURD:
            return sizes >= ABSURD
        if ordinary.any() and sizes[sizes >= 1e9].min() > 1e5 * ordinary.max():
            return sizes >= 1e9
    for code in (low, high):
        if round(code, 2) in SENTINELS:
            others = np.unique(values[(values != code) & ~np.isnan(values)])
            others = others[~np.isin(others.round(2), list(SENTINELS))]
            if not len(others):
                far = code < 0
            else:
                # A positive code may be the top of a range, or one of a test signal's few levels.
                distance, spread = np.abs(others - code).min(), np.ptp(others)
                far = distance > spread if code < 0 else distance > 3 * spread and len(others) > 2
                far &= distance > abs(code) / 2
            if far:
                return values == code
    return None
