"""Parquet files, and pandas and polars frames."""

from typing import Any

import numpy as np
import polars as pl

from modeshift.data import limits, storage
from modeshift.data.reading.names import name_columns
from modeshift.data.reading.table import Column, Table
from modeshift.data.recording import Recording
from modeshift.errors import InputError


def read_parquet(data: bytes) -> Table | Recording:
    """A file that Modeshift wrote is a whole recording already."""
    try:
        scan = pl.scan_parquet(data)
        limits.check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        if storage.METADATA_KEY in pl.read_parquet_metadata(data):
            return storage.from_parquet(data)
        return read_polars(scan.collect())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"It is a damaged Parquet file ({str(error).splitlines()[0]}).") from None


def read_polars(frame: pl.DataFrame) -> Table:
    limits.check_shape(*frame.shape)
    return Table(name_columns([_column(series) for series in frame], frame.columns))


def read_pandas(frame: Any) -> Table:
    """An index of times or with a name is a column like any other. Neither pandas nor pyarrow is imported."""
    limits.check_shape(*frame.shape)
    items = [(" ".join(map(str, name)) if isinstance(name, tuple) else str(name), data) for name, data in frame.items()]
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        if level.name is not None or level.dtype.kind in "Mm":
            items.insert(0, ("time" if level.name is None else str(level.name), level.to_series()))
        elif level.dtype.kind == "i" and len(level) > 1 and 0.75 <= np.mean(np.diff(level) == 1) < 1:
            items.insert(0, ("index", level.to_series()))  # Rows were filtered out, or runs were joined.
    return Table(name_columns([_column(_from_pandas(data)) for _, data in items], [name for name, _ in items]))


def _from_pandas(data: Any) -> pl.Series:
    if data.dtype.kind in "fiub":
        return pl.Series(data.to_numpy(np.float64, na_value=np.nan))
    if data.dtype.kind == "m":
        return pl.Series(data.to_numpy("timedelta64[us]"))
    if data.dtype.kind != "M":
        return pl.Series(
            [None if empty else str(cell) for cell, empty in zip(data, data.isna(), strict=True)], dtype=pl.String
        )
    if data.dt.tz is None:
        return pl.Series(data.to_numpy("datetime64[us]"))
    # Local time at the first row's offset, which doesn't jump when the clocks change.
    offset = data.min().utcoffset() if data.notna().any() else np.timedelta64(0)
    return pl.Series((data.dt.tz_convert(None) + offset).to_numpy("datetime64[us]"))


def _column(series: pl.Series) -> Column:
    kind = series.dtype
    if kind.is_numeric() or kind in (pl.Boolean, pl.Null):
        return Column(series.cast(pl.Float64).to_numpy())
    if kind == pl.Duration:
        return Column(series.dt.total_microseconds().to_numpy() / 1e6, unit="s")
    if kind in (pl.Datetime, pl.Date):
        if getattr(kind, "time_zone", None):
            first = series.sort(nulls_last=True).head(1)
            offset = first.dt.base_utc_offset() + first.dt.dst_offset()
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None) + offset
        return Column(np.full(len(series), np.nan), stamps=series.cast(pl.Datetime("us")))
    if kind == pl.Time:
        return Column.of(series.dt.strftime("%H:%M:%S%.f"))
    if kind in (pl.String, pl.Categorical, pl.Enum):
        return Column.of(series.cast(pl.String))
    raise InputError(f"The column '{series.name}' holds {kind}, not numbers, times or text.")
