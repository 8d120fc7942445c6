"""The default method: shortlist lags, then drop, swap and add them while the cost of a fitted predictor falls."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from modeshift.core.context import Context
from modeshift.core.lags import Lags, SignalLags
from modeshift.data.recording import Recording
from modeshift.orders.predictor import NOISE, Predictor
from modeshift.orders.sample import MAX_ROWS, Sample, Term, affordable_depth, resolution, standardise
from modeshift.orders.screening import Screen

FLOOR = 0.01
"""Errors below this share of the output's movement count for little: they may be the network's own."""
BELOW_FLOOR = 0.02
LAG_PRICE = 0.01
LAG_EVIDENCE = 10.0
WEIGHT_EVIDENCE = 2.5
MAX_UNITS = 12
WORK = 6e9
"""The budget for one output, in rows × weights × (weights + 100), summed over the sets of lags tried."""

Terms = tuple[Term, ...]


@dataclass(frozen=True)
class Finding:
    """The search's answer for one output."""

    best: Predictor
    shortlist: Terms
    rivals: dict[Terms, float]
    """Every set of lags one change away that was tried, and how much more it costs, in prices of a lag."""
    reach: int
    """The longest lag that was looked at."""
    settled: bool
    """Whether no change helped, rather than the budget running out."""

    @property
    def lags(self) -> SignalLags:
        return self.best.sample.named(self.best.terms)


def propose_lags(data: Recording, ctx: Context | None = None, *, effort: float = 0.1, rows: int = 2000) -> Lags:
    """{output: {signal: [lags]}} from a short search, as a starting point for a fit. An output may get no lag at all."""
    findings = search(data, ctx or Context(), effort=effort, rows=rows)
    return {output: finding.lags for output, finding in findings.items()}


