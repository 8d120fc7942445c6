"""What the server holds, as the client names it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from modeshift.data.recording import Recording
from modeshift.errors import InputError


@dataclass(frozen=True)
class Dataset:
    """One version of a dataset. `summary` says how it was read."""

    id: int
    name: str
    version_id: int
    summary: dict[str, Any] = field(repr=False, compare=False)

    @classmethod
    def of(cls, found: dict[str, Any]) -> Self:
        if not found["latest"]:
            raise InputError(f"The dataset '{found['name']}' has not been read. {found['error']}".strip())
        return cls(found["id"], found["name"], found["latest"]["id"], found["latest"]["summary"])


@dataclass(frozen=True)
class Mode:
    id: int
    name: str
    rows: int

    @classmethod
    def of(cls, found: dict[str, Any]) -> Self:
        return cls(found["id"], found["name"], found["rows"])


@dataclass(frozen=True)
class Version:
    """A model version. `reference` is team/name@number."""

    id: int
    reference: str
    model_id: int = field(repr=False)
    checksum: str = field(repr=False)

    @classmethod
    def of(cls, found: dict[str, Any]) -> Self:
        return cls(found["id"], found["reference"], found["model"], found["checksum"])


def prediction_of(csv: bytes) -> Recording:
    """Row for row as the job wrote it. The reader would sort the rows by time, and drop the empty ones."""
    clock, *columns = pl.read_csv(csv, infer_schema=False)
    origin = None
    if clock.name.endswith("time"):
        dates = clock.str.to_datetime()
        origin, clock = dates[0], (dates - dates[0]).dt.total_microseconds() / 1e6
    time = clock.cast(pl.Float64).to_numpy()
    steps = np.diff(time)
    sample_time = None if clock.name.endswith("step") or not (steps > 0).any() else float(np.median(steps[steps > 0]))
    values = {column.name: column.cast(pl.Float64).to_numpy() for column in columns}
    return replace(Recording.from_arrays(values, sample_time=sample_time, origin=origin), time=time)
