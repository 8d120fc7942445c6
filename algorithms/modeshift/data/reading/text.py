"""Delimited text."""

from __future__ import annotations

import csv
import re
from collections import Counter
from itertools import chain, zip_longest

import polars as pl

from modeshift.data import limits
from modeshift.data.reading import blanks
from modeshift.data.reading.body import Body, count, too_many_cells
from modeshift.data.reading.cells import fits, kind_of
from modeshift.data.reading.layout import HEAD_ROWS, Layout, find_layout
from modeshift.data.reading.numbers import evident_mark
from modeshift.data.reading.rows import without_empty_rows
from modeshift.data.reading.table import Findings, Table
from modeshift.errors import InputError

SEPARATORS = "\t;|,"
SEPARATOR_NAMES = {"\t": "tab", " ": "spaces"}
_HEAD_BYTES = 2**21
_SAMPLE_ROWS = 50
_BLANKS_AND_TABS = re.compile(r"(?=.*\t)^(?:.*\t)? *-?[\d.]+ +-?\d+\.\d")
_BLANKS_AND_COMMAS = re.compile(r"(?:^| )-?\d+,\d+(?:[eE][-+]?\d+)? +-?\d|\d +-?\d+,\d+(?:[eE][-+]?\d+)?(?: |$)")


def read_text(data: bytes, findings: Findings) -> Table:
    """Read UTF-8 text whose lines end in a line feed."""
    data = _unwrapped(data)
    lines = _head(data)
    separator = _separator(lines, findings)
    if separator == " ":
        data = blanks.single_spaced(data)
    elif any(f'{separator}="' in line for line in lines):  # Cells written as formulas, to keep Excel from reading them.
        data = re.sub(rf'(?m)(^|{re.escape(separator)})="'.encode(), rb'\1"', data)
    rows = [_cells(line, separator) for line in _head(data)]
    limits.check_shape(1, max(map(len, rows)))
    layout = find_layout(rows, findings)
    start = len(layout.header)
    sample = [row for row in rows[start:] if any(row)][:_SAMPLE_ROWS]
    if not sample:
        raise InputError(f"It has no data from row {start + 1} on.")
    if separator == " ":
        layout = blanks.fit_header(layout, lines, sample)
    elif separator == "\t":
        layout = blanks.fit_tabs(layout, sample)
    width = max(map(len, [*sample, *(layout.header[row] for row in layout.name_rows)]))
    limits.check_shape(count(data, b"\n"), width)
    _check_names_cover(layout, sample, separator)

    by_column = [list(filter(None, cells)) for cells in zip_longest(*sample, [""] * width)]
    findings.settle(decimal_mark=evident_mark(pl.Series(list(chain(*sample)), dtype=pl.String)))
    mark = findings.recipe.decimal_mark
    if mark == "," and width == 1:
        findings.note("assumed", "It is read as one column, with commas for decimal marks.")
    mark_is_known, has_points = bool(mark) or separator == ",", b"." in data
    plain = [_is_plain(cells, mark_is_known, has_points) for cells in by_column]
    data = _without_cut_line(data, separator, sample, findings)
    columns = Body(data, start, separator, decimal_comma=mark == ",").columns(plain)
    if separator == " ":
        blanks.check_aligned(columns, start)
    return without_empty_rows(layout.table(columns), findings)


def _is_plain(cells: list[str], mark_is_known: bool, has_points: bool) -> bool:
    """Whether a column mostly has numbers that need no judgement. After 998, 1.002 may be a thousand and two."""
    numbers = sum(fits(cell, r"[-+]?[\d.,]+(?:e[-+]?\d+)?|nan") for cell in cells[:10])
    doubts = ("," in cell or (has_points and fits(cell, r"-?\d{3}")) for cell in cells)
    return 2 * numbers > len(cells[:10]) and (mark_is_known or not any(doubts))


def _without_cut_line(data: bytes, separator: str, sample: list[list[str]], findings: Findings) -> bytes:
    """A log that was copied while it was being written may end within a number."""
    end = data.rfind(b"\n") + 1
    last = data[end : end + _HEAD_BYTES].decode(errors="replace")
    if len(sample) < 3 or not last[-1:].isdigit() or len(_cells(last, separator)) >= min(map(len, sample[:-1])):
        return data
    findings.note("dropped", f"Left out the last line, '{last[:60]}', which stops short.")
    return data[:end]


def _unwrapped(data: bytes) -> bytes:
    """A name that a spreadsheet wrapped onto two lines goes back on one, so that the header's lines are its rows."""
    head = data[: 2**16]
    cell = rb'(?<![^,;\t\n])"[^"]{0,200}"(?![^,;\t\r\n])'
    joined = re.sub(cell, lambda found: re.sub(rb"[\r\n]", b" ", found[0]), head)
    return data if joined == head else joined + memoryview(data)[len(head) :]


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
    """Judge by a typical line of data, so that titles, quoted text and decimal commas don't count."""
    data = [line for line in lines if re.search(r"\d", line)]
    data = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in data[len(data) // 2 :][-_SAMPLE_ROWS:]]
    data = [re.sub(r"(?<=[,;])\t", "", line) for line in data]
    if data and all(_BLANKS_AND_TABS.search(line) for line in data):
        return " "
    one_name = not re.search(r"[,;\t]|^\W*\d", lines[0]) and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in data)
    data = [line.replace(",", ".") if one_name or _BLANKS_AND_COMMAS.search(line) else line for line in data]
    if not any(set(line) & set(SEPARATORS) for line in data):
        if 2 * sum(" " in line for line in data) > len(data):
            return " "
        data = lines[:1]  # The rows may stop short of the columns that the first line names.
    shapes = {line: frozenset(line).intersection(SEPARATORS) for line in data}
    if not (typical := Counter(filter(None, map(shapes.get, data))).most_common(1)):
        return ";"
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    sample = next(line for line in data if shapes[line] == typical[0][0])
    return sniffer.sniff(re.sub("['\"]", "", sample), SEPARATORS).delimiter


def _cells(line: str, separator: str) -> list[str]:
    if re.match(r'"?sep=.?"?\W*$|```', line, re.IGNORECASE):
        return []
    line = re.sub(r"^#\s*(?=[^\W\d]{2}|[^\W\d]\b)|^% (?=time|t\b)", "", line.strip(" ") if separator == " " else line)
    try:
        return list(map(str.strip, next(csv.reader([line], delimiter=separator, skipinitialspace=True))))
    except csv.Error as error:
        raise InputError(f"The line '{line[:40]}' cannot be split into cells: {error}.") from None


def _check_names_cover(layout: Layout, sample: list[list[str]], separator: str) -> None:
    named = max((len(layout.header[row]) for row in layout.name_rows), default=None)
    for row in sample if named else []:
        if any(kind_of(cell) == "number" for cell in row[named:]):
            raise too_many_cells(separator.join(row))