def search(
    data: Recording, ctx: Context, *, max_lag: int | None = None, effort: float = 1.0, rows: int = MAX_ROWS
) -> dict[str, Finding]:
    """Find each output's lags in `data`, whose inputs and outputs are selected."""
    data = standardise(data)
    reach = max_lag or affordable_depth(data, int(np.clip(600 // max(len(data.inputs), 1), 20, 200)))

    def find(output: str) -> Finding:
        return _Search(data, output, reach, rows, effort * WORK, ctx.rng()).run()

    return dict(zip(data.outputs, ctx.map(find, data.outputs, "Searching for lags"), strict=True))


class _Search:
    def __init__(self, data: Recording, output: str, reach: int, rows: int, work: float, rng: np.random.Generator):
        wide = Sample.draw(data, output, reach, rows)
        start = [Term(wide.output, lag) for lag in (1, 2) if lag <= reach]
        most = min(8 + 2 * len(data.names), 24, len(wide.rows) // 8)
        found = Screen(wide).select(wide.y[wide.rows], start, most, 1e-3 * wide.movement)
        self.shortlist = tuple(sorted(start + found))
        # With the dead times roughly known, fewer rows need be spent on history.
        depth = max(max(lag for _, lag in self.shortlist) + 4, affordable_depth(data, 40, share=0.04))
        self.sample = Sample.draw(data, output, min(depth, reach + 1) if len(wide.rows) > 30 else reach, rows)
        self.screen = Screen(self.sample)
        self.reach, self.work, self.rng = reach, work, rng
        self.count = len(self.sample.rows)
        self.floor = FLOOR * self.sample.movement + resolution(self.sample.y) ** 2 / 12
        self.price = LAG_PRICE + LAG_EVIDENCE / self.count
        self.best = Predictor.linear(self.sample, self.shortlist).fitted(30)
        self.rivals: dict[Terms, float] = {}

    def run(self) -> Finding:
        self.grow(6)
        while self.work > 0 and (self.prune() or self.grow(MAX_UNITS) or self.change() or self.restart()):
            pass
        return Finding(self.best, self.shortlist, self.rivals, self.reach, self.work > 0)

    def misfit(self, error: float) -> float:
        exact = 1e-10 * self.sample.movement
        return float((1 - BELOW_FLOOR) * np.log(error + self.floor) + BELOW_FLOOR * np.log(error + exact))

    def complexity(self, model: Predictor) -> float:
        """A lag costs more after a gap, and a little more as the first of another signal."""
        lags, last = 0.0, Term(-1, 0)
        for term in model.terms:
            if term.column == last.column or term.column == self.sample.output:
                lags += 1 + 0.4 * np.log(term.lag - last.lag * (term.column == last.column))
            else:
                lags += (1.2 if self.sample.is_input(term.column) else 2) + 0.1 * np.log1p(term.lag)
            last = term
        size = len(model.weights)
        return float(self.price * lags + WEIGHT_EVIDENCE * size / max(self.count - 2 * size, 1))

    def cost(self, model: Predictor) -> float:
        return self.misfit(model.error) + self.complexity(model)

    def attempt(self, start: Predictor, steps: int = 25, patient: bool = False) -> bool:
        """Fit `start`, and take it if it costs less than the best so far."""
        cost, size = self.cost(self.best), len(start.weights)
        errors = self.sample.movement * np.logspace(-12, 8, 200)
        target = np.exp(np.interp(cost - self.complexity(start), [self.misfit(e) for e in errors], np.log(errors)))
        model = start.fitted(steps, target=np.inf if patient else target, tolerance=self.price / 10)
        self.work -= self.count * size * (size + 100) * (3 if patient else 1)
        excess = (self.cost(model) - cost) / self.price
        if excess < (-0.2 if model.terms == self.best.terms else -0.01):
            if model.terms != self.best.terms:
                self.rivals = {self.best.terms: -excess}
            else:
                self.rivals = {}
            self.best = model
            return True
        if model.terms != self.best.terms:
            self.rivals[model.terms] = min(max(excess, 0.0), self.rivals.get(model.terms, np.inf))
        return False

    def first(self, candidates: Iterator[Terms]) -> bool:
        """Take the first of these sets of lags that is an improvement."""
        return any(
            self.work > 0 and terms not in self.rivals and self.attempt(self.best.moved(terms)) for terms in candidates
        )

    def grow(self, most: int) -> bool:
        units = self.best.units
        while self.best.terms and self.best.units < most and self.best.error > 0.003 * self.floor:
            if not self.attempt(self.best.grown(3, self.rng), 40, patient=True):
                break
        return self.best.units > units

    def prune(self) -> bool:
        """Drop a lag, trying first those whose weights are least certain to differ from zero."""
        model = self.best
        curvature = np.nan_to_num(model.curvature()).clip(-1e12, 1e12)
        spread = np.linalg.pinv(curvature + 1e-7 * self.count * np.eye(len(curvature)), hermitian=True)
        places = np.arange(NOISE + model.units, len(model.weights)).reshape(model.layer.shape).T[:-1]
        needs = [
            model.weights[p] @ np.linalg.pinv(spread[np.ix_(p, p)], hermitian=True) @ model.weights[p] for p in places
        ]
        return self.first(_edit(model.terms, model.terms[i], None) for i in np.argsort(needs))

    def change(self) -> bool:
        return self.first(self.changes())

    def changes(self) -> Iterator[Terms]:
        """Swap a lag for one like it; add a neighbour of a lag; add a lag that matches the errors."""
        terms, output = self.best.terms, self.sample.output
        allowed = {term for term in self.screen.terms if term.lag <= self.reach} - set(terms)
        for term in terms:
            alike = [other for other in self.screen.lookalikes(term) if other in allowed]
            shifted = [Term(term.column, term.lag + step) for step in (-1, 1)]
            nearest = [other for other in shifted if other in alike or term.column == output]
            elsewhere = [other for other in alike if other.column not in (term.column, output)][:1]
            yield from (_edit(terms, term, other) for other in nearest + alike[:1] + elsewhere if other in allowed)
        beside = [Term(output, 1), *(Term(column, lag + step) for column, lag in terms for step in (-1, 1))]
        yield from (_edit(terms, None, term) for term in beside if term in allowed)
        suggested = [t for t in self.screen.select(self.best.run()[0], terms, 3, 0.1 * self.floor) if t in allowed]
        yield from (_edit(terms, None, term) for term in suggested)
        if len(suggested) > 1:
            yield tuple(sorted((*terms, *suggested[:2])))

    def restart(self) -> bool:
        """Fit afresh, in case the weights are to blame: the best lags, then the closest rivals with fewer."""
        fewer = [terms for terms, excess in self.rivals.items() if len(terms) < len(self.best.terms) and excess < 15]
        for terms in [self.best.terms, *sorted(fewer, key=self.rivals.__getitem__)[:3]]:
            model = Predictor.linear(self.sample, terms)
            if self.attempt(model):
                return True
            while terms and model.units < self.best.units:
                model = model.fitted(15).grown(3, self.rng)
                if self.attempt(model := model.fitted(15), 40, patient=model.units == self.best.units):
                    return True
        return False


def _edit(terms: Terms, drop: Term | None, add: Term | None) -> Terms:
    return tuple(sorted(term for term in (*terms, add) if term is not None and term != drop))
