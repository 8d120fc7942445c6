"""A check of the search's lags against other proposals, by free runs on rows that the weights were not fitted to."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from modeshift.data.recording import Array, Recording
from modeshift.errors import InputError
from modeshift.linear.structure import find_lags
from modeshift.orders.predictor import NOISE, Predictor
from modeshift.orders.sample import Sample, Terms
from modeshift.orders.search import Finding

SEARCH = "Search"
FOLDS = 3
ROWS = 2400
RUN = 100
MAX_NONLINEAR_LAGS = 16


@dataclass(frozen=True)
class Proposal:
    terms: Terms
    errors: Array
    """Each run's mean squared error, as a share of the output's variance."""

    @property
    def error(self) -> float:
        return float(self.errors.mean())

    def beats(self, other: Proposal) -> bool:
        """Whether it is better by a margin that matters, and by more than chance between the runs."""
        gains = other.errors - self.errors
        matters = other.error > 1.25 * self.error + 0.02
        return matters and bool(gains.mean() > 2.5 * gains.std(ddof=1) / np.sqrt(len(gains)))


def compare(data: Recording, finding: Finding, rng: np.random.Generator) -> dict[str, Proposal]:
    """The search's lags, its shortlist, a linear model's lags, and two lags of every signal from its delay on.

    `data` is standardised.
    """
    found = finding.best.sample
    output = data.names[found.output]
    proposals = {SEARCH: finding.best.terms, "Shortlist": finding.shortlist}
    with suppress(InputError):  # A linear search may need longer segments than there are.
        proposals["Linear"] = found.terms(find_lags(data.select(data.inputs, [output]))[output])
    firsts = {name: min(finding.lags[name], default=1) for name in data.inputs if np.nanstd(data[name])} | {output: 1}
    proposals["Plain"] = found.terms({name: [first, first + 1] for name, first in firsts.items()})
    depths = {name: max((lag for _, lag in terms), default=1) for name, terms in proposals.items()}
    depths = {name: depth for name, depth in depths.items() if depth <= finding.reach}
    sample = Sample.draw(data, output, max(depths.values()), ROWS)
    units = min(max(finding.best.units, 3), 9)
    errors = {terms: _free_runs(sample, terms, units, rng) for terms in dict.fromkeys(proposals[n] for n in depths)}
    return {name: Proposal(proposals[name], errors[proposals[name]]) for name in depths}


def winner(proposals: dict[str, Proposal]) -> str:
    """The search, unless another proposal clearly beats it; then the shortest that none of the others beats."""
    better = [name for name, proposal in proposals.items() if proposal.beats(proposals[SEARCH])]
    unbeaten = [name for name in better if not any(proposals[other].beats(proposals[name]) for other in better)]
    return min(unbeaten, key=lambda name: len(proposals[name].terms), default=SEARCH)


def _free_runs(sample: Sample, terms: Terms, units: int, rng: np.random.Generator) -> Array:
    """The errors of the best of a linear model and networks of growing size."""
    sizes = range(0, 1 + units * (0 < len(terms) <= MAX_NONLINEAR_LAGS), 3)
    errors: dict[int, list[float]] = {size: [] for size in sizes}
    for held in np.array_split(sample.rows, FOLDS):
        model = Predictor.linear(sample.keep(np.setdiff1d(sample.rows, held)), terms)
        runs = [sample.keep(rows) for rows in np.array_split(held, -(-len(held) // RUN))]
        for size in sizes:
            model = model.grown(3, rng) if size else model
            model = model.fitted(20, tolerance=3e-3)
            free = replace(model, weights=np.r_[0.0, 0.0, model.weights[NOISE:]])
            for run in runs:
                misses = replace(free, sample=run).run(measured=sample.depth)[0]
                errors[size].append(np.mean(np.nan_to_num(misses, nan=3).clip(-3, 3) ** 2))
    return np.array(min(errors.values(), key=sum))
