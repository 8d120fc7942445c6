"""From a file or a frame to a table. A file's kind is told by its content, since extensions such as .dat say little."""

import gzip
import io
import os
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import polars as pl

from modeshift.data import limits
from modeshift.data.reading import frames
from modeshift.data.reading.decoding import as_utf8
from modeshift.data.reading.labview import read_labview
from modeshift.data.reading.table import Findings, Table
from modeshift.data.reading.text import read_text
from modeshift.data.recording import Recording
from modeshift.errors import InputError

_UNREAD = {
    rb"MATLAB 7\.3": "a MATLAB 7.3 file (save it with -v7)",
    rb"\x89HDF|CDF[\x01\x02]": "an HDF5 or NetCDF file",
    rb"TDS[mh]": "a binary LabVIEW TDMS log",
    rb"(?s)[\x03\x30\x83].[\x01-\x0c][\x01-\x1f].{8}\0\0": "a binary dBase table, such as a FactoryTalk datalog",
    rb'"TOB[123]"': "a binary Campbell log",
    rb"MDF  ": "a binary MDF log",
    rb"SQLite format 3": "an SQLite database",
    rb"%PDF": "a PDF document",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "an XML or HTML document",
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"': "a JSON document",
}


def load(source: Any, findings: Findings) -> Table | Recording:
    if isinstance(source, str | os.PathLike):
        try:
            limits.check_bytes(Path(source).stat().st_size)
            source = Path(source).read_bytes()
        except OSError as error:
            raise InputError(f"It cannot be opened: {error.strerror}.") from None
    if isinstance(source, bytes | bytearray | memoryview):
        limits.check_bytes(len(source))
        return _from_bytes(bytes(source), findings)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return frames.read_polars(source.lazy().collect())
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return frames.read_pandas(source)
    raise InputError(f"Give a path, bytes, or a pandas or polars frame; got {type(source).__name__}.")


def _from_bytes(data: bytes, findings: Findings) -> Table | Recording:
    if data.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        try:
            data = _unzipped(data)
        except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError) as error:
            raise InputError(f"It is a damaged or locked archive or workbook ({error}).") from None
    for signature, kind in _UNREAD.items():
        if re.match(signature, data[:256]):
            raise InputError(f"It is {kind}, which Modeshift doesn't read. Export the data as CSV.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from modeshift.data.reading.workbook import read_workbook

        return read_workbook(data, findings)
    if data.startswith(b"MATLAB 5.0"):
        from modeshift.data.reading.matlab import read_matlab

        return read_matlab(data, findings)
    if data.startswith(b"PAR1") and b"\0" in data[-8:] + data[:64]:
        return frames.read_parquet(data)
    data = as_utf8(data, findings)
    if not data or data.isspace():
        raise InputError("It is empty.")
    return (read_labview if data.startswith(b"LabVIEW Measurement") else read_text)(data, findings)


def _unzipped(data: bytes) -> bytes:
    """The one file in an archive. A workbook, which is an archive too, stays one."""
    if data.startswith(b"\x1f\x8b"):
        inner = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.most_unzipped() + 1)
        limits.check_unzipped(len(inner))
    else:
        archive = zipfile.ZipFile(io.BytesIO(data))
        limits.check_unzipped(sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if "[Content_Types].xml" in names or "content.xml" in names:
            from modeshift.data.reading.workbook import prepared

            return prepared(archive, data)
        if len(names) != 1:
            raise InputError(f"It is an archive of {len(names):,} files. Unzip it, and give the files one by one.")
        inner = archive.read(names[0])
    if inner.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise InputError("It is an archive of a workbook or of another archive. Unzip it first.")
    return inner
