"""Recordings as Parquet, which keeps every field, and as data frames and CSV."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import IO, TypeVar

import numpy as np
import polars as pl
from pydantic import BaseModel, PositiveInt

from modeshift.data.recording import Recording, Signal, quoted
from modeshift.errors import InputError

FORMAT_VERSION = 1
METADATA_KEY = "modeshift"
FORMULA_START = r"[=+\-@\t\r]"
_PLAIN_FIELDS = ("sample_time", "origin", "name", "conditions", "simulated", "notes")

Cell = TypeVar("Cell")


class _Details(BaseModel):
    """The fields of a recording that are not columns. They may come from an upload, so they are validated."""

    version: int = FORMAT_VERSION
    units: dict[str, str | None]
    labels: list[str]
    sample_time: float | None
    origin: datetime | None
    breaks: list[PositiveInt]
    name: str
    conditions: dict[str, float]
    simulated: bool
    notes: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


def to_parquet(recording: Recording) -> bytes:
    details = _Details(
        units={signal.name: signal.unit for signal in recording.signals},
        labels=list(recording.labels),
        breaks=np.asarray(recording.breaks).tolist(),
        **{field: getattr(recording, field) for field in _PLAIN_FIELDS},
        inputs=recording.inputs,
        outputs=recording.outputs,
    )
    frame = pl.DataFrame([pl.Series(_time_name(recording, "time"), recording.time), *_columns(recording)])
    file = io.BytesIO()
    frame.write_parquet(file, compression="lz4", statistics=False, metadata={METADATA_KEY: details.model_dump_json()})
    return file.getvalue()


def from_parquet(source: bytes | str | Path | IO[bytes], columns: Iterable[str] | None = None) -> Recording:
    """Load what `to_parquet` wrote. `columns` picks signals and labels; the others are never unpacked."""
    file = source if isinstance(source, bytes) else Path(source) if isinstance(source, str | Path) else source.read()
    details = _details(file)
    stored = [*details.units, *details.labels]
    wanted = stored if columns is None else list(dict.fromkeys(columns))
    if unknown := [name for name in wanted if name not in stored]:
        raise InputError(f"There is no {quoted(unknown)} in {details.name or 'the data'}. It has {quoted(stored)}.")
    # By position, since polars takes a name such as "*" for a pattern.
    positions = [0, *sorted(1 + stored.index(name) for name in wanted)]
    frame = pl.scan_parquet(file, glob=False).select(pl.nth(positions)).collect()
    time = frame.to_series(0).cast(pl.Float64).to_numpy()
    if max(details.breaks, default=-1) >= len(time) or not np.isfinite(time).all():
        raise InputError("The stored recording is damaged: its rows don't match its description.")
    names = [name for name in wanted if name in details.units]
    values = np.empty((len(time), len(names)), order="F")
    for index, name in enumerate(names):
        values[:, index] = frame.get_column(name).cast(pl.Float64).to_numpy()
    return Recording(
        signals=tuple(Signal(name, details.units[name]) for name in names),
        values=values,
        time=time,
        breaks=np.array(details.breaks, np.intp),
        labels={name: frame.get_column(name).cast(pl.String).to_numpy() for name in wanted if name not in names},
        **{field: getattr(details, field) for field in _PLAIN_FIELDS},
        inputs=tuple(name for name in details.inputs if name in names),
        outputs=tuple(name for name in details.outputs if name in names),
    )


def to_frame(recording: Recording) -> pl.DataFrame:
    """The time, then the signals and labels. Time is `time` by the clock, `time_s` if elapsed, or else `step`."""
    if recording.origin:
        elapsed = pl.Series(np.round(recording.time * 1e6).astype("timedelta64[us]"))
        time = (elapsed + recording.origin).alias(_time_name(recording, "time"))
    elif recording.sample_time:
        time = pl.Series(_time_name(recording, "time_s"), recording.time)
    else:
        whole = (recording.time % 1 == 0).all()
        time = pl.Series(_time_name(recording, "step"), recording.time.astype(np.int64 if whole else np.float64))
    return pl.DataFrame([time, *_columns(recording)])


def to_csv(recording: Recording, *, units: bool = False) -> bytes:
    """UTF-8 text that reads back with the same numbers. With `units`, a heading is like "Flow [kg/h]"."""
    headings = {signal.name: signal.label for signal in recording.signals if units}
    columns = [
        column.str.replace(f"^({FORMULA_START})", "'${1}") if column.dtype == pl.String else column
        for column in to_frame(recording)
    ]
    frame = pl.DataFrame([c.alias(spreadsheet_text(headings.get(c.name, c.name))) for c in columns])
    zone = "%:z" if recording.origin and recording.origin.tzinfo else ""
    file = io.BytesIO()
    # Excel takes a file for UTF-8 only if it has a byte order mark, which other programs may take for part of a name.
    mark = not all(name.isascii() for name in frame.columns)
    frame.write_csv(file, datetime_format=f"%Y-%m-%dT%H:%M:%S%.f{zone}", include_bom=mark)
    return file.getvalue()


def spreadsheet_text(cell: Cell) -> Cell | str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Anything else is left as it is."""
    return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA_START, cell) else cell


def _time_name(recording: Recording, name: str) -> str:
    """A name for the time column that no signal or label has."""
    while name in recording.names or name in recording.labels:
        name = f"_{name}"
    return name


def _columns(recording: Recording) -> list[pl.Series]:
    return [
        *(pl.Series(name, recording.values[:, i], nan_to_null=True) for i, name in enumerate(recording.names)),
        *(pl.Series(name, np.asarray(column).tolist(), pl.String) for name, column in recording.labels.items()),
    ]


def _details(file: bytes | Path) -> _Details:
    try:
        fields = json.loads(pl.read_parquet_metadata(file)[METADATA_KEY])
        if (version := fields["version"]) <= FORMAT_VERSION:
            return _Details.model_validate(fields)
    except (KeyError, TypeError, ValueError, pl.exceptions.PolarsError):
        raise InputError("This is not a recording that Modeshift stored.") from None
    raise InputError(f"The recording is in format {version}; this Modeshift reads up to {FORMAT_VERSION}.")
