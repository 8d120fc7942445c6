"""Turning a comparison into advice. The verdict's first sentence is the answer, and the rest its grounds."""

import numpy as np

from modeshift.core.result import NextStep, Notice, Result, Score
from modeshift.evaluation.verdict import worst

MIGRATED, UNCHANGED, LINEAR, NETWORK = "Migrated", "Unchanged", "Fresh linear fit", "Fresh network"
PLUGINS = {LINEAR: "arx", NETWORK: "narx-bp"}
CLEARLY = 1.05
"""One error is clearly below another if it is smaller by this factor."""
DIVERGED = 1e100
"""The error of a run that diverged, or of a model that is missing."""
CAVEATS = {
    "poor": "not enough to use the model",
    "unknown": "the model is not proven",
    "fair": "use the model with care",
}


def advantage(scores: list[Score], name: str, over: str) -> float:
    """How many times smaller one model's free-run RMSE is than another's, as a geometric mean over the outputs."""

    def size(model: str) -> float:
        errors = [np.inf if s.rmse is None else s.rmse for s in scores if (s.model, s.horizon) == (model, "free")]
        return float(np.exp(np.log(np.clip(errors, 1 / DIVERGED, DIVERGED)).mean())) if errors else DIVERGED

    return size(over) / size(name)


def conclude(result: Result) -> None:
    """Reword the verdict on the migrated model, given the scores of those beside it."""
    gain, fresh = advantage(result.scores, MIGRATED, UNCHANGED), _better_fit(result.scores)
    helped, finite = gain > CLEARLY, gain < DIVERGED**0.5
    facts = result.verdict.partition(": ")[2]
    remarks = [f"a {fresh.lower()} does better"] if fresh else []
    if helped:
        if result.grade == "poor" or (result.grade in CAVEATS and not fresh):
            remarks.insert(0, CAVEATS[result.grade])
        answer = ", but ".join(filter(None, ["Migrating helps", "; ".join(remarks)]))
        times = f"{gain:,.0f}" if gain >= 10 else f"{gain:.1f}" if gain >= 2 else f"{gain:.2f}"
        size = f"Its error is {times} times smaller than unchanged" if finite else "Only the unchanged model diverges"
        grounds = f"{size}: {facts}"
    else:
        level = gain * CLEARLY > 1
        remarks = remarks or [f"the unchanged model does {'as well' if level else 'better'} in this mode"]
        answer = f"Migrating does not help: {remarks[0]}"
        grounds = result.verdict if result.grade == "poor" else facts[0].upper() + facts[1:]
        result.grade = worst(result.grade, "good" if level else "fair")
    result.verdict = f"{answer}. {grounds}"
    result.values |= {"helped": helped, "improvement": gain if finite else None, "more_rows": 0}
    if fresh:
        result.next_steps.append(NextStep(label="Fit this mode afresh", plugin=PLUGINS[fresh]))


def ask_for_rows(result: Result, judged: int, needed: int, lacking: float) -> None:
    """`judged` unseen rows are fewer than `needed`, and `lacking` more rows of data would make that up."""
    more = max(10, 10 * int(np.ceil(lacking / 10)))
    message = (
        f"There are {judged} rows to judge on that the migrated model has not seen, and this plant needs {needed}."
    )
    result.grade = "unknown"
    result.verdict = f"Not proven: record about {more:,} more rows, with the inputs moving. {message}"
    result.warnings.append(Notice(code="too-few-rows", message=message))
    result.values |= {"helped": None, "more_rows": more}


def _better_fit(scores: list[Score]) -> str | None:
    """The best fresh fit, if it is well ahead of both the migrated and the unchanged model."""
    best = max(PLUGINS, key=lambda name: advantage(scores, name, MIGRATED))
    return best if min(advantage(scores, best, rival) for rival in (MIGRATED, UNCHANGED)) > CLEARLY**2 else None
