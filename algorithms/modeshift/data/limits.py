"""The largest files that are read."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from modeshift.errors import InputError

MAX_FILE_BYTES = 1024**3
MAX_UNZIPPED_BYTES = 1024**3
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000
MAX_HEADER_ROWS = 1_000


_divisor = ContextVar("divisor", default=1)


class TooLarge(InputError):
    """A file unpacks to more bytes or cells than may be read."""


@contextmanager
def lowered(divisor: int = 20) -> Iterator[None]:
    """Divide the limits on what a file unpacks to, for a caller that has little time, such as a web request."""
    token = _divisor.set(divisor)
    try:
        yield
    finally:
        _divisor.reset(token)


def most_unzipped() -> int:
    return MAX_UNZIPPED_BYTES // _divisor.get()


def check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"It has {size / 2**20:,.0f} MiB; the limit is {MAX_FILE_BYTES / 2**20:,.0f} MiB.")


def check_unzipped(size: int) -> None:
    if size > most_unzipped():
        raise TooLarge(f"Unzipped, it is larger than the limit of {most_unzipped() / 2**20:,.0f} MiB.")


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"It has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows * columns > (most := MAX_CELLS // _divisor.get()):
        raise TooLarge(f"It comes to {rows:,} rows of {columns:,} columns; the limit is {most:,} cells.")
