"""The what-if page's planned inputs: a level for each, then steps."""

from dataclasses import replace
from typing import Any

import numpy as np
from django import forms
from django.http import QueryDict

from modeshift.core.model import Model
from modeshift.core.profile import Channel
from modeshift.data.recording import Recording
from modeshift.evaluation.responses import step_responses

MAX_ROWS = 20_000
MAX_STEPS = 50


class StepForm(forms.Form):
    input = forms.ChoiceField()
    at = forms.FloatField(min_value=0, required=False)
    to = forms.FloatField(min_value=-1e100, max_value=1e100, required=False)

    def __init__(self, names: tuple[str, ...], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["input"] = forms.ChoiceField(choices=[(name, name) for name in names])

    @property
    def is_blank(self) -> bool:
        return not (self["at"].data or self["to"].data)

    def clean(self) -> dict[str, Any]:
        if not self.errors and (self.cleaned_data["at"] is None) != (self.cleaned_data["to"] is None):
            raise forms.ValidationError("A step needs both its time and its new value.")
        return self.cleaned_data


class PlanForm(forms.Form):
    """Times are in seconds, or in samples if the model has no sample time."""

    def __init__(self, model: Model, query: QueryDict) -> None:
        self.model, self.period = model, model.profile.sample_time or 1.0
        self.time_unit = "s" if model.profile.sample_time else "samples"
        super().__init__(query if "length" in query else self._example())
        self.fields["length"] = forms.FloatField(
            label=f"Length [{self.time_unit}]", min_value=self.period, max_value=MAX_ROWS * self.period
        )
        for number, channel in enumerate(model.profile.inputs):
            self.fields[f"u{number}"] = forms.FloatField(
                label=channel.signal.label,
                min_value=-1e100,
                max_value=1e100,
                help_text=f"Trained from {channel.low:.6g} to {channel.high:.6g}",
            )
        prefixes = [f"s{number}" for number in range(MAX_STEPS)]
        sent = [StepForm(model.inputs, self.data, prefix=p) for p in prefixes if f"{p}-input" in self.data]
        self.steps = [step for step in sent if not step.is_blank]
        free = [prefix for prefix in prefixes if prefix not in [step.prefix for step in self.steps]]
        self.spare = StepForm(model.inputs, prefix=free[0]) if free and model.inputs else None

    @property
    def levels(self) -> list[forms.BoundField]:
        return [self[f"u{number}"] for number in range(len(self.model.inputs))]

    def plan(self) -> Recording | None:
        """The inputs, row by row, or None if any field is wrong."""
        if not all([form.is_valid() for form in (self, *self.steps)]):  # noqa: C419  (each must find its errors)
            return None
        length = self.cleaned_data["length"]
        if any(step.cleaned_data["at"] > length for step in self.steps):
            self.add_error("length", "A step comes after the end. Make this longer.")
            return None
        # One row before time 0 holds the first levels, so that a step at 0 does not become the steady start.
        time = np.arange(-1, round(length / self.period) + 1) * self.period
        levels = zip(self.model.inputs, self.levels, strict=True)
        columns = {name: np.full(len(time), self.cleaned_data[level.name]) for name, level in levels}
        for step in sorted((form.cleaned_data for form in self.steps), key=lambda step: step["at"]):
            columns[step["input"]][time >= step["at"] - 1e-6 * self.period] = step["to"]
        return replace(Recording.from_arrays(columns, sample_time=self.model.profile.sample_time), time=time)

    def _example(self) -> dict[str, str]:
        """Every input at its mean, then a step in the one that matters most, unless it only ever drifted."""
        channels = {channel.name: channel for channel in self.model.profile.channels}
        example = {f"u{number}": _round(c, c.mean) for number, c in enumerate(self.model.profile.inputs)}
        rows = 100.0
        if responses := step_responses(self.model):
            trusted = [response for response in responses if not response.too_sudden] or responses
            largest = max(trusted, key=lambda r: np.abs(r.change).max() / channels[r.output.name].scale)
            rows = float(f"{min(10 * (largest.time_constant or 20) + 2 * (largest.dead_time or 0) + 10, MAX_ROWS):.1g}")
            moved = channels[largest.input.name]
            to = moved.mean + largest.size * (1 if moved.mean + largest.size <= moved.high else -1)
            example |= {"s0-input": moved.name, "s0-at": f"{rows / 10 * self.period:g}", "s0-to": _round(moved, to)}
        return example | {"length": f"{rows * self.period:g}"}


def _round(channel: Channel, value: float) -> str:
    """To about a hundredth of the signal's range."""
    span = (channel.high - channel.low) or abs(value) * 1e-3 or 1.0
    return f"{round(float(value), 2 - int(np.floor(np.log10(span)))):.15g}"
