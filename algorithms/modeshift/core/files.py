"""Writing files so that a failure leaves nothing half-made."""

from collections.abc import Mapping
from pathlib import Path
from secrets import token_hex


def write_whole(path: Path, content: bytes) -> None:
    if path.is_symlink() or path.is_fifo() or path.is_char_device():  # Renaming would replace the link or pipe itself.
        path.write_bytes(content)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{token_hex(4)}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_all(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    for name, content in files.items():
        write_whole(folder / name, content)
    return [folder / name for name in files]
