"""Reading MODESHIFT_* variables, so that a mistyped value stops the server and is named."""

import os
from typing import Any

from django.core.exceptions import ImproperlyConfigured


def text(name: str, default: Any = "") -> Any:
    """An empty variable counts as unset."""
    return os.environ.get(f"MODESHIFT_{name}") or default


def required(name: str) -> str:
    if not text(name):
        raise ImproperlyConfigured(f"MODESHIFT_{name} must be set too.")
    return text(name)


def positive(name: str, default: int) -> int:
    value = text(name, str(default))
    if not (value.isdecimal() and int(value) > 0):
        raise ImproperlyConfigured(f"MODESHIFT_{name} must be a whole number above 0; got {value!r}.")
    return int(value)


def switch(name: str) -> bool:
    value = text(name, "false").lower()
    if value not in ("true", "false", "1", "0"):
        raise ImproperlyConfigured(f"MODESHIFT_{name} must be true or false; got {value!r}.")
    return value in ("true", "1")
