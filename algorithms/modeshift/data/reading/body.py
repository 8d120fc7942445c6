"""The rows of data in delimited text, at nearly the speed of polars alone.

Polars parses the columns of plain numbers. Only the lines in which that fails are split again, as text.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from modeshift.data.reading.table import Column
from modeshift.data.recording import Indices
from modeshift.errors import InputError


@dataclass
class Body:
    data: bytes
    start: int
    """How many lines come before the data."""
    separator: str
    decimal_comma: bool

    def columns(self, plain: list[bool]) -> list[Column]:
        """`plain` says, for each column, whether it seems to hold plain numbers."""
        as_text = [False] * len(plain)
        *cells, extra = self._parse(self.data, self.start, [*plain, False])
        for row in (extra.str.strip_chars() != "").arg_true()[:1]:
            raise too_many_cells(self.separator.join(str(column[row] or "") for column in [*cells, extra]))
        if any(plain) and self.decimal_comma and self._has_points(cells):
            return self.columns(as_text)
        numbers = {index: cells[index].to_numpy() for index in np.flatnonzero(plain).tolist()}
        failed = np.zeros(len(extra), bool)
        for values in numbers.values():
            failed |= np.isnan(values)
        rows = np.flatnonzero(failed)
        if (lines := self._lines(rows, len(extra))) is None:
            rows, again = np.arange(len(extra)), self._parse(self.data, self.start, as_text)
        else:
            again = self._parse(lines, 0, as_text)
        return [
            Column.of(again[index], numbers[index], rows) if index in numbers else Column.of(column)
            for index, column in enumerate(cells)
        ]

    @cached_property
    def _header_size(self) -> int:
        size = 0
        for _ in range(self.start):
            size = self.data.index(b"\n", size) + 1
        return size

    @cached_property
    def _quoted(self) -> bool:
        """Whether cells are in quotes. A quotation mark inside a cell, as in 6" pipe, is only text."""
        first = self.data.find(b'"', self._header_size)
        opens = [b"\n", self.separator.encode(), self.separator.encode() + b" "]
        return first >= 0 and (
            not first or any(self.data.find(before + b'"', max(first - 2, 0)) >= 0 for before in opens)
        )

    def _lines(self, rows: Indices, height: int) -> bytes | None:
        """The text of these rows; None if they are many, or if a quoted cell spans lines."""
        if not len(rows):
            return b""
        if len(rows) > height / 4:
            return None
        ends = np.r_[-1, np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n")), len(self.data)]
        ends = ends[self.start : -1 if self.data.endswith(b"\n") else None]
        if len(ends) - 1 != height:
            return None
        spans = zip(ends[rows].tolist(), ends[rows + 1].tolist(), strict=True)
        return b"\n".join([*(self.data[before + 1 : end] for before, end in spans), b""])

    def _has_points(self, cells: list[pl.Series]) -> bool:
        """Whether a number has a point, which polars would take for a decimal mark as well as the comma."""
        in_text = sum(c.str.count_matches(".", literal=True).sum() for c in cells if c.dtype == pl.String)
        return count(self.data, b".", self._header_size) != in_text

    def _parse(self, data: bytes, skip: int, plain: list[bool]) -> list[pl.Series]:
        if self._quoted and (padded := f'{self.separator} "'.encode()) in data[: self._header_size + 4096]:
            data = data.replace(padded, f'{self.separator}"'.encode())
        try:
            return (
                pl.read_csv(
                    data,
                    has_header=False,
                    skip_lines=skip,
                    separator=self.separator,
                    quote_char='"' if self._quoted else None,
                    schema={str(index): pl.Float64 if is_plain else pl.String for index, is_plain in enumerate(plain)},
                    decimal_comma=self.decimal_comma,
                    # With a stray quotation mark, ignoring errors could join rows.
                    ignore_errors=any(plain) and not (self._quoted and count(self.data, b'"', self._header_size) % 2),
                    truncate_ragged_lines=True,
                    missing_columns="insert",
                    extra_columns="ignore",
                    raise_if_empty=False,
                )
                .rechunk()
                .get_columns()
            )
        except pl.exceptions.PolarsError:
            raise InputError('Its rows cannot be split into cells: a quotation mark (") has no partner.') from None


def count(data: bytes, char: bytes, start: int = 0) -> int:
    """Several times faster than `bytes.count`, as the blocks stay in the processor's cache."""
    chars = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(chars[i : i + 2**18] == ord(char))) for i in range(start, len(data), 2**18))


def too_many_cells(line: str) -> InputError:
    return InputError(
        f"The row '{line[:80]}' has more cells than there are columns. If its commas are decimal marks, "
        "save it with semicolons; or set `separator` or `name_rows` in a recipe."
    )
