"""Judging candidates by their held-out free runs, with due regard to luck."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from modeshift.core.prediction import steady_state
from modeshift.core.profile import stat
from modeshift.linear.regression import correlation_time
from modeshift.narx.candidates import Candidate, Tier
from modeshift.narx.folds import size
from modeshift.narx.training import Fit

EXACT = 1e-7
"""Smaller errors, in deviations, count as equal."""
HOPELESS = 4.0
TEAM = 8
SURE = 0.1
"""With less luck than this in the folds, a ranking can be trusted."""


@dataclass(eq=False)
class Entry:
    candidate: Candidate
    fits: list[Fit] = field(default_factory=list)
    """One for each fold that it reached."""
    chosen: bool = False
    error: float = np.nan
    """What it is ranked by: its fits' mean score, times its handicap."""
    luck: float = np.nan
    """The relative standard error of one fold's RMSE, which is large if its errors are few or change slowly."""

    def add(self, fit: Fit) -> None:
        self.fits.append(fit)
        shares = [correlation_time(column) / len(column) for each in self.fits for column in each.errors.T]
        self.luck = float(np.sqrt(np.mean(shares) / 2))
        score = float(np.mean([each.score for each in self.fits]))
        self.error = max(score * self.candidate.handicap(self.luck), EXACT)

    @property
    def settles(self) -> bool:
        """Whether most of its fits, at the inputs' means, come to rest near the training outputs."""
        inputs, outputs = self.fits[0].model.profile.inputs, self.fits[0].model.profile.outputs
        rests = [steady_state(fit.model, stat(inputs, "mean")) for fit in self.fits]
        span = stat(outputs, "high") - stat(outputs, "low")
        return 2 * sum(bool(rest and (abs(rest[1] - stat(outputs, "mean")) < span).all()) for rest in rests) > len(
            rests
        )

    def tolerates(self, error: float, best: float) -> bool:
        """Whether `error` is within noise of `best`."""
        return error <= best * (1 + min(0.04 + self.luck / 4, 0.09) + 3 / len(self.fits[0].errors))


def ranked(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (-len(entry.fits), entry.error, entry.candidate.size))


def queue(entries: list[Entry]) -> tuple[list[Entry], int]:
    """The order in which to give entries more work, and how many of the first must have it: their tiers' leaders.

    A fold or two can mislead, so tiers take turns, and lags that are already queued wait. Networks get the most turns,
    and each class of them its own, as one poor first fit says little of its class.
    """
    ranking = ranked(entries)
    luck = ranking[0].luck
    crowd: Counter[str] = Counter()
    handicapped = {}
    for entry in ranking:
        family = f"{entry.candidate.tier}{entry.candidate.lags}"
        handicapped[entry] = (-len(entry.fits), entry.error * (1 + luck / 2) ** crowd[family])
        crowd[family] += 1
    places: Counter[tuple[Tier, type | None]] = Counter()
    turns = {}
    for entry in sorted(ranking, key=handicapped.__getitem__):
        tier, behind = entry.candidate.tier, entry.error / ranking[0].error
        line = tier, type(entry.candidate) if tier == Tier.NETWORK else None
        wait = 1 if tier == Tier.NETWORK else 4 if behind > 1.1 else 2
        turns[entry] = places[line] * wait + (behind > 2.5) + 100 * (behind > HOPELESS)
        places[line] += 1
    return sorted(turns, key=turns.__getitem__), sum(turn == 0 for turn in turns.values())


def finalists(entries: list[Entry], *, bold: bool = False) -> list[Entry]:
    """The team of the simplest tier that is as good as any. If `bold`, rough folds give no credit for simplicity."""
    ranking = ranked(entries)
    best, done = ranking[0], [entry for entry in ranking if len(entry.fits) == len(ranking[0].fits)]
    teams = [_team([e for e in done if e.candidate.tier == tier]) for tier in sorted({e.candidate.tier for e in done})]
    teams = [team for team in teams if best.tolerates(team[0].error, 1.07 * best.error)]
    if len(teams) > 1:  # Integrating a slow input can mimic a curve on the rows at hand, and on no others.
        teams = [team for team in teams if team[0].settles] or teams
    errors = [_team_error(team) for team in teams]
    if bold and best.luck >= SURE:
        return teams[np.argmin(errors)]
    return next(team for team, error in zip(teams, errors, strict=True) if best.tolerates(error, min(errors)))


def _team(ranking: list[Entry]) -> list[Entry]:
    """A tier's best entry and those near it, but no more than two with the same lags."""
    leader, team = ranking[0], list[Entry]()
    near = 1.15 + 1.2 * leader.luck if leader.candidate.tier == Tier.NETWORK else 1.05 + leader.luck / 2
    for entry in ranking:
        if entry.error <= near * leader.error and sum(e.candidate.lags == entry.candidate.lags for e in team) < 2:
            team.append(entry)
    return team[:TEAM]


def _team_error(team: list[Entry]) -> float:
    """Its leader's error or, if it is varied and that is lower, the error of its median run."""
    leader = team[0]
    if all(entry.candidate.lags == leader.candidate.lags for entry in team):
        return leader.error
    by_fold = zip(*([fit.errors for fit in entry.fits] for entry in team), strict=True)
    together = np.mean([size(np.median(runs, axis=0)) for runs in by_fold])
    # What flatters its members, such as stopping at the best moment, flatters their median too.
    raised = np.mean([entry.error / max(np.mean([fit.error for fit in entry.fits]).item(), EXACT) for entry in team])
    return min(leader.error, max(float(together * raised), EXACT))
