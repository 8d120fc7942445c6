"""Judging candidates by their held-out free runs, with due regard to luck."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from modeshift.narx.candidates import Candidate, Tier
from modeshift.narx.folds import size
from modeshift.narx.training import Fit, correlation_time

EXACT = 1e-7
"""Smaller errors, in deviations, count as equal."""
HOPELESS = 4.0
TEAM = 8


@dataclass(eq=False)
class Entry:
    candidate: Candidate
    fits: list[Fit] = field(default_factory=list)
    """One for each fold that it reached."""
    chosen: bool = False

    @property
    def error(self) -> float:
        return max(float(np.mean([fit.score for fit in self.fits])), EXACT) if self.fits else np.nan

    @property
    def luck(self) -> float:
        """The relative standard error of one fold's RMSE, which is large if its errors are few or change slowly."""
        shares = [correlation_time(column) / len(column) for fit in self.fits for column in fit.errors.T]
        return float(np.sqrt(np.mean(shares) / 2))

    def tolerates(self, error: float, best: float) -> bool:
        """Whether `error` is within noise of `best`."""
        return error <= best * (1 + min(0.04 + self.luck / 4, 0.09) + 3 / len(self.fits[0].errors))


def ranked(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (-len(entry.fits), entry.error, entry.candidate.size))


def queue(entries: list[Entry]) -> tuple[list[Entry], int]:
    """The order in which to give entries more work, and how many of the first must have it: their tiers' leaders.

    A fold or two can mislead, so tiers take turns, networks most often, and lags that are already queued wait.
    """
    ranking = ranked(entries)
    luck = ranking[0].luck
    crowd: Counter[str] = Counter()
    handicapped = {}
    for entry in ranking:
        family = f"{entry.candidate.tier}{entry.candidate.lags}"
        handicapped[entry] = (-len(entry.fits), entry.error * (1 + luck / 2) ** crowd[family])
        crowd[family] += 1
    places: Counter[Tier] = Counter()
    turns = {}
    for entry in sorted(ranking, key=handicapped.__getitem__):
        tier, behind = entry.candidate.tier, entry.error / ranking[0].error
        wait = 1 if tier == Tier.NETWORK else 4 if behind > 1.1 else 2
        turns[entry] = places[tier] * wait + (behind > 2.5) + 100 * (behind > HOPELESS)
        places[tier] += 1
    return sorted(turns, key=turns.__getitem__), sum(turn == 0 for turn in turns.values())


def finalists(entries: list[Entry]) -> list[Entry]:
    """The team of the simplest tier that is as good as any. A team is a tier's best entry and those near it."""
    ranking = ranked(entries)
    done, teams = [entry for entry in ranking if len(entry.fits) == len(ranking[0].fits)], []
    for tier in sorted({entry.candidate.tier for entry in done}):
        own = [entry for entry in done if entry.candidate.tier == tier]
        near = 1.15 + 1.2 * own[0].luck if tier >= Tier.NETWORK else 1.05 + own[0].luck / 2
        if own[0].error <= (1.1 + own[0].luck / 4 + 3 / len(own[0].fits[0].errors)) * done[0].error:
            teams.append([entry for entry in own[:TEAM] if entry.error <= near * own[0].error])
    # If only roughly right, a polynomial runs away on new inputs and an integrator drifts, so they need firmer evidence.
    doubt = dict.fromkeys([Tier.POLYNOMIAL, Tier.INTEGRATING_NETWORK], 1 + 6 * done[0].luck ** 2)
    errors = [
        max(
            min(_together(team), *(_together([entry]) for entry in team)) * doubt.get(team[0].candidate.tier, 1),
            2 * EXACT,
        )
        for team in teams
    ]
    return next(team for team, error in zip(teams, errors, strict=True) if done[0].tolerates(error, min(errors)))


def _together(team: list[Entry]) -> float:
    """The error of the team's median run."""
    by_fold = zip(*(entry.fits for entry in team), strict=True)
    scores = [size(np.median([fit.errors for fit in fits], axis=0)) for fits in by_fold]
    return float(np.mean(scores))
