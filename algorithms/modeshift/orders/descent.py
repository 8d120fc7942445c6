"""One output's search: shortlist lags, then drop, swap and add them while the cost of a fitted predictor falls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from modeshift.core.lags import SignalLags
from modeshift.data.recording import Recording
from modeshift.orders.cost import Cost
from modeshift.orders.predictor import Predictor
from modeshift.orders.sample import Sample, Term, Terms, affordable_depth
from modeshift.orders.screening import Screen

MAX_UNITS = 12
WORK = 1e10
"""The budget at full effort, in rows × weights × (weights + 100), summed over the fits."""
COUPLING = 0.15
"""How much other outputs must lower the cost, unless they also save lags: shared disturbances do a little."""


@dataclass(frozen=True)
class Scope:
    """What to search. `data` is standardised."""

    data: Recording
    output: str
    reach: int
    """The longest lag to look at."""
    rows: int
    effort: float
    seed: int
    coupled: bool = False
    """Whether the other outputs' lags are candidates."""
    free: bool = False
    """Whether to judge by free run alone, with no model of the noise."""


@dataclass(frozen=True)
class Finding:
    scope: Scope
    best: Predictor
    rivals: dict[Terms, float]
    """The other sets of lags that were tried last, and the margin by which each lost."""
    settled: bool
    """Whether no change helped, rather than the budget running out."""
    spikes: int = 0

    @property
    def lags(self) -> SignalLags:
        return self.best.sample.named(self.best.terms)


