"""Validated dynamic models of industrial processes. Start with `run`, `read` and `load`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from modeshift.api import run
    from modeshift.core.modelfile import load
    from modeshift.data.reading import read
    from modeshift.data.recording import Recording
    from modeshift.errors import InputError
    from modeshift.evaluation.report import save_result

__all__ = ["InputError", "Recording", "load", "read", "run", "save_result"]

_HOMES = {
    "InputError": "errors",
    "Recording": "data.recording",
    "load": "core.modelfile",
    "read": "data.reading",
    "run": "api",
    "save_result": "evaluation.report",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `import modeshift` costs nothing."""
    if name not in _HOMES:
        raise AttributeError(f"module 'modeshift' has no attribute '{name}'")
    return getattr(import_module(f"modeshift.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
