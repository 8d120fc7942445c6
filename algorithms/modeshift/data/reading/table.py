"""What the reader's stages hand to one another."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from modeshift.data.notes import Kind, Note
from modeshift.data.reading.cells import fits, kind_of
from modeshift.data.recipe import Recipe
from modeshift.data.recording import Array, Indices, quoted
from modeshift.errors import InputError

SAMPLE_SIZE = 100

Outcome = TypeVar("Outcome")


@dataclass(frozen=True, eq=False)
class Column:
    """Plain numbers are in `numbers`, which is NaN elsewhere. Other cells that aren't empty are in `text`."""

    numbers: Array
    text: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    text_rows: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    stamps: pl.Series | None = None
    """Dates and times, where the source has a type for them."""
    name: str = ""
    """Unique in its table."""
    title: str = ""
    """The name as the file has it, without its unit: possibly empty or repeated."""
    unit: str | None = None

    @classmethod
    def of(cls, text: pl.Series, numbers: Array | None = None, rows: Indices | None = None) -> Column:
        """Combine numbers with the text of the same cells, or of those in `rows`."""
        numbers = np.full(len(text), np.nan) if numbers is None else numbers
        if not len(text):
            return cls(numbers)
        rows = np.arange(len(text)) if rows is None else rows
        text = text.str.strip_chars().alias("")
        keep = (text != "").fill_null(False).to_numpy() & np.isnan(numbers[rows])
        return cls(numbers, text.filter(keep), rows[keep])

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Indices) -> Column:
        place = np.searchsorted(self.text_rows, rows)
        found = place < len(self.text_rows)
        found[found] = self.text_rows[place[found]] == rows[found]
        return replace(
            self,
            numbers=self.numbers[rows],
            text=self.text.gather(place[found]),
            text_rows=np.flatnonzero(found),
            stamps=None if self.stamps is None else self.stamps.gather(rows),
        )

    def filled(self) -> np.ndarray:
        """Which cells are not empty."""
        if self.stamps is not None:
            return self.stamps.is_not_null().to_numpy()
        filled = ~np.isnan(self.numbers)
        filled[self.text_rows] = True
        return filled

    def strings(self) -> pl.Series:
        """Every cell as text, or null."""
        if self.stamps is not None:
            return self.stamps.cast(pl.String)
        if len(self.text) == len(self):
            return self.text
        place = np.full(len(self), np.nan)
        place[self.text_rows] = np.arange(len(self.text))
        text = self.text.gather(pl.Series(place, nan_to_null=True).cast(pl.UInt32))
        return text.fill_null(pl.Series(self.numbers, nan_to_null=True).cast(pl.String).str.strip_suffix(".0"))

    @cached_property
    def sample(self) -> list[str]:
        """Some of the text cells, from end to end."""
        rows = np.linspace(0, len(self.text) - 1, min(len(self.text), SAMPLE_SIZE)).astype(np.intp)
        return self.text.gather(rows).to_list() if len(rows) else []

    def share(self, pattern: str) -> float:
        """About how many of the text cells match."""
        return sum(fits(cell, pattern) for cell in self.sample) / max(1, len(self.sample))

    @cached_property
    def has_only_status_words(self) -> bool:
        """Whether there is nothing in the text to read."""
        return not self.sample or (
            all(kind_of(cell) == "status" for cell in self.sample)
            and all(kind_of(cell) == "status" for cell in self.text.unique())
        )


@dataclass(frozen=True, eq=False)
class Table:
    columns: list[Column]
    header: list[list[str]] = field(default_factory=list)
    """Every row above the data."""
    origin: datetime | None = None
    """When elapsed time starts, if the file says so outside its columns."""
    sample_time: float | None = None

    def find(self, name: str) -> Column:
        for column in self.columns:
            if column.name == name:
                return column
        raise InputError(f"The recipe names the column '{name}', but there are {quoted(c.name for c in self.columns)}.")

    def without(self, columns: list[Column]) -> Table:
        names = {column.name for column in columns}
        return replace(self, columns=[column for column in self.columns if column.name not in names])

    def take(self, rows: Indices) -> Table:
        return replace(self, columns=[column.take(rows) for column in self.columns])


@dataclass(frozen=True, eq=False)
class Track:
    """A signal's numbers or a label's strings, each at one of the file's times."""

    name: str
    unit: str | None
    values: np.ndarray
    sampled: np.ndarray
    """False where the cell is empty. A status word is a sample, with no value."""
    rows: Indices | None = None
    """In a tag log, which of the times it has. None: all of them."""

    @property
    def is_label(self) -> bool:
        return self.values.dtype == object

    def take(self, rows: Indices | slice) -> Track:
        return replace(self, values=self.values[rows], sampled=self.sampled[rows])


def each_column(work: Callable[..., Outcome], *arguments: Iterable[Any]) -> list[Outcome]:
    """Like `map`, on as many threads as polars uses: NumPy works on long columns without the interpreter's lock."""
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, *arguments))


@dataclass
class Findings:
    """The user's recipe, filled in as the reader goes, and what the user should be told."""

    recipe: Recipe
    signals: frozenset[str] = frozenset()
    """Columns of numbers that stay signals, even if they look like time or a counter."""
    notes: list[Note] = field(default_factory=list)

    def settle(self, **assumptions: object) -> None:
        self.recipe = self.recipe.filled(**assumptions)

    def note(self, kind: Kind, message: str, signal: str | None = None) -> None:
        self.notes.append(Note(kind, message, signal))
