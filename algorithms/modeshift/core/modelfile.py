"""The `.msm` file: a zip of a JSON manifest and raw numeric arrays. Nothing in it is ever run or imported."""

import hashlib
import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from modeshift.core import composite  # noqa: F401  (registers the kinds that need no plugin)
from modeshift.core.discovery import find_plugin
from modeshift.core.model import KINDS, Model
from modeshift.core.params import explain
from modeshift.core.profile import stat
from modeshift.data.recording import Array
from modeshift.errors import InputError

FORMAT = 1
MAX_BYTES = 256 * 2**20
MAX_ENTRIES = 20_000
MAX_NESTING = 12
DTYPES = {"f": "<f8", "i": "<i8"}
REFERENCE_ROWS = 20


def reference_run(model: Model, rows: int) -> tuple[Array, Array, Array]:
    """(start state, u, y) of a free run on the probe input, cut short if it leaves all reasonable bounds."""
    outputs = model.profile.outputs
    state = model.rest(stat(model.profile.inputs, "mean"), stat(outputs, "mean"))
    u = model.profile.probe()[:rows]
    with np.errstate(all="ignore"):
        y = model.run(state, u)[1]
    sane = np.logical_and.accumulate((np.abs(y - stat(outputs, "mean")) < 1e3 * stat(outputs, "scale")).all(axis=1))
    return state, u[sane], y[sane]


def dump(model: Model) -> bytes:
    """The same model always gives the same bytes."""
    entries: dict[str, bytes] = {}

    def encode(value: Any) -> Any:
        match value:
            case np.ndarray():
                content = value.astype(DTYPES[value.dtype.kind]).tobytes()
                digest = hashlib.sha256(content).hexdigest()
                entries[f"arrays/{digest}"] = content
                return {"array": {"sha256": digest, "dtype": value.dtype.kind, "shape": value.shape}}
            case Model():
                return {"model": {"kind": value.kind, "fields": encode(_fields(value))}}
            case BaseModel():
                return encode(_fields(value))
            case dict():
                return {"map": {key: encode(item) for key, item in value.items()}}
            case list() | tuple():
                return [encode(item) for item in value]
        return value

    state, u, y = reference_run(model, REFERENCE_ROWS)
    content = {"root": encode(model), "reference": encode({"state": state, "u": u, "y": y})}
    manifest = json.dumps({"format": FORMAT, "sha256": _digest(content), **content}, allow_nan=False)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in {"manifest.json": manifest.encode(), **entries}.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def load(source: str | Path | bytes) -> Model:
    """Open a model file, given by its path or its bytes, and check that it still predicts as it did."""
    title = "The model file" if isinstance(source, bytes) else f"'{Path(source).name}'"
    try:
        with zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as archive:
            return _open(archive)
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot open '{source!s}': {error.strerror}.") from error
    except ValidationError as error:
        raise InputError(f"{title} is damaged: {explain(error)}") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        LookupError,
        OverflowError,
        ValueError,
        TypeError,
        RuntimeError,
    ) as error:
        raise InputError(f"{title} is damaged, or is not a Modeshift model (.msm): {error}") from error


def _open(archive: zipfile.ZipFile) -> Model:
    sizes = [entry.file_size for entry in archive.infolist()]
    if len(sizes) > MAX_ENTRIES or sum(sizes) > MAX_BYTES:
        raise InputError(f"A model file may unzip to {MAX_BYTES >> 20} MB in {MAX_ENTRIES:,} entries; this is larger.")
    manifest = json.loads(archive.read("manifest.json"))
    if manifest["format"] > FORMAT:
        raise InputError(
            f"The model file has format {manifest['format']}, but this Modeshift reads up to {FORMAT}. Upgrade it."
        )
    if _digest({key: manifest[key] for key in ("root", "reference")}) != manifest["sha256"]:
        raise ValueError("the manifest does not match its checksum")
    room = MAX_BYTES  # Equal arrays share an entry, so the entries' sizes alone don't bound the model's.

    def decode(value: Any, depth: int) -> Any:
        nonlocal room
        match value:
            case {"array": {"sha256": digest, "dtype": dtype, "shape": shape}}:
                content = archive.read(f"arrays/{digest}")
                if (room := room - len(content)) < 0:
                    raise InputError(f"A model's arrays may take {MAX_BYTES >> 20} MB; these take more.")
                if hashlib.sha256(content).hexdigest() != digest:
                    raise ValueError("an array does not match its checksum")
                return np.frombuffer(content, DTYPES[dtype]).reshape(shape).copy()
            case {"model": {"kind": str(kind), "fields": fields}}:
                if depth == MAX_NESTING:
                    raise InputError(f"Models may be nested {MAX_NESTING} deep; this file goes deeper.")
                return _resolve(kind)(**decode(fields, depth + 1))
            case {"map": dict(items)}:
                return {key: decode(item, depth) for key, item in items.items()}
            case list():
                return [decode(item, depth) for item in value]
        return value

    model, reference = decode(manifest["root"], 0), decode(manifest["reference"], 0)
    if not isinstance(model, Model):
        raise ValueError("it holds no model")
    _check_reference(model, **reference)
    return model


def _check_reference(model: Model, state: Array, u: Array, y: Array) -> None:
    if np.shape(state) != (model.state_size,) or np.shape(u) != (min(len(y), REFERENCE_ROWS), len(model.inputs)):
        raise ValueError("its reference prediction does not fit the model")
    if len(u) and not np.allclose(
        model.run(state, u)[1], y, rtol=1e-9, atol=1e-6 * stat(model.profile.outputs, "scale")
    ):
        raise InputError(
            f"The installed code for kind '{model.kind}' does not reproduce this file's reference prediction."
        )


def _resolve(kind: str) -> type[Model]:
    if kind not in KINDS:
        try:
            find_plugin(kind.partition("/")[0])  # Importing a plugin registers its kinds.
        except InputError as error:
            raise InputError(f"The model is of kind '{kind}', which is not installed. {error}") from error
    if kind not in KINDS:
        raise InputError(f"The model is of kind '{kind}', which the installed plugin does not have. Upgrade it.")
    return KINDS[kind]


def _fields(value: BaseModel) -> dict[str, Any]:
    return {name: getattr(value, name) for name in type(value).model_fields}


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
