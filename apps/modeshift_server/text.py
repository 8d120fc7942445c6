"""JSON can spell two kinds of character that no database or page can hold: NUL, and half of a surrogate pair."""

import json
import re
from typing import Any

from modeshift.errors import InputError

UNSTORABLE = re.compile(r"\\u0000|[\ud800-\udfff]")


def check_storable(value: Any, what: str) -> None:
    if UNSTORABLE.search(json.dumps(value, ensure_ascii=False).replace("\\\\", "")):
        raise InputError(f"{what} hold a character that is not text.")
