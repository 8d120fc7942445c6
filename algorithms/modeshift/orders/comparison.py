"""A check of the search's lags against other proposals, by free runs on blocks of rows left out of a refit."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from modeshift.data.recording import Array, Indices
from modeshift.errors import InputError
from modeshift.linear.structure import find_lags
from modeshift.orders.descent import Descent, Finding
from modeshift.orders.predictor import Predictor
from modeshift.orders.sample import Sample, Terms

SEARCH = "Search"
FOLDS = 3
ROWS = 2400
RUN = 100
POOR = 0.1


@dataclass(frozen=True)
class Proposal:
    terms: Terms
    errors: Array
    """The variance of each run's error, as a share of the output's. An offset is no fault of the lags."""

    @property
    def error(self) -> float:
        return float(self.errors.mean())

    def beats(self, other: Proposal) -> bool:
        """Whether it is better by a margin that matters, and either by far or by more than chance between runs."""
        gains = np.log((other.errors + 0.01) / (self.errors + 0.01))
        consistent = gains.mean() > 2.5 * gains.std(ddof=1) / np.sqrt(len(gains))
        return other.error > (1.25 if consistent else 2.5) * self.error + 0.02


def compare(finding: Finding) -> dict[str, Proposal]:
    """The search's lags, a linear model's lags, and two lags of every signal from its delay on.

    If the search's lags run poorly, a search by free run alone makes a proposal too.
    """
    data, output, found = finding.scope.data, finding.scope.output, finding.best.sample
    proposals = {SEARCH: finding.best.terms}
    if np.mean(np.square(finding.best.simulated(found.rows))) > POOR:
        free = replace(finding.scope, free=True, coupled=False, rows=ROWS, effort=finding.scope.effort / 4)
        proposals["Free-run search"] = Descent(free).run().best.terms
    with suppress(InputError):  # A linear search may need longer segments than there are.
        proposals["Linear"] = found.terms(find_lags(data.select(data.inputs, [output]))[output])
    firsts = {name: min(finding.lags[name], default=1) for name in data.inputs if np.nanstd(data[name])} | {output: 1}
    proposals["Plain"] = found.terms({name: [first, first + 1] for name, first in firsts.items()})
    depths = {name: max((lag for _, lag in terms), default=1) for name, terms in proposals.items()}
    depths = {name: depth for name, depth in depths.items() if depth <= finding.scope.reach}
    sample = Sample.draw(data, output, max(depths.values()), ROWS)
    errors = {terms: _free_runs(sample, terms, finding.best) for terms in {proposals[name] for name in depths}}
    return {name: Proposal(proposals[name], errors[proposals[name]]) for name in depths}


def winner(proposals: dict[str, Proposal]) -> str:
    """The search, unless another proposal clearly beats it; then the shortest that none of the others beats."""
    better = [name for name, proposal in proposals.items() if proposal.beats(proposals[SEARCH])]
    unbeaten = [name for name in better if not any(proposals[other].beats(proposals[name]) for other in better)]
    return min(unbeaten, key=lambda name: len(proposals[name].terms), default=SEARCH)


def _free_runs(sample: Sample, terms: Terms, best: Predictor) -> Array:
    """The errors of the best of two linear models and the search's own, each refitted without the runs' block."""
    moved, errors = replace(best, sample=sample).moved(terms), []
    for held in np.array_split(sample.rows, FOLDS):
        train = sample.keep(np.setdiff1d(sample.rows, held))
        starts = Predictor.linear(train, terms), Predictor.linear(train, terms, free=True), replace(moved, sample=train)
        runs = np.array_split(held, max(-(-len(held) // RUN), 4))
        errors.append([_errors(replace(start.fitted(20, tolerance=3e-3), sample=sample), runs) for start in starts])
    return min(np.hstack(errors), key=np.sum)


def _errors(model: Predictor, runs: list[Indices]) -> list[float]:
    """Every other run is made in one pass, so that the model can catch up with the measurements between them."""
    errors = []
    for turn in (runs[::2], runs[1::2]):
        misses = np.split(model.simulated(np.concatenate(turn)), np.cumsum([len(run) for run in turn[:-1]]))
        errors += [float(miss.var()) for miss in misses]
    return errors
