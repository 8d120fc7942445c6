"""Fitting a linear ARX model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from modeshift.core.context import Context
from modeshift.core.estimator import Estimator
from modeshift.core.lags import MAX_LAG, Lags, SignalLags, lags_by_output, usable_rows
from modeshift.core.prediction import free_run_error
from modeshift.core.profile import Profile
from modeshift.core.result import Result, Table
from modeshift.data.recording import Array, Recording
from modeshift.errors import InputError
from modeshift.linear.model import ArxModel
from modeshift.linear.regression import Regression, standardised
from modeshift.linear.structure import Limits, Search, excerpt

TIE = 1.03
"""A simpler candidate wins if its validation error is within this factor of the best."""
PLAIN_ORDERS = (1, 2, 4, 10)
MAX_REFINED_ROWS = 200_000
MAX_REFINED_ORDER = 4
"""Longer models already absorb sensor noise, and refining them gains little."""

DeadTime = Annotated[int, Field(ge=0, le=MAX_LAG // 2)]


class Choice(NamedTuple):
    lags: SignalLags
    refine: bool
    prior: bool = True

    @property
    def size(self) -> int:
        return sum(map(len, self.lags.values()))


class Arx(Estimator):
    """Proposes lags by BIC, and keeps the simplest proposal whose cross-validated free run is as good as any."""

    order: int | None = Field(
        None, ge=1, le=50, description="Past samples of each signal. Empty: chosen from the data."
    )
    dead_time: dict[str, DeadTime] = Field(
        {},
        description='Known dead times in samples, such as {"valve": 4}, which then first acts at lag 5.',
    )
    max_dead_time: DeadTime | None = Field(
        None, description="The longest dead time to try, in samples. Empty: up to 100."
    )
    lags: Lags | SignalLags | None = Field(
        None, description='Exact lags, such as {"level": [1, 2], "valve": [4]}, or one such table for each output.'
    )
    objective: Literal["best", "one-step", "free-run"] = Field(
        "best",
        description="one-step is plain least squares; free-run refines that on simulation error; best validates both, "
        "and keeps input weights small where the data cannot tell them apart.",
    )

    def build(self, data: Recording, ctx: Context) -> ArxModel:
        given = lags_by_output(self.lags, data) if self.lags else {}
        limits = Limits(self.order, self.dead_time, self.max_dead_time)
        sample = standardised(excerpt(data))[0]

        def choose(output: str) -> Choice:
            proposals = [given[output]] if output in given else list(_propose(Search(sample, output, limits), sample))
            return self._select(sample, output, proposals)

        choices = dict(zip(data.outputs, ctx.map(choose, data.outputs, "Choosing lags"), strict=True))
        if len(data.outputs) > 1 and not given and not self.order and self.objective == "best":
            coupled = {name: Choice(Search(sample, name, limits, coupled=True).best(), False) for name in data.outputs}
            if TIE * _holdout_error(sample, coupled) < _holdout_error(sample, choices):
                choices = coupled
        return _assemble(data, choices)

    def annotate(self, result: Result) -> None:
        model = result.model
        assert isinstance(model, ArxModel)
        equations = {
            output: {term: value for term, value in zip(model.terms, row, strict=True) if value}
            | {"constant": constant}
            for output, row, constant in zip(model.outputs, model.coefficients, model.constants, strict=True)
        }
        result.values |= {"lags": model.lag_table}
        add_equations(result, equations)

    def _select(self, data: Recording, output: str, proposals: list[SignalLags]) -> Choice:
        distinct = {str(sorted((name, steps) for name, steps in lags.items() if steps)): lags for lags in proposals}
        depth = max(lag for lags in proposals for steps in lags.values() for lag in steps)
        scored, prior = [], self.objective == "best"
        for lags in distinct.values():
            regression = _regression(data, output, lags, prior, depth)
            options = self._refinements(lags, output, data.outputs)
            scored += [(regression.cross_validate(refine), Choice(lags, refine, prior)) for refine in options]
        enough = TIE * min(error for error, _ in scored) + 1e-7
        return min((choice for error, choice in scored if error <= enough), key=lambda c: (c.size, c.refine))

    def _refinements(self, lags: SignalLags, output: str, outputs: tuple[str, ...]) -> list[bool]:
        # The filter behind a refinement treats other outputs as measured, which in a free run they are not.
        if self.objective == "one-step" or any(lags.get(name) for name in outputs if name != output):
            return [False]
        if self.objective == "free-run":
            return [True]
        return [False, True] if len(lags.get(output, [])) <= MAX_REFINED_ORDER else [False]


def add_equations(result: Result, equations: dict[str, dict[str, float]]) -> None:
    """Show each output's terms and their coefficients."""
    result.values |= {"coefficients": equations}
    rows = [[output, term, value] for output, terms in equations.items() for term, value in terms.items()]
    caption = "Each output at step k is the sum of its terms times their coefficients, in the data's units."
    result.tables.append(Table(title="Equation", columns=["Output", "Term", "Coefficient"], rows=rows, caption=caption))


