"""Choosing the cell function: the ARMAX, unless a polynomial clearly predicts better."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from modeshift.cellmap.armax import Armax
from modeshift.cellmap.equations import EXACT, Equations
from modeshift.cellmap.model import ArmaxModel
from modeshift.cellmap.nonlinear import MAX_STATES, fit_observer
from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.prediction import predict
from modeshift.data.recording import Array, Recording
from modeshift.errors import InputError
from modeshift.linear.structure import excerpt

Family = Literal["auto", "armax", "polynomial"]

MAX_VALUES = 16_000
"""Rows times outputs that a fit reads."""
BLOCKS = 32
CLEAR = 2.0
"""Standard errors by which a polynomial must win on rows that it was not fitted to."""


class CellFunction(NamedTuple):
    model: Model
    armax: ArmaxModel | None = None
    halves: tuple[Model, ...] = ()
    """The same structure, fitted to each half of the rows. An attractor that either lacks may be chance."""
    doubt: str = ""
    """Why a linear function may hide attractors, if there is a reason to think so."""


def choose(data: Recording, linear: Armax, family: Family, ctx: Context) -> CellFunction:
    n_y = len(data.outputs)
    if family == "polynomial" and n_y > MAX_STATES:
        raise InputError(f"A polynomial cell function takes up to {MAX_STATES} outputs; got {n_y}.")
    data = excerpt(data, max(MAX_VALUES // n_y, 2000), blocks=16)
    equations = linear.equations(data)
    armax = linear.solve(equations, ctx.part(0, 0.4))
    if family == "armax":
        return CellFunction(armax, armax, doubt="Only a linear cell function was tried")
    if n_y > MAX_STATES:
        return CellFunction(armax, armax, doubt=f"With more than {MAX_STATES} outputs, only a linear function is tried")
    fit = fit_observer(equations, ctx.part(0.4, 0.9))
    if fit.linear and family == "auto":
        return CellFunction(armax, armax)

    ctx.progress(0.9, "Validating the cell function")
    block = np.arange(len(equations.rows)) * BLOCKS // len(equations.rows)
    odd = block % 2 == 1
    halves = fit.refined(~odd), fit.refined(odd)
    held_out = np.where(odd[:, None], halves[0].residuals, halves[1].residuals)
    scales = [channel.scale for channel in armax.profile.outputs]
    rival = np.nan_to_num((data.y - predict(armax, data, 1).y)[equations.rows] / scales, nan=1.0)
    if family == "auto" and not _clearly_smaller(held_out, rival, block):
        return CellFunction(armax, armax, doubt="The data hints at nonlinearity, but too weakly to validate")
    return CellFunction(fit.model, armax, tuple(half.model for half in halves))


def _clearly_smaller(ours: Array, theirs: Array, block: np.ndarray) -> bool:
    """A paired test on blocks of time, whose errors are nearly independent."""
    logs = [
        np.log([np.square(errors[block == b]).mean(axis=0) + EXACT for b in np.unique(block)]).sum(axis=1)
        for errors in (ours, theirs)
    ]
    gains = logs[1] - logs[0]
    return bool(gains.mean() > CLEAR * gains.std(ddof=1) / np.sqrt(len(gains)))
