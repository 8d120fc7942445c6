"""What a search tried and what it kept, as the user sees it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from modeshift.core.lags import SignalLags
from modeshift.core.result import Result, Table
from modeshift.narx.search import Tournament
from modeshift.narx.standings import ranked

LEADERS = 12
CAPTION = (
    "First the models that were kept, then the best of the rest. The error is the free-run RMSE on blocks of rows held "
    "out in turn, as a percentage of the output's deviation, raised for models that overfit or may run away. It is for "
    "ranking, among models that reached as many folds: the verdict's error is the one to trust. A model with a lower "
    "error is left out if a simpler kind is about as good, or if others agree better with all the good fits."
)


def add_leaderboard(result: Result, tournaments: Sequence[Tournament]) -> None:
    rows = sorted((row for tournament in tournaments for row in _rows(tournament)), key=lambda row: not row["kept"])
    result.values |= {"leaderboard": rows}
    columns = ["Output", "Model", "Lags", "Folds", "Error, % of deviation", "Kept"]
    shown = [
        [", ".join(r["outputs"]), r["model"], _spans(r["lags"]), r["folds"], 100 * r["error"], "yes" * r["kept"]]
        for r in rows
    ]
    result.tables.append(Table(title="Leaderboard", columns=columns, rows=shown, caption=CAPTION))


def _rows(tournament: Tournament) -> list[dict[str, Any]]:
    """The leaders, those that were kept, and the best of each tier."""
    ranking = ranked(tournament.entries)
    unranked = [entry for entry in tournament.reserves if entry.chosen and not entry.fits]
    firsts = {entry.candidate.tier: entry for entry in reversed(ranking)}.values()
    return [
        {
            "outputs": list(tournament.data.outputs),
            "model": entry.candidate.name,
            "lags": entry.candidate.lags,
            "folds": len(entry.fits),
            "error": entry.error,
            "kept": entry.chosen,
        }
        for place, entry in enumerate(ranking + unranked)
        if place < LEADERS or entry.chosen or entry in firsts
    ]


def _spans(lags: SignalLags) -> str:
    """Such as "valve 3–5; level 1, 4"."""

    def span(steps: list[int]) -> str:
        whole = len(steps) > 1 and steps[-1] - steps[0] == len(steps) - 1
        return f"{steps[0]}–{steps[-1]}" if whole else ", ".join(map(str, steps))

    return "; ".join(f"{name} {span(steps)}" for name, steps in lags.items())
