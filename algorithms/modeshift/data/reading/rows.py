"""Rows that are not data: empty rows, totals, repeated headers, footers and remarks."""

import numpy as np

from modeshift.data.notes import counted
from modeshift.data.reading.cells import SUMMARY, kind_of, matches
from modeshift.data.reading.table import Column, Findings, Table
from modeshift.data.recording import Array, Indices, quoted
from modeshift.errors import InputError

_FOOTER_ROWS = 20
_MOST_UNTIMED = 0.05
_EXAMINED = 1000


def without_empty_rows(table: Table, findings: Findings) -> Table:
    """In a single column, an empty row before the last value is a missing cell."""
    filled = np.zeros(len(table.columns[0]) if table.columns else 0, bool)
    for column in table.columns:
        filled |= column.filled()
        if filled.all():
            return table
    rows = np.flatnonzero(filled)
    if len(table.columns) == 1 and len(rows):
        return table.take(np.arange(rows[-1] + 1))
    if len(rows) and (inside := int(rows[-1]) + 1 - len(rows)):
        findings.note("dropped", f"Skipped {counted(inside, 'empty row')}.")
    return table.take(rows)


def data_rows(table: Table, time: Array, time_columns: list[Column], findings: Findings) -> Indices:
    stray = np.isnan(time) if time_columns else _wordy_rows(table)
    rows = np.flatnonzero(~stray)
    if len(rows) == len(time):
        return rows
    inside = np.flatnonzero(stray[: rows[-1]] if len(rows) else stray)
    cells = _cells(table, inside[:_EXAMINED])
    for row in cells if len(rows) else []:
        _check_same_table(row, table)
    untimed = len(inside) * _with_numbers(cells) / max(1, len(cells))
    if not len(rows) or untimed > max(1, _MOST_UNTIMED * len(time)):
        raise _unreadable(time_columns, inside)
    footer = np.arange(rows[-1] + 1, len(time))
    if _with_numbers(_cells(table, footer[:_EXAMINED])) > min(_FOOTER_ROWS, len(rows)):
        raise _unreadable(time_columns, footer)
    example = " ".join(filter(None, _cells(table, np.flatnonzero(stray)[:1])[0]))[:60]
    reason = "with no readable time" if time_columns else "of totals or remarks"
    findings.note("dropped", f"Left out {counted(len(time) - len(rows), 'row')} {reason}, such as '{example}'.")
    return rows


def _wordy_rows(table: Table) -> np.ndarray:
    """With no time to go by: totals at the end, repeated headers, and lines with one remark and nothing else."""
    length = len(table.columns[0])
    stray = np.zeros(length, bool)
    worded = [column for column in table.columns if len(column.text)]
    for column in worded:
        totals = column.text_rows[matches(column.text, SUMMARY).to_numpy()]
        if len(totals) and totals[0] >= max(length - _FOOTER_ROWS, length / 2):
            stray[totals] = column.take(totals).text.is_unique().all()
    first = table.columns[0]
    suspects = first.text_rows[~first.text.str.contains(r"^[-+.,]?\d").to_numpy()]
    if table.header and 2 * len(suspects) < length:
        for index, row in zip(suspects, _cells(table, suspects), strict=True):
            kinds = [kind_of(cell) for cell in row if cell]
            alone = len(row) > 1 or index == length - 1 or row[0] == first.title
            stray[index] |= alone and set(kinds) == {"text"} and len(kinds) in (1, len(row))
    return stray


def _cells(table: Table, rows: Indices) -> list[list[str]]:
    columns = [column.take(rows).strings().fill_null("") for column in table.columns]
    return [list(row) for row in zip(*columns, strict=True)]


def _check_same_table(row: list[str], table: Table) -> None:
    """Exports pasted end to end repeat their header. Under another header, the columns are other signals."""
    names = list(filter(None, row))
    like_header = len(names) == len(row) or row[0].startswith(table.columns[0].name)
    if len(names) > 1 and like_header and all(kind_of(cell) == "text" for cell in names):
        for above in table.header:
            remaining = iter(above)  # The table may lack some of the header's columns.
            if all(cell in remaining for cell in row):
                return
        raise InputError(f"A second table starts below the first, with the names {quoted(names, 6)}. Save them apart.")


def _with_numbers(rows: list[list[str]]) -> int:
    return sum(any(kind_of(cell) == "number" for cell in row) for row in rows)


def _unreadable(time_columns: list[Column], rows: Indices) -> InputError:
    if not time_columns:
        return InputError("It has no rows of numbers.")
    example = " ".join(column.take(rows[:1]).strings()[0] or "" for column in time_columns)[:60]
    return InputError(
        f"The time in {quoted(column.name for column in time_columns)} cannot be read in {counted(len(rows), 'row')}, "
        f"such as '{example}'. Set `time_format`, `day_first` or `time_columns` in a recipe."
    )
