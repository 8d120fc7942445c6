"""What the estimators that search have in common: a tournament for each output, and its leaderboard."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from pydantic import Field, PrivateAttr

from modeshift.core.composite import PerOutput
from modeshift.core.context import Context
from modeshift.core.estimator import Estimator
from modeshift.core.lags import Lags, SignalLags, lags_by_output
from modeshift.core.model import Model
from modeshift.core.profile import Profile
from modeshift.core.result import Result, Table
from modeshift.data.recording import Recording
from modeshift.narx.candidates import Candidate
from modeshift.narx.proposals import Proposals, union
from modeshift.narx.search import Tournament
from modeshift.narx.standings import SURE, ranked

LEADERBOARD = 12
USUAL_ROWS = 5000
FEW_ROWS = 150
"""With fewer, lags found on the earlier rows are too uncertain to keep."""


class Searching(Estimator):
    effort: ClassVar[float]
    """The work, in about a core's seconds, for one output and a few thousand rows."""

    lags: Lags | SignalLags | None = Field(
        None, description='Exact lags, such as {"level": [1, 2], "valve": [4]}, or one such table for each output.'
    )
    budget: float = Field(
        1.0, ge=0.01, le=100, description="How much work the search may do, as a multiple of the usual few seconds."
    )

    _tournaments: list[Tournament] = PrivateAttr([])
    _built: Model | None = PrivateAttr(None)

    @abstractmethod
    def candidates(self, proposals: Proposals, ctx: Context) -> list[Candidate]:
        """The most promising first."""

    @abstractmethod
    def finish(self, tournament: Tournament, budget: float, ctx: Context) -> Model:
        """The model to keep from a tournament that has been played."""

    def build(self, data: Recording, ctx: Context) -> Model:
        fresh = list(self.tournaments(data, ctx.part(0, 0)))
        return self._search(data, fresh, ctx, [True] * len(fresh))

    def rebuild(self, model: Model, data: Recording, ctx: Context) -> Model:
        if model is not self._built or len(data) < FEW_ROWS:
            return self.build(data, ctx)
        again = [
            Tournament(data.select(data.inputs, earlier.data.outputs), self.shortlist(earlier))
            for earlier in self._tournaments
        ]
        # A ranking that can be trusted is worth refining. Otherwise the work goes on more fits, or more rows.
        explore = [ranked(each.entries)[0].luck < SURE and each.rows <= 2 * each.most for each in self._tournaments]
        return self._search(data, again, ctx, explore)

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

    def assemble(self, data: Recording, models: list[Model]) -> Model:
        """Join the tournaments' models."""
        return models[0] if len(models) == 1 else PerOutput(profile=Profile.of(data), members=models)

    def annotate(self, result: Result) -> None:
        rows = [row for tournament in self._tournaments for row in _standings(tournament)]
        keys = ["outputs", "model", "lags", "folds", "error", "kept"]
        result.values |= {"leaderboard": [dict(zip(keys, row, strict=True)) for row in rows]}
        columns = ["Output", "Model", "Lags", "Folds", "Error, % of deviation", "Kept"]
        shown = [[", ".join(o), name, _spans(lags), n, 100 * e, "yes" * kept] for o, name, lags, n, e, kept in rows]
        caption = (
            "Free-run RMSE on blocks of rows held out in turn, raised for models that overfit or may run away. Only "
            "models that reached the same number of folds compare. These errors are for ranking: the verdict's is the "
            "one to trust. A simpler kind is kept unless another is clearly better. Its fits then vote, and "
            "those that agree best with the rest are kept, which may leave out the first in this list."
        )
        result.tables.append(Table(title="Leaderboard", columns=columns, rows=shown, caption=caption))

    def _search(self, data: Recording, tournaments: list[Tournament], ctx: Context, explore: list[bool]) -> Model:
        models, count = [], len(tournaments)
        for i, tournament in enumerate(tournaments):
            part = ctx.part(i / count, (i + 1) / count)
            budget = self.effort * self.budget * _scale(tournament, count)
            share = 0.75 if explore[i] else 0.4
            tournament.play(share * budget, part.part(0, share), explore=explore[i])
            models.append(self.finish(tournament, max(budget - tournament.spent, budget / 10), part.part(share, 1)))
        self._tournaments = tournaments
        self._built = self.assemble(data, models)
        return self._built


def _scale(tournament: Tournament, count: int) -> float:
    """The work for one of `count` tournaments. It grows slowly with the data, and in step with long folds."""
    amount = min(max(tournament.rows * count**0.5 / USUAL_ROWS, 1), 16)
    return (amount / count) ** 0.5 * max(min(tournament.most, tournament.rows) / USUAL_ROWS, 1)


def _standings(tournament: Tournament) -> list[tuple]:
    """The leaders, those that were kept, and the best of each tier."""
    ranking = ranked(tournament.entries)
    unranked = [entry for entry in tournament.reserves if entry.chosen and not entry.fits]
    firsts = {entry.candidate.tier: entry for entry in reversed(ranking)}.values()
    return [
        (list(tournament.data.outputs), e.candidate.name, e.candidate.lags, len(e.fits), e.error, e.chosen)
        for place, e in enumerate(ranking + unranked)
        if place < LEADERBOARD or e.chosen or e in firsts
    ]


def _spans(lags: SignalLags) -> str:
    """Such as "valve 3–5; level 1, 4"."""

    def span(steps: list[int]) -> str:
        whole = len(steps) > 1 and steps[-1] - steps[0] == len(steps) - 1
        return f"{steps[0]}–{steps[-1]}" if whole else ", ".join(map(str, steps))

    return "; ".join(f"{name} {span(steps)}" for name, steps in lags.items())
