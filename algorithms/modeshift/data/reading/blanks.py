"""Text whose cells are separated by runs of blanks, which also occur within names, times and status words."""

import re
from dataclasses import replace
from itertools import takewhile
from statistics import mode

import numpy as np

from modeshift.data.notes import counted
from modeshift.data.reading.cells import fits, kind_of
from modeshift.data.reading.layout import Layout
from modeshift.data.reading.table import Column
from modeshift.errors import InputError

_PHRASES = (b"I/O Timeout", b"No Data", b"Bad Input", b"Calc Failed", b"Comm Fail", b"Scan Off", b"Not Connect")


def single_spaced(data: bytes) -> bytes:
    """Leave one blank between cells, and none before the first or before AM or PM."""
    chars = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    blank = chars == ord(" ")
    data = chars[~(blank & np.r_[True, (blank | (chars == ord("\n")))[:-1]])].tobytes()
    if b"M " in data:
        data = re.sub(rb" (?<=:\d\d )([AP]M)\b", rb"\1", data)
    for phrase in _PHRASES:
        data = data.replace(b" " + phrase, b' "' + phrase + b'"').replace(b"\n" + phrase, b'\n"' + phrase + b'"')
    return data


def fit_header(layout: Layout, lines: list[str], sample: list[list[str]]) -> Layout:
    """Find the way of splitting each header row that gives one cell for each column of data."""
    width = mode(map(len, sample))
    times = len(list(takewhile(lambda cell: kind_of(cell) == "time", sample[0])))
    header = list(layout.header)
    for row in (*layout.name_rows, *([] if layout.units_row is None else [layout.units_row])):
        line = lines[row].strip().replace("\t", "  ")
        line = line if row == layout.units_row else line.lstrip("#% ")
        splits = [header[row], re.split(r" +(?![ \[(])", line), re.split(r" {2,}", line)]
        if times == 2:  # A date and a time may share a name.
            splits += [[cells[0], "", *cells[1:]] for cells in splits]
        if times or row == layout.units_row or all(fits(cells[0], r'"?\d+"?') for cells in sample):
            splits += [[""] * count + header[row] for count in (1, times)]  # Times and row numbers may have none.
        fitting = next((cells for cells in splits if len(cells) == width), None)
        if fitting is None:
            raise InputError(
                f"Row {row + 1} has {counted(len(header[row]), 'word')} over {counted(width, 'column')} of data. "
                "With blanks for a separator, put names in quotes, or set `name_rows` to [] in a recipe."
            )
        header[row] = fitting
    return replace(layout, header=header)


def fit_tabs(layout: Layout, sample: list[list[str]]) -> Layout:
    """Tabs are sometimes doubled, in the header or in the data, only to line them up on the screen."""
    used = sorted({index for row in sample for index, cell in enumerate(row) if cell})
    header = list(layout.header)
    for row in layout.name_rows:
        names = list(filter(None, header[row]))
        if len(names) == len(used) and len(header[row]) != len(sample[0]):
            by_column = dict(zip(used, names, strict=True))
            header[row] = [by_column.get(index, "") for index in range(used[-1] + 1)]
    return replace(layout, header=header)


def check_aligned(columns: list[Column], start: int) -> None:
    """Between blanks, an empty cell leaves no trace, and the cells after it move left."""
    short = np.flatnonzero((columns[0].filled() & ~columns[-1].filled())[:-1])
    if len(short := short[columns[0].take(short).strings().str.contains(r"^[-+.]?\d").to_numpy()]):
        raise InputError(
            f"Row {start + short[0] + 1} has too few cells. With blanks for a separator, "
            "it isn't clear which one is missing; write NaN in its place."
        )
