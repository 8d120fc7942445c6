"""The settings of order selection, and the choice between its methods."""

from __future__ import annotations

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from modeshift.core.context import Context
from modeshift.core.lags import MAX_LAG, Lags
from modeshift.core.params import Params
from modeshift.core.result import Result
from modeshift.core.sufficiency import require_rows
from modeshift.core.task import Task
from modeshift.data.recording import Recording, quoted
from modeshift.errors import InputError
from modeshift.orders.by_neighbours import over_table, per_variable
from modeshift.orders.by_search import by_search
from modeshift.orders.grid import Grid, first_below, knee
from modeshift.orders.mixture import fit_em, fit_ga_em
from modeshift.orders.neighbours import Slopes, Verdicts, clustered_false_neighbours, false_neighbours
from modeshift.orders.outcome import Outcome
from modeshift.orders.sample import MAX_ROWS, MIN_ROWS, Sample, Terms, standardise
from modeshift.orders.search import search


class OrderSelection(Params):
    method: Literal["search", "per-variable-fnn", "fnn", "em-fnn", "ga-em-fnn"] = Field(
        "search",
        description="search compares fitted models. The others count false nearest neighbours: of each signal alone, "
        "or over a table of orders with a fixed threshold, an EM mixture or a GA-EM mixture.",
    )
    max_lag: int | None = Field(
        None, ge=1, le=MAX_LAG, description="The longest lag to try, in samples. Empty: up to 200, as the data allows."
    )
    max_order: int | None = Field(
        None, ge=1, le=30, description="FNN: the most lags of one signal. Empty: 4 in a table, 15 for a signal alone."
    )
    first_lag: dict[str, Annotated[int, Field(ge=0, le=MAX_LAG)]] = Field(
        {}, description='FNN table: the first lag of inputs, such as {"valve": 4}. The search finds the others.'
    )
    threshold: float | None = Field(
        None, gt=0, description="FNN: the fixed ratio R. Empty: 1.5 in a table, 15 for a signal alone."
    )
    rule: Literal["knee", "five-percent"] = Field(
        "knee", description="FNN table: take the steepest drop in false neighbours, or the fewest lags with 5% or less."
    )
    slopes: Slopes = Field(
        "eigenvector", description="Mixtures: how a cluster's slope is found. Least squares resists noise better."
    )
    verify: bool = Field(
        False, description="Cross-validate an RBF network, SVR, bat-tuned SVR, ELM and LM-BP over the table. Slow."
    )

    def select(self, task: Task, ctx: Context) -> Result:
        data = task.data
        if unknown := set(self.first_lag) - set(data.inputs):
            raise InputError(f"A first lag is given for {quoted(unknown)}, but the inputs are {quoted(data.inputs)}.")
        if self.first_lag and self.method in ("search", "per-variable-fnn"):
            raise InputError(f"The method '{self.method}' takes no first_lag; 'fnn', 'em-fnn' and 'ga-em-fnn' do.")
        split = 0.15 if self.verify else 1.0
        outcome = self._outcome(task, ctx.part(0, split))
        if self.verify:
            from modeshift.orders.verification import ROWS, verify

            grids, rest = self._grids(data, outcome.lags, ROWS), ctx.part(split, 1)
            for number, (output, grid) in enumerate(grids.items()):
                verify(outcome, output, grid, rest.part(number / len(grids), (number + 1) / len(grids)))
        return outcome.result()

    def _outcome(self, task: Task, ctx: Context) -> Outcome:
        data = task.data
        if self.method == "search":
            return by_search(data, _modes(task), ctx, self.max_lag)
        if self.method == "per-variable-fnn":
            require_rows(data, MIN_ROWS, "finding lags", depth=2)
            return per_variable(data, _modes(task), ctx, self.max_order or 15, self.threshold or 15)
        lags: Lags = {output: {} for output in data.outputs}
        if set(data.inputs) - set(self.first_lag):
            lags = {
                output: found.lags for output, found in search(data, ctx.part(0, 0.2), max_lag=self.max_lag).items()
            }
        rule = knee if self.rule == "knee" else first_below
        return over_table(data, self._grids(data, lags, MAX_ROWS), ctx.part(0.2, 1), self._test, rule)

    def _grids(self, data: Recording, lags: Lags, rows: int) -> dict[str, Grid]:
        """Each output's table, with an axis for each input that has lags or a given first lag."""
        grids, data = {}, standardise(data)
        for output, found in lags.items():
            firsts = {name: steps[0] for name, steps in found.items() if steps} | self.first_lag
            axes = {name: firsts[name] for name in data.inputs if name in firsts}
            grids[output] = Grid.of(data, output, axes, self.max_order or 4, rows)
        return grids

    def _test(self, sample: Sample, terms: Terms, rng: np.random.Generator) -> Verdicts:
        if self.method == "fnn":
            return false_neighbours(sample, terms, self.threshold or 1.5)
        return clustered_false_neighbours(
            sample, terms, fit_em if self.method == "em-fnn" else fit_ga_em, self.slopes, rng
        )


def _modes(task: Task) -> dict[str, Recording]:
    """Each recording's inputs and outputs, under a name of its own."""
    names = [recording.name for recording in task.recordings]
    if not all(names) or len(set(names)) < len(names):
        names = [f"{number}. {name or 'Data'}" for number, name in enumerate(names, 1)]
    return {name: part.select(task.inputs, task.outputs) for name, part in zip(names, task.recordings, strict=True)}
