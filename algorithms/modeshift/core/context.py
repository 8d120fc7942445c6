"""What running work knows of its surroundings."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Context:
    seed: int = 0
    cores: int = 1
    """How many threads the work may use. The answer must not depend on it."""
    progress: Callable[[float, str], None] = lambda share, message: None
    """Report a share done, from 0 to 1. Raises `Cancelled` if the work should stop, so call it every second or so."""

    def part(self, start: float, stop: float) -> Context:
        """The context for one stretch of this work's progress."""
        return replace(self, progress=lambda share, message: self.progress(start + share * (stop - start), message))

    def rng(self, *stream: int) -> np.random.Generator:
        """A fresh generator that depends on the seed and `stream` alone."""
        return np.random.default_rng([self.seed, *stream])

    def map(self, work: Callable[[Item], Outcome], items: Iterable[Item], message: str) -> list[Outcome]:
        """Do `work`, which should release the GIL, on this context's cores, reporting progress in order."""
        items = list(items)
        outcomes: list[Outcome] = []
        self.progress(0.0, message)
        pool = ThreadPoolExecutor(self.cores)
        try:
            for outcome in pool.map(work, items):
                outcomes.append(outcome)
                self.progress(len(outcomes) / len(items), message)
        finally:
            pool.shutdown(cancel_futures=True)
        return outcomes
