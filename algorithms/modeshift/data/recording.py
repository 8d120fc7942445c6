"""Named signals on an even time grid, in one or more unbroken segments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modeshift.errors import InputError

if TYPE_CHECKING:
    import polars as pl

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

SAMPLE_TIME_TOLERANCE = 0.02


@dataclass(frozen=True)
class Signal:
    name: str
    unit: str | None = None

    @property
    def label(self) -> str:
        return f"{self.name} [{self.unit}]" if self.unit else self.name


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """Time runs down the rows of `values`; a missing cell is NaN.

    `select` names the inputs and outputs of a job and drops the other signals, so that only bad cells in
    signals that the job uses split its `segments`.
    """

    signals: tuple[Signal, ...]
    values: Array
    time: Array
    """Seconds since `origin`. With no origin: elapsed seconds, or steps if there is no sample time either."""
    sample_time: float | None = None
    origin: datetime | None = None
    breaks: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    """Rows that do not follow on from the row before: after a gap, a file boundary or a change of mode."""
    labels: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Text columns, such as a product grade: one string, or None, for each row."""
    name: str = ""
    conditions: Mapping[str, float] = field(default_factory=dict)
    """The operating mode's conditions, such as {"Ma": 0.85}."""
    simulated: bool = False
    notes: tuple[str, ...] = ()
    """What was assumed, dropped or flagged in reading."""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        values = np.asarray(self.values, np.float64).view()
        values.flags.writeable = False
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "breaks", np.asarray(self.breaks, np.intp))
        if values.shape != (len(self.time), len(self.signals)):
            raise InputError(
                f"Values of shape {values.shape} are not {len(self.time)} rows of {len(self.signals)} signals."
            )
        if len(set(self.names)) < len(self.names):
            twice = [name for name, count in Counter(self.names).items() if count > 1]
            raise InputError(f"{quoted(twice)} is named twice. A signal can be an input or an output, once.")
        if self.sample_time is not None and not 0 < self.sample_time < np.inf:
            raise InputError(f"The sample time must be a positive number of seconds; got {self.sample_time}.")

    @classmethod
    def from_arrays(
        cls,
        columns: Mapping[str, ArrayLike],
        *,
        sample_time: float | None = None,
        units: Mapping[str, str | None] | None = None,
        **details: Any,
    ) -> Recording:
        """Make a recording of evenly sampled columns. `details` are other fields, such as `name`."""
        arrays = [_numbers(name, column) for name, column in columns.items()]
        if len({array.shape for array in arrays}) != 1 or arrays[0].ndim != 1:
            shapes = ", ".join(f"{name} {array.shape}" for name, array in zip(columns, arrays, strict=True))
            raise InputError(f"Give one-dimensional columns of equal length; got {shapes or 'none'}.")
        values = np.column_stack(arrays)
        values[np.isinf(values)] = np.nan
        signals = tuple(Signal(name, (units or {}).get(name)) for name in columns)
        return cls(signals, values, np.arange(len(values), dtype=float) * (sample_time or 1.0), sample_time, **details)

    @classmethod
    def concat(cls, parts: Sequence[Recording]) -> Recording:
        """Join recordings as separate segments, matching the first one's signals by name."""
        first = parts[0]
        if len(parts) == 1:
            return first
        signals = tuple(
            Signal(name, next((unit for part in parts if (unit := part.signal(name).unit)), None))
            for name in first.names
        )
        sample_time = next((part.sample_time for part in parts if part.sample_time), None)
        for part in parts:
            part.check_matches(signals, sample_time, of="the other data")
        origin = first.origin if all(part.origin for part in parts) else None
        shifts = [(part.origin - origin).total_seconds() if origin and part.origin else 0.0 for part in parts]
        offsets = np.cumsum([0, *map(len, parts)])
        starts = np.concatenate([offset + np.r_[0, part.breaks] for part, offset in zip(parts, offsets, strict=False)])
        shared = [name for name in first.labels if all(name in part.labels for part in parts)]
        return replace(
            first,
            signals=signals,
            values=np.concatenate([part.columns(first.names) for part in parts]),
            time=np.concatenate([part.time + shift for part, shift in zip(parts, shifts, strict=True)]),
            sample_time=sample_time,
            origin=origin,
            breaks=np.unique(starts[(starts > 0) & (starts < offsets[-1])]).astype(np.intp),
            labels={name: np.concatenate([part.labels[name] for part in parts]) for name in shared},
            name=", ".join(dict.fromkeys(part.name for part in parts if part.name)),
            conditions={k: v for k, v in first.conditions.items() if all(p.conditions.get(k) == v for p in parts)},
            simulated=any(part.simulated for part in parts),
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        )

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, name: str) -> Array:
        return self.values[:, self._index(name)]

    def __repr__(self) -> str:
        return f"<Recording {self.name!r}: {len(self)} rows of {', '.join(s.label for s in self.signals)}>"

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(signal.name for signal in self.signals)

    @property
    def u(self) -> Array:
        return self.columns(self.inputs)

    @property
    def y(self) -> Array:
        return self.columns(self.outputs)

    def signal(self, name: str) -> Signal:
        return self.signals[self._index(name)]

    def columns(self, names: Iterable[str]) -> Array:
        """A C-ordered, writable copy of the named signals."""
        places = [self._index(name) for name in names]
        if self.values.flags.c_contiguous or not places:  # Each way is several times slower on the other order.
            return self.values.take(places, axis=1)
        return np.stack([self.values[:, place] for place in places], axis=1, out=np.empty((len(self), len(places))))

    def complete(self, names: Iterable[str] | None = None) -> NDArray[np.bool_]:
        """Which rows have a value for each of `names` (by default, for every signal)."""
        valid = np.ones(len(self), bool)
        for name in self.names if names is None else names:  # NumPy is slow to reduce across a few columns.
            valid &= np.isfinite(self[name])
        return valid

    def breaks_before(self, rows: Indices) -> Indices:
        """How many breaks precede each row. Rows with the same count have none between them."""
        return np.searchsorted(self.breaks, rows, side="right")

    def changes(self, name: str) -> Array:
        """A signal's move from each row to the next, which is NaN across a break."""
        changes = np.diff(self[name])
        changes[self.breaks - 1] = np.nan
        return changes

    def select(self, inputs: Sequence[str], outputs: Sequence[str]) -> Recording:
        """Keep only these signals, inputs first, and mark their roles."""
        names = (*inputs, *outputs)
        signals = tuple(self.signal(name) for name in names)
        values = self.values if names == self.names and self.values.flags.c_contiguous else self.columns(names)
        return replace(self, signals=signals, values=values, inputs=tuple(inputs), outputs=tuple(outputs))

    def segments(self, names: Iterable[str] | None = None) -> list[slice]:
        """The runs of rows with no break, and no missing cell in `names` (by default, in any signal)."""
        valid = self.complete(names)
        (changes,) = (valid[1:] != valid[:-1]).nonzero()
        edges = sorted({0, *self.breaks.tolist(), *(changes + 1).tolist(), len(self)})
        return [slice(start, stop) for start, stop in pairwise(edges) if valid[start]]

    def take(self, rows: slice | ArrayLike) -> Recording:
        """Keep rows given as a slice, a mask or indices. Wherever rows are skipped, a new segment starts."""
        index = np.arange(len(self))[rows]  # type: ignore[index]
        follows = (np.diff(index) == 1) & ~np.isin(index[1:], self.breaks)
        return replace(
            self,
            values=self.values[index],
            time=self.time[index],
            breaks=np.flatnonzero(~follows) + 1,
            labels={name: column[index] for name, column in self.labels.items()},
        )

    def where(self, column: str, value: str | float) -> Recording:
        """Keep the rows at which a text column or a stepped signal has this value: one grade, or one set value."""
        cells = self.labels[column] if column in self.labels else self[column]
        try:
            wanted = str(value) if column in self.labels else float(value)
        except ValueError:
            raise InputError(f"'{column}' holds numbers, so it is never '{value}'.") from None
        if not (rows := cells == wanted).any():
            taken = sorted({cell for cell in cells.tolist() if cell is not None and cell == cell})
            raise InputError(f"'{column}' is never '{value}' in {self._title}. It is {quoted(map(str, taken), 10)}.")
        name = f"{self.name} ({column} {value})" if self.name else f"{column} {value}"
        level = {column: wanted} if isinstance(wanted, float) else {}
        return replace(self.take(rows), name=name, conditions={**self.conditions, **level})

    def to_frame(self) -> pl.DataFrame:
        """A polars frame of the time, the signals and the text columns."""
        from modeshift.data.storage import to_frame

        return to_frame(self)

    def split_in_time(self, share: float) -> tuple[Recording, Recording]:
        """Cut after the first `share` of the complete rows."""
        complete = np.flatnonzero(self.complete())
        count = round(share * len(complete))
        cut = int(complete[count]) if count < len(complete) else len(self)
        return self.take(slice(cut)), self.take(slice(cut, None))

    def check_matches(self, signals: Iterable[Signal], sample_time: float | None, *, of: str) -> None:
        """Refuse a unit or sample time that differs from those `of` something else. One not stated matches."""
        for theirs in signals:
            ours = self.signal(theirs.name)
            if ours.unit and theirs.unit and ours.unit != theirs.unit:
                raise InputError(f"'{ours.name}' is in {ours.unit} in {self._title}, but in {theirs.unit} in {of}.")
        if self.sample_time and sample_time and abs(self.sample_time / sample_time - 1) > SAMPLE_TIME_TOLERANCE:
            raise InputError(
                f"The sample time is {self.sample_time:g} s in {self._title}, but {sample_time:g} s in {of}."
            )

    @property
    def _title(self) -> str:
        return self.name or "the data"

    def _index(self, name: str) -> int:
        try:
            return self.names.index(name)
        except ValueError:
            if name in self.labels:
                raise InputError(f"'{name}' holds text in {self._title}, not numbers.") from None
            raise InputError(f"There is no signal '{name}' in {self._title}. It has {quoted(self.names)}.") from None


def _numbers(name: str, column: ArrayLike) -> Array:
    try:
        return np.asarray(column, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"'{name}' is not all numbers ({error}). For text or dates, give a data frame.") from None


def quoted(names: Iterable[str], most: int = 30) -> str:
    """Names for a message: 'a', 'b' and 3 more."""
    names = list(names)
    shown = ", ".join(f"'{name}'" for name in names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown or "none"
