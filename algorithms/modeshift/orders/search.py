"""The default search for every output's lags, as plain functions."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from modeshift.core.context import Context
from modeshift.core.lags import Lags, usable_rows
from modeshift.data.recording import Array, Recording
from modeshift.orders.descent import Descent, Finding, Scope
from modeshift.orders.predictor import Predictor
from modeshift.orders.sample import MAX_ROWS, affordable_depth, guessed, resolution, standardise

SPIKE_SIZE = 0.5
"""The least, in deviations of the output."""


def propose_lags(data: Recording, ctx: Context | None = None, *, effort: float = 0.05, rows: int = 2000) -> Lags:
    """{output: {signal: [lags]}} from a short search, to start a fit from. An output may get no lag at all."""
    findings = search(data, ctx or Context(), effort=effort, rows=rows)
    return {output: finding.lags for output, finding in findings.items()}


def search(
    data: Recording, ctx: Context, *, max_lag: int | None = None, effort: float = 1.0, rows: int = MAX_ROWS
) -> dict[str, Finding]:
    """Find each output's lags in `data`, whose inputs and outputs are selected.

    Each output is first explained by the inputs alone. Then the other outputs, cleared of sensor noise, are tried too.
    """
    data = standardise(data)
    reach = max_lag or affordable_depth(data, int(np.clip(600 // max(len(data.inputs), 1), 20, 200)), enough=1000)
    scopes = [Scope(data, output, reach, rows, effort, ctx.seed) for output in data.outputs]
    findings = ctx.part(0, 1 / min(len(scopes), 2)).map(_past_spikes, scopes, "Searching for lags")
    if len(findings) > 1:
        cleared = data.values.copy()
        for finding in findings:
            complete, _, states = finding.best.over(finding.scope.data)
            cleared[complete, finding.best.sample.output] = states
        findings = ctx.part(0.5, 1).map(lambda f: _coupled(f, cleared), findings, "Trying the other outputs' lags")
    return dict(zip(data.outputs, findings, strict=True))


def _coupled(finding: Finding, cleared: Array) -> Finding:
    scope = finding.scope
    values = np.where(np.arange(cleared.shape[1]) == finding.best.sample.output, scope.data.values, cleared)
    scope = replace(scope, data=replace(scope.data, values=values), effort=scope.effort / 2, coupled=True)
    return replace(Descent(scope).challenge(finding), spikes=finding.spikes)


def _past_spikes(scope: Scope) -> Finding:
    """Search without the spikes that a linear model shows, which a network might learn by heart.

    If the finished model shows more, search again.
    """
    descent = Descent(scope)
    mended = _mended(scope, descent.best)
    finding = (descent if mended is scope else Descent(mended)).run()
    if (again := _mended(mended, finding.best)) is not mended:
        finding = Descent(again).run()
    if again is scope:
        return finding
    complete, _, states = finding.best.over(again.data)
    far = np.abs(scope.data[scope.output][complete] - states) > SPIKE_SIZE
    spikes = guessed(again.data, scope.output) & ~guessed(scope.data, scope.output)
    return replace(finding, spikes=int(np.sum(far & spikes[complete])))


def _mended(scope: Scope, model: Predictor) -> Scope:
    """Label the rows whose output is far from its prediction and from both its neighbours, and put in a guess."""
    data, errors, y = scope.data, np.zeros(len(scope.data)), scope.data[scope.output]
    complete, misses, _ = model.over(data)
    errors[complete] = misses
    far = np.abs(errors) > max(5 * np.quantile(np.abs(misses), 0.9), SPIKE_SIZE, 2 * resolution(model.sample.y))
    jumps = np.sign(errors) * (y - [np.roll(y, 1), np.roll(y, -1)])
    spikes = far & (jumps.min(axis=0) > np.abs(errors) / 2)
    spikes &= np.isin(np.arange(len(data)), usable_rows(data, model.sample.depth), kind="table")
    if not spikes.any():
        return scope
    values = data.values.copy()
    values[spikes, model.sample.output] -= errors[spikes]
    labels = {scope.output: spikes | guessed(data, scope.output)}
    return replace(scope, data=replace(data, values=values, labels=labels))
