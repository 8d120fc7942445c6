"""Versions' model files."""

import io
import zipfile
from functools import lru_cache

from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.utils.text import slugify

from modeshift.core.model import Model
from modeshift.core.modelfile import load
from modeshift_server.registry.access import may_download
from modeshift_server.registry.models import ModelVersion
from modeshift_server.teams.access import audit
from modeshift_server.teams.models import User


def load_model(version: ModelVersion) -> Model:
    """The version's model, kept in memory for next time. The caller has checked access."""
    return _load(str(version.file), version.checksum)


def download(version: ModelVersion, *, by: User, onnx: bool = False) -> tuple[str, bytes]:
    """The name and bytes of the `.msm` file, or of a zip of the ONNX export."""
    if not may_download(version, by):
        raise PermissionDenied(f"'{version}' is shared with you to view and run, not to download.")
    content = _export(load_model(version)) if onnx else _read(str(version.file))
    audit(version.team, by, "version.export" if onnx else "version.download", version)
    return slugify(str(version), allow_unicode=True) + ("-onnx.zip" if onnx else ".msm"), content


@lru_cache(maxsize=32)
def _load(key: str, checksum: str) -> Model:
    return load(_read(key))


def _read(key: str) -> bytes:
    with default_storage.open(key) as file:
        return file.read()


def _export(model: Model) -> bytes:
    from modeshift.core.export import export

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in export(model).items():
            archive.writestr(name, content)
    return buffer.getvalue()
