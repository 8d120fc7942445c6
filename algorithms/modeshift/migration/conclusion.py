"""Turning a comparison into advice. The verdict's first sentence is the answer, and the rest its grounds."""

import numpy as np

from modeshift.core.result import NextStep, Notice, Result, Score
from modeshift.data.recording import quoted
from modeshift.evaluation.verdict import worst

MIGRATED, UNCHANGED, LINEAR, NETWORK = "Migrated", "Unchanged", "Fresh linear fit", "Fresh network"
PLUGINS = {LINEAR: "arx", NETWORK: "narx-bp"}
CLEARLY = 1.05
"""One error is clearly below another if it is smaller by this factor."""
DIVERGED, ENDLESS = 1e100, 1e10
"""The error of a run that diverged or is missing, and the advantage that only such an error explains."""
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


def conclude(result: Result, still: list[str]) -> None:
    """Reword the verdict on the migrated model, given the scores beside it and the inputs that were `still` in all."""
    gain, fresh = advantage(result.scores, MIGRATED, UNCHANGED), _better_fit(result.scores)
    rivals = [f"a {fresh.lower()} does better"] if fresh and not still else []
    if helped := gain > CLEARLY:
        result.verdict = _helps(result, gain, rivals)
    else:
        level = gain * CLEARLY > 1
        reason = rivals[0] if rivals else f"the unchanged model does {'as well' if level else 'better'} in this mode"
        grounds = result.verdict if result.grade == "poor" else _facts(result)
        result.verdict = f"Migrating does not help: {reason}. {grounds[0].upper()}{grounds[1:]}"
        result.grade = worst(result.grade, "good" if level else "fair")
    if fresh and still:
        result.verdict += (
            f" A {fresh.lower()} does better on these rows, but cannot know the effect of {quoted(still)}."
        )
    elif fresh:
        result.next_steps.append(NextStep(label="Fit this mode afresh", plugin=PLUGINS[fresh]))
    result.values |= {"helped": helped, "improvement": gain if gain < ENDLESS else None, "more_rows": 0}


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


def ask_for_other_data(result: Result) -> None:
    result.grade = "unknown"
    result.verdict = "Not proven: the test data repeats rows that the model was migrated from. Judge it on other data."
    result.values |= {"helped": None, "more_rows": 0}


def _better_fit(scores: list[Score]) -> str | None:
    """The best fresh fit, if it is well ahead of both the migrated and the unchanged model."""
    best = max(PLUGINS, key=lambda name: advantage(scores, name, MIGRATED))
    return best if min(advantage(scores, best, rival) for rival in (MIGRATED, UNCHANGED)) > CLEARLY**2 else None


def _helps(result: Result, gain: float, rivals: list[str]) -> str:
    by_output = {s.output: [each for each in result.scores if each.output == s.output] for s in result.scores}
    worse = [name for name, scores in by_output.items() if advantage(scores, UNCHANGED, MIGRATED) > CLEARLY**2]
    caveats = [CAVEATS.get(result.grade), f"it is worse for {quoted(worse)}" if worse else None, *rivals]
    answer = f"Migrating helps, but {'; '.join(filter(None, caveats))}" if any(caveats) else "Migrating helps"
    if gain >= ENDLESS:
        return f"{answer}. Only the unchanged model diverges: {_facts(result)}"
    times = f"{gain:,.0f}" if gain >= 10 else f"{gain:.1f}" if gain >= 2 else f"{gain:.2f}"
    return f"{answer}. Its error is {times} times smaller than unchanged: {_facts(result)}"


def _facts(result: Result) -> str:
    """The judge's verdict without its opening."""
    return result.verdict.partition(": ")[2]
