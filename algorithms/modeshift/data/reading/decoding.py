"""From a text file's bytes to UTF-8 with plain line ends."""

import re

from charset_normalizer import from_bytes

from modeshift.data.reading.table import Findings
from modeshift.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK = 2**20


def as_utf8(data: bytes, findings: Findings) -> bytes:
    # Often only the header has letters beyond ASCII, and the rest needs no decoding.
    end = len(data)
    while end > _BLOCK and (block := data[end - _BLOCK : end]).isascii() and b"\0" not in block:
        end -= _BLOCK
    end = min(end + 4, len(data))
    start = data[:end]
    encoding = findings.recipe.encoding or _encoding(start)
    try:
        decoded = start.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError(f"There is no text encoding '{encoding}'.") from None
    except UnicodeError:
        raise InputError(f"It is not {encoding} text. If it is text, name its `encoding` in a recipe.") from None
    data = (data if decoded == start else decoded + memoryview(data)[end:]).rstrip(b"\0\x1a")
    if re.search(rb"[\0-\x08\x0e-\x19]", data[:4096]):
        raise InputError(
            "It is a binary file of a kind that Modeshift doesn't read; export it as CSV. "
            "If it is text, name its `encoding` in a recipe."
        )
    findings.settle(encoding=encoding)
    return re.sub(rb"\r+\n?", b"\n", data) if re.search(rb"\r[^\n]", data[:_BLOCK]) else data


def _encoding(data: bytes) -> str:
    """The first candidate that fits. The library's own ranking is for prose, and misjudges columns of numbers."""
    if data[1:4:2] == b"\0\0":
        return "utf-16-le"  # With no byte order mark, which the library needs.
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    fitting = {name for match in matches for name in match.could_be_from_charset}
    return next((name for name in ENCODINGS if name in fitting), "utf_8").replace("_", "-")
