"""Data as files to download, for the pages and the API alike."""

import io
from collections.abc import Callable
from functools import partial

from django.http import FileResponse

from modeshift.data.recording import Recording
from modeshift.data.storage import to_csv, to_parquet
from modeshift_server.datasets.models import Dataset

WRITERS: dict[str, tuple[Callable[[Recording], bytes], str]] = {
    "csv": (partial(to_csv, units=True), "text/csv; charset=utf-8"),
    "parquet": (to_parquet, "application/octet-stream"),
}


def original_file(dataset: Dataset) -> FileResponse:
    return _attachment(dataset.file.open("rb"), dataset.file_name, "application/octet-stream")


def recording_file(data: Recording, kind: str) -> FileResponse:
    write, content_type = WRITERS[kind]
    return _attachment(io.BytesIO(write(data)), f"{data.name}.{kind}", content_type)


def _attachment(file: object, name: str, content_type: str) -> FileResponse:
    name = "".join(c if c.isprintable() and c not in "/\\" else "_" for c in name)
    return FileResponse(file, as_attachment=True, filename=name, content_type=content_type)
