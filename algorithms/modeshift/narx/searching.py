"""What the estimators that search have in common: a tournament for each output, within a budget."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from pydantic import Field, PrivateAttr

from modeshift.core.composite import PerOutput
from modeshift.core.context import Context
from modeshift.core.estimator import Estimator
from modeshift.core.lags import Lags, SignalLags, lags_by_output
from modeshift.core.model import Model
from modeshift.core.profile import Profile
from modeshift.core.result import Result
from modeshift.data.recording import Recording
from modeshift.narx.candidates import Candidate
from modeshift.narx.leaderboard import add_leaderboard
from modeshift.narx.proposals import Proposals, union
from modeshift.narx.search import Tournament
from modeshift.narx.standings import SURE, ranked

USUAL_ROWS = 5000
FEW_ROWS = 150
"""With fewer, lags found on the earlier rows are too uncertain to keep."""


class Search(NamedTuple):
    tournaments: list[Tournament]
    model: Model


class Searching(Estimator):
    effort: ClassVar[float]
    """The work, in about a core's seconds, for one output and a few thousand rows."""

    lags: Lags | SignalLags | None = Field(
        None, description='Exact lags, such as {"level": [1, 2], "valve": [4]}, or one such table for each output.'
    )
    budget: float = Field(
        1.0, ge=0.01, le=100, description="How much work the search may do, as a multiple of the usual few seconds."
    )

    _searches: list[Search] = PrivateAttr([])
    """That of the last `build`, and that of its `rebuild`."""

    @abstractmethod
    def candidates(self, proposals: Proposals, ctx: Context) -> list[Candidate]:
        """The most promising first."""

    @abstractmethod
    def finish(self, tournament: Tournament, budget: float, ctx: Context) -> Model:
        """The model to keep from a tournament that has been played."""

    def build(self, data: Recording, ctx: Context) -> Model:
        self._searches = [self._afresh(data, ctx)]
        return self._searches[0].model

    def rebuild(self, model: Model, data: Recording, ctx: Context) -> Model:
        if not self._searches or model is not (first := self._searches[0]).model:
            return self.build(data, ctx)
        self._searches = [first, self._afresh(data, ctx) if len(data) < FEW_ROWS else self._again(first, data, ctx)]
        return self._searches[1].model

    def shortlist(self, earlier: Tournament) -> list[Candidate]:
        """What to try on all the rows, after this tournament on the earlier ones."""
        return [entry.candidate for entry in earlier.reserves]

    def tournaments(self, data: Recording, ctx: Context) -> Iterator[Tournament]:
        """One for each output or, if the given lags make outputs feed each other, one for them all."""
        given = lags_by_output(self.lags, data) if self.lags else {}
        each = [Proposals(data.select(data.inputs, [name]), union([given.get(name, {})])) for name in data.outputs]
        if any(name not in one.data.names for one in each for name in one.given or ()):
            each = [Proposals(data, union(one.given or one.found for one in each))]
        for proposals in each:
            ctx.progress(0, "Finding lags")
            yield Tournament(proposals.data, self.candidates(proposals, ctx))

    def assemble(self, data: Recording, tournaments: list[Tournament], models: list[Model]) -> Model:
        """Join the tournaments' models."""
        return models[0] if len(models) == 1 else PerOutput(profile=Profile.of(data), members=models)

    def annotate(self, result: Result) -> None:
        search = next((each for each in self._searches if each.model is result.model), self._searches[-1])
        add_leaderboard(result, search.tournaments)

    def _afresh(self, data: Recording, ctx: Context) -> Search:
        fresh = list(self.tournaments(data, ctx.part(0, 0)))
        return self._search(data, fresh, ctx, [True] * len(fresh))

    def _again(self, first: Search, data: Recording, ctx: Context) -> Search:
        again = [
            Tournament(data.select(data.inputs, earlier.data.outputs), self.shortlist(earlier))
            for earlier in first.tournaments
        ]
        # A ranking that can be trusted is worth refining. Otherwise the work goes on more fits, or more rows.
        explore = [ranked(each.entries)[0].luck < SURE and each.rows <= 2 * each.most for each in first.tournaments]
        return self._search(data, again, ctx, explore)

    def _search(self, data: Recording, tournaments: list[Tournament], ctx: Context, explore: list[bool]) -> Search:
        models, count = [], len(tournaments)
        for i, tournament in enumerate(tournaments):
            part = ctx.part(i / count, (i + 1) / count)
            budget = self.effort * self.budget * _scale(tournament, count)
            share = 0.75 if explore[i] else 0.4
            tournament.play(share * budget, part.part(0, share), explore=explore[i])
            models.append(self.finish(tournament, max(budget - tournament.spent, budget / 10), part.part(share, 1)))
        return Search(tournaments, self.assemble(data, tournaments, models))


def _scale(tournament: Tournament, count: int) -> float:
    """The work for one of `count` tournaments. It grows slowly with the data, and in step with long folds."""
    amount = min(max(tournament.rows * count**0.5 / USUAL_ROWS, 1), 16)
    return (amount / count) ** 0.5 * max(min(tournament.most, tournament.rows) / USUAL_ROWS, 1)
