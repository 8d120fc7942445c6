"""Levenberg-Marquardt, for fits that bring their own normal equations.

SciPy's solvers want the whole Jacobian and factorise it, which takes many times as long on long records.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from modeshift.data.recording import Array

ATTEMPTS = 10

Outcome = TypeVar("Outcome")


@dataclass
class Marquardt:
    """Near a point, a change d lowers the cost by about 2 descent @ d - d @ curvature @ d."""

    damping: float = 1e-4

    def step(
        self, curvature: Array, descent: Array, scale: Array | float, attempt: Callable[[Array], tuple[float, Outcome]]
    ) -> Outcome | None:
        """The outcome of the first of ever shorter changes that lowers the cost, if any does.

        `attempt` returns how far a change lowered the cost, and its outcome. The damping is a multiple of `scale`.
        """
        if not np.isfinite(curvature).all():
            return None
        for failures in range(ATTEMPTS):
            damped = curvature.copy()
            damped.flat[:: len(damped) + 1] += self.damping * scale
            try:
                change = np.asarray(np.linalg.solve(damped, descent), np.float64)
            except np.linalg.LinAlgError:
                change = np.zeros(len(descent))
            gain, outcome = attempt(change)
            if gain > 0:
                kept = gain / max(float(change @ (descent + self.damping * scale * change)), gain)
                self.damping = max(self.damping * max(1 / 5, 1 - (2 * kept - 1) ** 3), 1e-14)
                return outcome
            self.damping *= 5 if failures < 3 else 25
        return None


def minimise(
    errors: Callable[[Array], Array], slopes: Callable[[Array, Array], Array], start: Array, steps: int, patience: float
) -> Array:
    """The x, near `start`, with the least sum of squared `errors(x)`. Errors that are not finite forbid an x.

    `slopes(x, errors)` is their Jacobian. It ends after `steps`, or when one gains less than the share `patience`.
    """
    x, now, solver = start, errors(start), Marquardt(1e-8)

    def attempt(change: Array) -> tuple[float, tuple[Array, Array]]:
        tried = errors(x + change)
        return float(now @ now - tried @ tried), (x + change, tried)

    with np.errstate(all="ignore"):
        for _ in range(steps):
            jacobian, before = slopes(x, now), now @ now
            curvature = jacobian.T @ jacobian
            if not (better := solver.step(curvature, -now @ jacobian, curvature.diagonal() + 1e-300, attempt)):
                break
            x, now = better
            if now @ now > (1 - patience) * before:
                break
    return x
