"""MATLAB files up to version 7: vectors, matrices, and structures of them."""

import io
import struct
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.io import loadmat

from modeshift.data import limits
from modeshift.data.reading.cells import fits
from modeshift.data.reading.names import name_columns
from modeshift.data.reading.table import Column, Findings, Table
from modeshift.data.recording import quoted
from modeshift.errors import InputError

_HEADER_BYTES = 128
_COMPRESSED = 15


def read_matlab(data: bytes, findings: Findings) -> Table:
    try:
        limits.check_unzipped(_unzipped_size(data))
        variables = loadmat(io.BytesIO(data), simplify_cells=True)
    except InputError:
        raise
    except Exception as error:  # SciPy raises many kinds on a damaged file.
        raise InputError(f"It is a damaged MATLAB file ({error}).") from None
    variables = {name: value for name, value in variables.items() if not name.startswith("__")}
    if (stated := findings.recipe.sheet) is not None:
        if stated not in variables:
            raise InputError(f"There is no variable '{stated}'. It has {quoted(variables)}.")
        variables = {stated: variables[stated]}
    leaves = dict(_leaves(variables))
    arrays = {path: array for path, array in leaves.items() if array.ndim in (1, 2) and array.size > 1}
    if not arrays:
        raise InputError(
            "It has no vectors of real numbers. MATLAB's tables and other objects can't be read: "
            "save plain vectors or a structure of them, or use writetable."
        )
    sizes: Counter[int] = Counter()
    for array in arrays.values():
        sizes[max(array.shape)] += array.size
    length = sizes.most_common(1)[0][0]
    if others := [path for path, array in arrays.items() if max(array.shape) != length]:
        findings.note("dropped", f"Left out {quoted(others)}: the other variables have {length:,} rows.")
    limits.check_shape(length, sizes[length] // length)
    chosen = {path: array for path, array in arrays.items() if path not in others}
    return Table(_columns(chosen, length), sample_time=_sample_time(leaves, findings))


def _unzipped_size(data: bytes) -> int:
    """Each variable is a tag of type and size, then its bytes. A compressed one holds another such tag."""
    order = "<" if data[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">"
    position, total = _HEADER_BYTES, 0
    while position + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, position)
        if kind == _COMPRESSED:
            tag = zlib.decompressobj().decompress(data[position + 8 : position + 1024], 8)
            total += struct.unpack(f"{order}II", tag)[1]
        position += 8 + size
    return total


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        if all(np.isscalar(cell) for item in value for cell in item.values()):  # One structure for each row.
            value = {key: [item[key] for item in value] for key in value[0]}
        else:
            value = {str(number): item for number, item in enumerate(value, 1)}
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}" if path else key)
    elif isinstance(value, np.ndarray | list | float | int):
        array = np.asarray(value, object) if isinstance(value, list) else np.asarray(value)
        is_cells = array.dtype == object and all(np.isscalar(cell) or not np.size(cell) for cell in array.flat)
        if array.dtype.kind in "fiubU" or is_cells:
            yield path, array


def _columns(arrays: dict[str, np.ndarray], length: int) -> list[Column]:
    short = Counter(path.rpartition(".")[2] for path in arrays)
    columns, names = [], []
    for path, array in arrays.items():
        name = leaf if short[leaf := path.rpartition(".")[2]] == 1 else path
        vectors = (array if len(array) == length else array.T).reshape(length, -1).T
        for number, vector in enumerate(vectors, 1):
            # A lone matrix is a table with no header.
            names.append(name if len(vectors) == 1 else f"{name}_{number}" if len(arrays) > 1 else "")
            if vector.dtype.kind in "OU":
                columns.append(Column.of(pl.Series([str(c) if np.size(c) else None for c in vector], dtype=pl.String)))
            else:
                columns.append(Column(vector.astype(np.float64)))
    return name_columns(columns, names)


def _sample_time(leaves: dict[str, np.ndarray], findings: Findings) -> float | None:
    for path, array in leaves.items():
        name = path.rpartition(".")[2]
        if not array.ndim and fits(name, r"ts|dt|fs|sampl(?:e|ing)_?(?:time|period|rate)") and 0 < array < np.inf:
            is_rate = fits(name, "fs|.*rate")
            findings.note("assumed", f"'{path}' is taken for the sample {'rate in Hz' if is_rate else 'time in s'}.")
            return 1 / float(array) if is_rate else float(array)
    return None
