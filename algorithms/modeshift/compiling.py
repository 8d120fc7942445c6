"""Compiling loops with numba, and loading them again quickly."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _QuickCache(FunctionCache):
    """Before it loads a function, numba imports all that it would need to compile one, SciPy's linear algebra too.

    That takes a third of a second. Loaded code needs only numba's allocator, and the compiler sets itself up if called.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh = partial(rtsys.initialize, target_context)  # numba holds its compiler's lock here.
        try:
            return super().load_overload(sig, target_context)
        finally:
            del target_context.refresh


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, with these options, for a function that is cached and releases the interpreter's lock."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = njit(cache=True, nogil=True, **options)(function)
        dispatcher._cache = _QuickCache(function)
        return dispatcher

    return decorate