class Descent:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.work, self.rng = scope, WORK * scope.effort, np.random.default_rng(scope.seed)
        shortlist = _shortlist(scope)
        # With the dead times roughly known, fewer rows need be spent on history.
        depth = max(max(lag for _, lag in shortlist) + 4, affordable_depth(scope.data, 40, share=0.04))
        self.sample = Sample.draw(scope.data, scope.output, min(depth, scope.reach), scope.rows)
        self.screen, self.cost = Screen(self.sample, scope.coupled), Cost(self.sample, scope.free)
        self.best = Predictor.linear(self.sample, shortlist, scope.free).fitted(30)
        self.rivals: dict[Terms, float] = {}

    def run(self) -> Finding:
        self.grow(6)
        while self.work > 0 and (
            self.first(self.cuts()) or self.grow(MAX_UNITS) or self.first(self.changes()) or self.restart()
        ):
            pass
        if not self.best.terms and self.best.error < 0.9 * self.sample.y.var():
            # With no signal to explain it, the noise's memory is the output's own.
            self.best = Predictor.linear(self.sample, (Term(self.sample.output, 1),), self.scope.free).fitted(10)
        return Finding(self.scope, self.best, self.rivals, self.work > 0)

    def challenge(self, holder: Finding) -> Finding:
        """The better of `holder`, which uses no other output, and what this search finds."""
        if not self.is_coupled(self.best.terms) or not self.is_coupled((found := self.run()).best.terms):
            return holder
        held = replace(holder.best, sample=self.sample).fitted(10)
        lead = self.cost(held) - self.cost(found.best) - COUPLING * (len(found.best.terms) >= len(held.terms))
        winner, loser = (found, holder) if lead > 0 else (holder, found)
        return replace(winner, rivals=winner.rivals | {loser.best.terms: abs(lead) / self.cost.price})

    def is_coupled(self, terms: Terms) -> bool:
        return any(not self.sample.is_input(column) and column != self.sample.output for column, _ in terms)

    def attempt(self, start: Predictor, patient: bool = False) -> bool:
        """Fit `start`, and take it if it costs less than the best so far."""
        held, price, size = self.cost(self.best), self.cost.price, len(start.weights)
        target = np.inf if patient else self.cost.error_to_beat(held, start)
        model = start.fitted(40 if patient else 25, target=target, tolerance=price / 10)
        self.work -= len(self.sample.rows) * size * (size + 100) * (3 if patient else 1)
        excess, same = self.cost(model) - held, model.terms == self.best.terms
        margin = self.cost.margin(self.best, model)
        if better := excess < (-0.2 if same else -0.01) * price:
            self.best, self.rivals = model, {} if same else {self.best.terms: self.cost.margin(model, self.best)}
        elif not same:
            self.rivals[model.terms] = min(self.rivals.get(model.terms, np.inf), margin)
        return better

    def first(self, candidates: Iterable[Terms]) -> bool:
        """Take the first of these sets of lags that is an improvement."""
        new = (terms for terms in candidates if terms not in self.rivals and terms != self.best.terms)
        return any(self.work > 0 and self.attempt(self.best.moved(terms)) for terms in new)

    def grow(self, most: int) -> bool:
        """Add hidden units for as long as they pay."""
        units = self.best.units
        while self.best.terms and self.best.units < most and self.best.error > 0.003 * self.cost.floor:
            if not self.attempt(self.best.grown(3, self.rng), patient=True):
                break
        return self.best.units > units

    def cuts(self) -> Iterator[Terms]:
        """Drop one lag, the least needed first; then each whole signal."""
        terms = self.best.terms
        yield from (_edit(terms, terms[i], None) for i in np.argsort(self.best.needs()))
        yield from (tuple(t for t in terms if t.column != column) for column in self.best_by_signal())

    def changes(self) -> Iterator[Terms]:
        """Swap a lag for one like it; add a neighbour of a lag; add a lag that matches the errors."""
        terms, output = self.best.terms, self.sample.output
        allowed = set(self.screen.terms) - set(terms)
        yield from self.shortened()
        for term in terms:
            alike = [other for other in self.screen.lookalikes(term) if other in allowed]
            shifted = [Term(term.column, term.lag + step) for step in (-1, 1)]
            nearest = [other for other in shifted if other in alike or term.column == output]
            elsewhere = [other for other in alike if other.column not in (term.column, output)][:1]
            yield from (_edit(terms, term, other) for other in nearest + alike[:1] + elsewhere if other in allowed)
        beside = [Term(output, 1), *(Term(column, lag + step) for column, lag in terms for step in (-1, 1))]
        yield from (_edit(terms, None, term) for term in beside if term in allowed)
        suggested = self.screen.select(self.best.run()[0], terms, 3, 0.1 * self.cost.floor)
        yield from (_edit(terms, None, term) for term in suggested)
        yield tuple(sorted((*terms, *suggested[:2])))

    def shortened(self) -> Iterator[Terms]:
        """Low orders at the same dead times. Poles and zeros that cancel can only be dropped together."""
        signals, output = self.best_by_signal(), self.sample.output
        signals.pop(output, None)
        for own, order in product(range(4), (1, 2, 3)):
            terms = [Term(output, lag) for lag in range(1, min(own, self.sample.depth) + 1)]
            for column, lags in signals.items():
                terms += [Term(column, lag) for lag in range(lags[0], min(lags[0] + order, self.sample.depth + 1))]
            if len(terms) <= len(self.best.terms):
                yield tuple(sorted(terms))

    def restart(self) -> bool:
        """Fit afresh, in case the weights are to blame: the best lags, then the closest rivals with no more."""
        close = [terms for terms, margin in self.rivals.items() if len(terms) <= len(self.best.terms) and margin < 10]
        for terms in [self.best.terms, *sorted(close, key=self.rivals.__getitem__)[:3]]:
            model = Predictor.linear(self.sample, terms, self.scope.free)
            if self.attempt(model):
                return True
            while terms and model.units < self.best.units:
                model = model.fitted(15).grown(3, self.rng).fitted(15)
                if self.attempt(model, patient=model.units == self.best.units):
                    return True
        return False

    def best_by_signal(self) -> dict[int, list[int]]:
        return {column: lags for column, lags in enumerate(self.sample.named(self.best.terms).values()) if lags}


def _shortlist(scope: Scope) -> Terms:
    sample = Sample.draw(scope.data, scope.output, scope.reach, scope.rows)
    start = [Term(sample.output, lag) for lag in (1, 2) if lag <= scope.reach]
    most = min(8 + 2 * len(scope.data.names), 24, len(sample.rows) // 8)
    terms = start + Screen(sample, scope.coupled).select(sample.y[sample.rows], start, most, 1e-3 * sample.novelty)
    if scope.free:  # An input may show in a free run, and yet not one step ahead.
        unseen = set(range(len(scope.data.inputs))) - {column for column, _ in terms}
        terms += [Term(column, 1) for column in unseen if sample.moves(column)]
    return tuple(sorted(terms))


def _edit(terms: Terms, drop: Term | None, add: Term | None) -> Terms:
    return tuple(sorted(term for term in (*terms, add) if term is not None and term != drop))
