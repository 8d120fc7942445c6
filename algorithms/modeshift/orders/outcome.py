"""What every method finds, and how it is told to a user."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal

from modeshift.core.lags import Lags
from modeshift.core.result import Figure, Grade, NextStep, Notice, Result, Table
from modeshift.data.notes import counted
from modeshift.data.recording import Recording, quoted
from modeshift.evaluation.checks import check_data
from modeshift.evaluation.responses import duration
from modeshift.orders.figures import lag_map

Certainty = Literal["undecided", "unsure", "varies", "likely", "sure"]
"""Undecided: the data cannot tell. Unsure: other lags do about as well. Varies: the modes disagree."""

TRUSTED = {"likely", "sure"}
GRADES: tuple[Grade, ...] = ("poor", "fair", "good")
FITS = {"narx-bp": "Fit a NARX network", "arx": "Fit a linear model", "auto": "Find the best model"}
CAVEATS = {
    "feedback": "Do not trust these lags: they may be the controller's.",
    "poor-excitation": "The inputs move too little, or too much alike, to pin these lags down.",
}
MOST_IN_VERDICT = 2


@dataclass(frozen=True)
class Choice:
    """The lags of one signal, for one output."""

    lags: list[int]
    certainty: Certainty
    delay_certainty: Certainty
    """Of the first lag alone, or of there being none."""
    runner_up: list[int] | None = None

    @property
    def dead_time(self) -> int | None:
        """In samples. An input acts over the interval after it, so lag 1 is no dead time."""
        return max(self.lags[0] - 1, 0) if self.lags else None


@dataclass
class Outcome:
    data: Recording
    choices: dict[str, dict[str, Choice]] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    ceiling: Grade = "good"
    caveat: str = ""
    """The gravest doubt, for the verdict."""

    @property
    def lags(self) -> Lags:
        return self._each(lambda choice: choice.lags)

    def warn(self, code: str, message: str, ceiling: Grade = "good", caveat: str = "") -> None:
        if (notice := Notice(code=code, message=message)) not in self.warnings:
            self.warnings.append(notice)
        if GRADES.index(ceiling) < GRADES.index(self.ceiling):
            self.ceiling, self.caveat = ceiling, caveat or self.caveat

    def record(self, key: str, output: str, value: Any) -> None:
        self.values.setdefault(key, {})[output] = value

    def result(self) -> Result:
        self._heed_data()
        for output, choices in self.choices.items():
            others = [choice for name, choice in choices.items() if name != output]
            tested = any(choices[name].certainty != "undecided" for name in self.data.inputs)
            if tested and not any(choice.lags for choice in others):
                message = (
                    f"The inputs explain nothing of '{output}' in this data, unless at longer lags than were tried."
                )
                self.warn("no-input", message, "poor", message)
        levels = {choice.certainty for choices in self.choices.values() for choice in choices.values()}
        grade = "fair" if self.ceiling == "good" and levels - TRUSTED else self.ceiling
        values = {
            "lags": self.lags,
            "dead_times": self._each(lambda choice: choice.dead_time, self.data.inputs),
            "dead_times_s": self._each(self._seconds, self.data.inputs),
            "certainty": self._each(lambda choice: choice.certainty),
            "dead_time_certainty": self._each(lambda choice: choice.delay_certainty, self.data.inputs),
        }
        usable = {output: lags for output, lags in self.lags.items() if any(lags.values())}
        return Result(
            verdict=self._verdict(),
            grade=grade,
            values=values | self.values,
            warnings=self.warnings,
            tables=[self._table(), *self.tables],
            figures=[lag_map(self.lags), *self.figures],
            next_steps=[
                NextStep(label=f"{label} with these lags", plugin=plugin, params={"lags": usable})
                for plugin, label in FITS.items()
                if usable
            ],
        )

    def _heed_data(self) -> None:
        """Lags that fit well are still in doubt if the data has a fault, such as an input that is one sine wave."""
        for finding in check_data(self.data):
            self.warn(
                finding.notice.code, finding.notice.message, finding.ceiling, CAVEATS.get(finding.notice.code, "")
            )
            blamed = [name for name in self.data.inputs if finding.ceiling != "good" and f"'{name}'" in finding.verdict]
            for choices, name in product(self.choices.values(), blamed):
                if choices[name].lags and choices[name].delay_certainty in TRUSTED:
                    choices[name] = replace(choices[name], certainty="unsure", delay_certainty="unsure")

    def _each(self, read: Callable[[Choice], Any], names: Sequence[str] = ()) -> dict[str, dict[str, Any]]:
        return {output: {n: read(row[n]) for n in names or self.data.names} for output, row in self.choices.items()}

    def _verdict(self) -> str:
        told = [self._sentence(output) for output in list(self.choices)[:MOST_IN_VERDICT]]
        if more := len(self.choices) - len(told):
            told.append(f"The table has {more} more.")
        choices = [(name, choice) for row in self.choices.values() for name, choice in row.items()]
        doubts = {
            "undecided": "The lags of {} are undecided: this data cannot show them.",
            "varies": "The lags of {} differ between modes; those given cover them all.",
            "unsure": "Other lags of {} fit about as well.",
        }
        for level, doubt in doubts.items():
            if names := dict.fromkeys(name for name, choice in choices if choice.certainty == level):
                return " ".join([*told, self.caveat or doubt.format(quoted(names, 4))])
        clear = all(choice.certainty == "sure" for _, choice in choices)
        return " ".join([*told, self.caveat or f"These lags are {'clear' if clear else 'likely'}."])

    def _sentence(self, output: str) -> str:
        choices = self.choices[output]
        drivers = [
            f"'{name}' {self._after(choice)}" for name, choice in choices.items() if choice.lags and name != output
        ]
        own = len(choices[output].lags)
        memory = f"{own} {'lag' if own == 1 else 'lags'} of its own" if own else "no lags of its own"
        if not drivers:
            return f"'{output}' has {memory}, and none of any input."
        shown = ", ".join(drivers[:4]) + f" and {len(drivers) - 4} more" * (len(drivers) > 4)
        idle = [name for name in self.data.inputs if not choices[name].lags and choices[name].certainty in TRUSTED]
        dropped = f"; {quoted(idle, 4)} {'adds' if len(idle) == 1 else 'add'} nothing to that" if idle else ""
        return f"'{output}' follows {shown}, with {memory}{dropped}."

    def _after(self, choice: Choice) -> str:
        if not choice.dead_time:
            return f"from lag {choice.lags[0]}"
        time = self._time(choice) or counted(choice.dead_time, "sample")
        return f"from lag {choice.lags[0]} (dead time {'' if choice.delay_certainty in TRUSTED else 'perhaps '}{time})"

    def _seconds(self, choice: Choice) -> float | None:
        return (
            choice.dead_time * self.data.sample_time if choice.dead_time is not None and self.data.sample_time else None
        )

    def _time(self, choice: Choice) -> str | None:
        return None if (seconds := self._seconds(choice)) is None else duration(seconds)

    def _table(self) -> Table:
        rows, timed = [], bool(self.data.sample_time)
        for output, choices in self.choices.items():
            for name, choice in choices.items():
                if choice.lags or name in (*self.data.inputs, output):
                    runner_up = None if choice.runner_up is None else spell(choice.runner_up)
                    delay = [choice.dead_time, *[self._time(choice)] * timed, choice.delay_certainty]
                    shown = delay if choice.lags and name != output else [None] * len(delay)
                    rows.append([output, name, spell(choice.lags), choice.certainty, runner_up, *shown])
        columns = ["Output", "Signal", "Lags", "Certainty", "Runner-up"]
        return Table(
            title="Lags",
            columns=[*columns, "Dead time [samples]", *["Dead time"] * timed, "Its certainty"],
            rows=rows,
            caption="An input acts over the interval after it, so its dead time is its first lag less one. "
            "A signal with no lags adds nothing that could be measured to what the others tell.",
        )


def spell(lags: list[int]) -> str:
    """[1, 2, 3, 7] as "1–3, 7"."""
    firsts, lasts = ([lag for lag in lags if lag + step not in lags] for step in (-1, 1))
    return ", ".join(str(a) if a == b else f"{a}–{b}" for a, b in zip(firsts, lasts, strict=True)) or "none"
