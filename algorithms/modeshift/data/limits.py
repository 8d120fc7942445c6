"""The largest files that are read."""

from modeshift.errors import InputError

MAX_FILE_BYTES = 1024**3
MAX_UNZIPPED_BYTES = 1024**3
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000
MAX_HEADER_ROWS = 1_000


def check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"It has {size / 2**20:,.0f} MiB; the limit is {MAX_FILE_BYTES / 2**20:,.0f} MiB.")


def check_unzipped(size: int) -> None:
    if size > MAX_UNZIPPED_BYTES:
        raise InputError(f"Unzipped, it is larger than the limit of {MAX_UNZIPPED_BYTES / 2**20:,.0f} MiB.")


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"It has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows * columns > MAX_CELLS:
        raise InputError(f"It comes to {rows:,} rows of {columns:,} columns; the limit is {MAX_CELLS:,} cells.")