def _propose(search: Search, data: Recording) -> Iterator[SignalLags]:
    output, limits = search.output, search.limits
    found = search.best()
    yield found
    for _ in range(2):
        regression = Regression.of(data, output, found)
        if not len(regression.own):
            break
        own = regression.lags[regression.own], regression.solve(refine=True)[regression.own]
        if not np.abs(search.regression.filtered(np.ones(len(search.regression.y)), *own)).max() < 1e9:
            break
        earlier, found = found, search.best(prefilter=own)
        if found == earlier:
            break
        yield found
    if limits.order:
        return
    # BIC judges one step ahead, where slow inputs seem to add little. These proposals keep them all.
    firsts = {name: (found[name] or steps)[0] for name, steps in search.lags.items()}
    for order in PLAIN_ORDERS:
        if order == 1 or (order <= search.order and 10 * order * len(firsts) <= len(search.regression.y)):
            for starts in (firsts, {name: steps[0] for name, steps in search.lags.items()}):
                yield {
                    name: [lag for lag in search.lags[name] if lag >= first][:order] for name, first in starts.items()
                }


def _regression(data: Recording, output: str, lags: SignalLags, prior: bool, depth: int = 1) -> Regression:
    regression = Regression.of(data, output, lags, depth, prior=prior)
    rows, unknowns = regression.x.shape
    if rows <= unknowns:
        raise InputError(
            f"Too few rows: these lags leave {rows} usable rows for {unknowns} coefficients of '{output}'."
        )
    return regression


def _holdout_error(data: Recording, choices: dict[str, Choice]) -> float:
    early, late = data.split_in_time(0.75)
    try:
        return free_run_error(_assemble(early, choices), late)
    except InputError:
        return np.inf


def _assemble(data: Recording, choices: dict[str, Choice]) -> ArxModel:
    """Fit the chosen lags to all the rows, and convert to the data's units."""
    standard, means, scales = standardised(data)
    terms: dict[tuple[int, int], Array] = {}
    constants = np.empty(len(choices))
    for i, (output, (lags, refine, prior)) in enumerate(choices.items()):
        fitted = _regression(excerpt(standard, MAX_REFINED_ROWS) if refine else standard, output, lags, prior)
        theta = fitted.solve(refine) * scales[fitted.output]
        slopes = theta[:-1] / scales[fitted.columns]
        constants[i] = means[fitted.output] + theta[-1] - slopes @ means[fitted.columns]
        for column, lag, slope in zip(fitted.columns, fitted.lags, slopes, strict=True):
            terms.setdefault((column, lag), np.zeros(len(choices)))[i] = slope
    columns, steps = np.array(list(terms)).T
    profile = Profile.of(data).model_copy(update={"rows": len(usable_rows(data, max(steps.max(), 1)))})
    coefficients = np.column_stack(list(terms.values()))
    return ArxModel(profile=profile, columns=columns, lags=steps, coefficients=coefficients, constants=constants)
