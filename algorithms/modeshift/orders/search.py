"""The default search for every output's lags, as plain functions."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from modeshift.core.context import Context
from modeshift.core.lags import Lags, usable_rows
from modeshift.data.recording import Array, Indices, Recording
from modeshift.orders.descent import Descent, Finding, Scope
from modeshift.orders.sample import MAX_ROWS, affordable_depth, resolution, standardise

MENDINGS = 3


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
    """Search, and while spikes stand out, put their predictions in their place and search again."""
    finding, spikes = Descent(scope).run(), np.empty(0, np.intp)
    for _ in range(MENDINGS):
        data, column = finding.scope.data, finding.best.sample.output
        errors = np.zeros(len(data))
        complete, misses, _ = finding.best.over(data)
        errors[complete] = misses
        spikes = np.union1d(spikes, _spikes(finding, errors))
        if not (np.abs(errors[spikes]) > 3 * np.sqrt(finding.best.error)).any():
            break
        values = data.values.copy()
        values[spikes, column] -= errors[spikes]
        finding = Descent(replace(scope, data=replace(data, values=values), effort=scope.effort / 2)).run()
    return replace(finding, spikes=len(spikes))


def _spikes(finding: Finding, errors: Array) -> Indices:
    """The rows whose output is far from its prediction, and from both of its neighbours."""
    data = finding.scope.data
    y, rows = data[finding.scope.output], usable_rows(data, finding.best.sample.depth)[:-1]
    if not len(rows):
        return rows
    sizes = np.abs(errors[rows])
    jumps = np.sign(errors[rows]) * (y[rows] - [y[rows - 1], y[rows + 1]])
    far = sizes > max(5 * np.quantile(sizes, 0.9), 0.5, 2 * resolution(finding.best.sample.y))
    return rows[far & (jumps.min(axis=0) > sizes / 2)]
