"""Recordings as files to download."""

import io

from django.http import FileResponse

from modeshift.data.recording import Recording
from modeshift.data.storage import to_csv, to_parquet
from modeshift_server.api.views import attachment


def as_csv(data: Recording) -> FileResponse:
    return attachment(f"{data.name}.csv", io.BytesIO(to_csv(data, units=True)), "text/csv; charset=utf-8")


def as_parquet(data: Recording) -> FileResponse:
    return attachment(f"{data.name}.parquet", io.BytesIO(to_parquet(data)))
