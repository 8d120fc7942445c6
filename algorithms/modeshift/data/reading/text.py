"""Delimited text."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import polars as pl
from charset_normalizer import from_bytes

from modeshift.data import limits
from modeshift.data.notes import counted
from modeshift.data.reading.cells import kind_of
from modeshift.data.reading.layout import HEAD_ROWS, Layout, find_layout
from modeshift.data.reading.numbers import evident_mark
from modeshift.data.reading.table import Column, Findings, Table
from modeshift.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SEPARATORS = "\t;|,"
SEPARATOR_NAMES = {"\t": "tab", " ": "spaces"}
_HEAD_BYTES = 2**21
_SAMPLE_ROWS = 50


def read_text(data: bytes, findings: Findings) -> Table:
    """Read UTF-8 text whose lines end in a line feed."""
    lines = _head(data)
    separator = _separator(lines, findings)
    limits.check_shape(1, max(len(line.split(separator.strip(" ") or None)) for line in lines[-3:]))
    rows = [[] if re.match(r'"?sep=.?"?\W*$|```', line, re.IGNORECASE) else _cells(line, separator) for line in lines]
    layout = find_layout(rows, findings)
    start = len(layout.header)
    sample = [row for row in rows[start:] if any(row)][:_SAMPLE_ROWS]
    width = max(map(len, [*sample, *(rows[row] for row in layout.name_rows)]), default=0)
    limits.check_shape(data.count(b"\n"), width)
    if separator == " ":
        data = _single_spaced(data)
        layout = _spaced_header(layout, lines, sample)
    _check_names_cover(layout, sample, separator)

    by_column = [list(filter(None, cells)) for cells in zip_longest(*sample, [""] * width)]
    if mark := findings.recipe.decimal_mark or evident_mark(pl.Series([c for row in sample for c in row], dtype=str)):
        findings.settle(decimal_mark=mark)
    # Where the decimal mark is in doubt, 1.234 is not a plain number.
    plain = [
        bool(mark or separator == ",") and 2 * sum(kind_of(cell) == "number" for cell in cells[:10]) > len(cells[:10])
        for cells in by_column
    ]
    columns = _Body(data, start, separator, mark == ",").columns(plain)
    if separator == " ":
        _check_aligned(columns, start)
    return without_empty_rows(layout.table(columns), findings)


def as_utf8(data: bytes, findings: Findings) -> bytes:
    """Decode, and end every line with a line feed."""
    encoding = findings.recipe.encoding
    if encoding is None:
        matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=np.inf, preemptive_behaviour=False)
        possible = {name for match in matches for name in match.could_be_from_charset}
        encoding = next((name for name in ENCODINGS if name in possible), "utf_8").replace("_", "-")
    try:
        if encoding != "utf-8" or not data.isascii():
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError(f"There is no text encoding '{encoding}'.") from None
    except UnicodeError:
        raise InputError(f"It is not {encoding} text. If it is text, name its `encoding` in a recipe.") from None
    data = data.rstrip(b"\0\x1a") if data.endswith((b"\0", b"\x1a")) else data
    if re.search(rb"[\0-\x08\x0e-\x19]", data[:4096]):
        raise InputError(
            "It is a binary file of a kind that Modeshift doesn't read; export it as CSV. "
            "If it is text, name its `encoding` in a recipe."
        )
    findings.settle(encoding=encoding)
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        data = re.sub(rb"\r+\n|\r", b"\n", data)
    return data


def _head(data: bytes) -> list[str]:
    *lines, rest = data[:_HEAD_BYTES].split(b"\n", HEAD_ROWS)
    if len(data) <= _HEAD_BYTES and len(lines) < HEAD_ROWS:
        lines.append(rest)
    if not lines:
        raise InputError(f"Its first line is longer than the limit of {_HEAD_BYTES // 2**20} MiB.")
    return [line.decode().removesuffix("\r") for line in lines]


def _separator(lines: list[str], findings: Findings) -> str:
    stated = re.match(r'"?sep=(.)', lines[0], re.IGNORECASE)
    name = findings.recipe.separator or (stated[1] if stated else _sniff(lines))
    separator = next((char for char, word in SEPARATOR_NAMES.items() if word == name), name)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(f"The separator must be one plain character, 'tab' or 'spaces'; got {name!r}.")
    findings.settle(separator=SEPARATOR_NAMES.get(separator, separator))
    return separator


def _sniff(lines: list[str]) -> str:
    """Judge by a typical line of data, so that titles, quoted text and decimal commas between blanks don't count."""
    data = [line for line in lines if re.search(r"\d", line)]
    masked = [
        line.replace(",", ".") if re.search(r"(?:^| )-?\d+,\d+ +-?\d|\d +-?\d+,\d+(?: |$)", line) else line
        for line in (re.sub(r'"[^"]*"', "x", line) for line in data[len(data) // 2 :][-_SAMPLE_ROWS:])
    ]
    shapes = [frozenset(line).intersection(SEPARATORS) for line in masked]
    if not any(shapes):
        # Rows may stop short of the columns that the first line names.
        masked, shapes = lines[:1], [frozenset(lines[0]).intersection(SEPARATORS)]
        if not shapes[0] or any(" " in line.strip() for line in data[-1:]):
            return " " if any(kind_of(line.strip()) not in ("number", "time") for line in data[-1:]) else ";"
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    typical = masked[shapes.index(Counter(filter(None, shapes)).most_common(1)[0][0])]
    return sniffer.sniff(re.sub("['\"]", "", typical[:4096]), SEPARATORS).delimiter


def _cells(line: str, separator: str) -> list[str]:
    line = re.sub(r"^[#%] +(?=\w)", "", line.strip(" ") if separator == " " else line)
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise InputError(f"The line '{line[:40]}' cannot be split into cells: {error}.") from None


def _single_spaced(data: bytes) -> bytes:
    chars = np.frombuffer(data, np.uint8)
    blank = chars == ord(" ")
    return chars[~(blank & np.r_[True, (blank | (chars == ord("\n")))[:-1]])].tobytes()


def _spaced_header(layout: Layout, lines: list[str], sample: list[list[str]]) -> Layout:
    """Fit names that have blanks in them, and one name for a date and a time, to the columns of data."""
    width = len(sample[0])
    stamped = [kind_of(cell) for cell in sample[0][:2]] == ["time", "time"]
    header = list(layout.header)
    for row in (*layout.name_rows, *([] if layout.units_row is None else [layout.units_row])):
        line = lines[row].strip().lstrip("#% ") if header[row][:1] != ["%"] else lines[row].strip()
        splits = [header[row], re.split(r" +(?![ \[(])", line), re.split(r" {2,}", line)]
        if stamped:
            splits += [[cells[0], "", *cells[1:]] for cells in splits if cells]
            splits += [["", "", *header[row]]]
        splits += [["", *header[row]]]
        fitting = next((cells for cells in splits if len(cells) == width), None)
        if fitting is None:
            raise InputError(
                f"Row {row + 1} has {counted(len(header[row]), 'word')} over {counted(width, 'column')} of data. "
                "With blanks for a separator, put names in quotes, or set `name_rows` to [] in a recipe."
            )
        header[row] = fitting
    return replace(layout, header=header)


def _check_names_cover(layout: Layout, sample: list[list[str]], separator: str) -> None:
    named = max((len(layout.header[row]) for row in layout.name_rows), default=None)
    if named is None and any(map(any, layout.header[-1:])) and len(sample[0]) == 2 and separator == ",":
        named = 1  # One name over "1,5".
    for row in sample if named else []:
        if any(kind_of(cell) == "number" for cell in row[named:]):
            raise _too_many_cells(separator.join(row))


def _too_many_cells(line: str) -> InputError:
    return InputError(
        f"The row '{line[:80]}' has more cells than there are columns. If its commas are decimal marks, "
        "save it with semicolons; or set `separator` or `name_rows` in a recipe."
    )


def _check_aligned(columns: list[Column], start: int) -> None:
    """Between blanks, an empty cell leaves no trace, and the cells after it move left."""
    short = np.flatnonzero((~np.isnan(columns[min(1, len(columns) - 1)].numbers) & ~columns[-1].filled())[:-1])
    if len(short):
        raise InputError(
            f"Row {start + short[0] + 1} has too few cells. With blanks for a separator, "
            "it isn't clear which one is missing; write NaN in its place."
        )


def without_empty_rows(table: Table, findings: Findings) -> Table:
    """In a single column, an empty row before the last value is a missing cell."""
    filled = np.zeros(len(table.columns[0]), bool)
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


class _Body:
    """The rows of data. Polars parses plain numbers; only lines with something else are split again as text."""

    def __init__(self, data: bytes, start: int, separator: str, decimal_comma: bool) -> None:
        self.separator, self.decimal_comma = separator, decimal_comma
        self.data, self.start = data, start

    def columns(self, plain: list[bool]) -> list[Column]:
        *cells, extra = self._parse(self.data, self.start, [*plain, False])
        if (row := (extra.str.strip_chars() != "").arg_true().first()) is not None:
            raise _too_many_cells(self.separator.join(str(column[row] or "") for column in [*cells, extra]))
        typed = [column for column in cells if column.dtype == pl.Float64]
        if typed and self.decimal_comma and self._has_points(cells):
            return self.columns([False] * len(plain))
        odd = np.zeros(len(extra), bool)
        for column in typed:
            if column.has_nulls() or column.is_nan().any():
                odd |= column.is_nan().fill_null(True).to_numpy()
        rows, again = np.flatnonzero(odd), None
        if len(rows):
            ends = np.r_[-1, np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n")), len(self.data)]
            ends = ends[self.start : -1 if self.data.endswith(b"\n") else None]
            if len(ends) - 1 != len(odd):  # A quoted cell spans lines.
                return self.columns([False] * len(plain))
            lines = [self.data[a + 1 : b] for a, b in zip(ends[rows].tolist(), ends[rows + 1].tolist(), strict=True)]
            again = self._parse(b"\n".join([*lines, b""]), 0, [False] * len(plain))
        return [
            Column.of(column)
            if column.dtype == pl.String
            else Column.of(again[index], column.to_numpy(), rows)
            if again
            else Column(column.to_numpy())
            for index, column in enumerate(cells)
        ]

    def _has_points(self, cells: list[pl.Series]) -> bool:
        """Whether a number has a point, which polars would take for a decimal mark as well."""
        in_text = sum(c.str.count_matches(".", literal=True).sum() for c in cells if c.dtype == pl.String)
        in_header = sum(line.count(b".") for line in self.data[:_HEAD_BYTES].split(b"\n", self.start)[: self.start])
        return self.data.count(b".") != in_text + in_header

    def _parse(self, data: bytes, skip: int, plain: list[bool]) -> list[pl.Series]:
        quoting = b'"' in data
        if quoting and self.separator != " " and f'{self.separator} "'.encode() in data[:_HEAD_BYTES]:
            data = data.replace(f'{self.separator} "'.encode(), f'{self.separator}"'.encode())
        try:
            return pl.read_csv(
                data,
                has_header=False,
                skip_lines=skip,
                separator=self.separator,
                quote_char='"' if quoting else None,
                schema={str(index): pl.Float64 if is_plain else pl.String for index, is_plain in enumerate(plain)},
                decimal_comma=self.decimal_comma,
                ignore_errors=any(plain),
                truncate_ragged_lines=True,
                missing_columns="insert",
                extra_columns="ignore",
                raise_if_empty=False,
            ).get_columns()
        except pl.exceptions.PolarsError:
            raise InputError('Its rows cannot be split into cells: a quotation mark (") has no partner.') from None
