"""Choosing the cell function: the ARMAX, unless a polynomial clearly predicts better."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from modeshift.cellmap.armax import Armax, sample
from modeshift.cellmap.equations import EXACT
from modeshift.cellmap.model import ArmaxModel
from modeshift.cellmap.nonlinear import MAX_STATES, Observer, fit_observers
from modeshift.cellmap.orbits import settle
from modeshift.core.context import Context
from modeshift.core.model import Model
from modeshift.core.prediction import free_run_error, predict
from modeshift.core.profile import stat
from modeshift.data.clustering import spread
from modeshift.data.recording import Array, Indices, Recording
from modeshift.errors import InputError

Family = Literal["auto", "armax", "polynomial"]

BLOCKS = 32
CLEAR = 2.0
"""Standard errors by which a polynomial must win on rows that it was not fitted to."""


class CellFunction(NamedTuple):
    model: Model
    armax: ArmaxModel | None = None
    witnesses: tuple[Model, ...] = ()
    """Other fits that must share an attractor: one to each half of the rows, or the polynomial that nearly won."""
    doubt: str = ""
    """Why a linear function may hide attractors, if there is a reason to think so."""


def choose(data: Recording, linear: Armax, family: Family, ctx: Context) -> CellFunction:
    n_y = len(data.outputs)
    if family == "polynomial" and n_y > MAX_STATES:
        raise InputError(f"A polynomial cell function takes up to {MAX_STATES} outputs; got {n_y}.")
    data = sample(data)
    equations = linear.equations(data)
    armax = linear.solve(equations, ctx.part(0, 0.4))
    if family == "armax":
        return CellFunction(armax, armax, doubt="Only a linear cell function was tried")
    if n_y > MAX_STATES:
        return CellFunction(armax, armax, doubt=f"With more than {MAX_STATES} outputs, only a linear function is tried")
    fits = fit_observers(equations, ctx.part(0.4, 0.9))
    # A spare order can hide an unstable pole that cancels one step ahead.
    while len(fits) > 1 and fits[-2].error < 2 * fits[-1].error and free_run_error(fits[-1].model, data) == np.inf:
        fits.pop()
    if fits[-1].linear and family == "auto":
        return CellFunction(armax, armax)
    if family == "auto" and not _settles(fits[-1].model, data):
        return CellFunction(armax, armax, doubt="A nonlinear function fits better, but runs away")

    rows = equations.rows[equations.settled]
    block = np.arange(len(rows)) * BLOCKS // len(rows)
    odd = block % 2 == 1
    errors = (data.y - predict(armax, data, 1).y)[rows] / stat(armax.profile.outputs, "scale")
    for fit in fits:
        if fit is not fits[-1] and (fit.linear or fit.error > _slack(fit) * fits[-1].error):
            continue
        ctx.progress(0.9, "Validating the cell function")
        halves = fit.refined(~odd), fit.refined(odd)
        held_out = np.where(odd[:, None], halves[0].residuals, halves[1].residuals)
        lead = _lead(held_out, np.nan_to_num(errors, nan=1.0), block)
        if family == "polynomial" or lead > CLEAR:
            return CellFunction(fit.model, armax, tuple(half.model for half in halves))
    witnesses = (fits[-1].model,) if lead > 0 else ()
    return CellFunction(armax, armax, witnesses, "The data hints at nonlinearity, but too weakly to validate")


def second_opinion(data: Recording, ctx: Context) -> tuple[Model, ...]:
    """Witnesses for a saved model: a polynomial, if one validates on this data. A linear fit could judge nothing."""
    try:
        function = choose(data, Armax(), "auto", ctx)
    except InputError:
        return ()
    return () if function.model is function.armax else (function.model,)


def _settles(model: Model, data: Recording) -> bool:
    """Whether, with the inputs held at their means, a run from any of a few recorded outputs stays within reach."""
    u, y = np.nanmean(data.u, axis=0), data.y[data.complete()]
    states = model.state_from_lags(y[spread(len(y), 8), None], u)
    return any(settle(model, state, u, np.ptp(y, axis=0)) for state in states)


def _slack(fit: Observer) -> float:
    """How many times the best error a smaller order may have. One that just fills the plane needs no reduction."""
    return 1.1 if fit.order * fit.equations.y.shape[1] == 2 else 1.01


def _lead(ours: Array, theirs: Array, block: Indices) -> float:
    """By how many standard errors our residuals are the smaller, over blocks of time that are nearly independent."""
    logs = [
        np.log([np.square(errors[block == b]).mean(axis=0) + EXACT for b in np.unique(block)]).sum(axis=1)
        for errors in (ours, theirs)
    ]
    gains = logs[1] - logs[0]
    return float(gains.mean() * np.sqrt(len(gains)) / (gains.std(ddof=1) + EXACT))
