"""Pieces that several areas' forms share."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django import forms
from django.db.models import QuerySet

from modeshift.errors import InputError
from modeshift_server.teams.models import Team


@contextmanager
def refusals(form: forms.BaseForm) -> Iterator[None]:
    """Show a service's refusal as the form's error, and carry on after the block."""
    try:
        yield
    except InputError as refusal:
        form.add_error(None, str(refusal))


def team_field(teams: QuerySet[Team], preferred: Team | None = None) -> forms.ModelChoiceField:
    """The team that will own what a form makes. With only one to choose from, nobody is asked."""
    widget = forms.HiddenInput if len(teams) == 1 else None
    initial = preferred if preferred in teams else next(iter(teams), None)
    return forms.ModelChoiceField(teams, initial=initial, empty_label=None, widget=widget)


class ConditionsField(forms.CharField):
    """Numbers by name, typed as "Mach = 0.85, Pressure = 110"."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(
            required=False, widget=forms.TextInput({"placeholder": "Optional, such as Load = 80"}), **kwargs
        )

    def prepare_value(self, value: Mapping[str, float] | str | None) -> str | None:
        if isinstance(value, Mapping):
            return ", ".join(f"{name} = {str(number).removesuffix('.0')}" for name, number in value.items())
        return value

    def clean(self, value: Any) -> dict[str, float]:
        conditions: dict[str, float] = {}
        # A comma before a digit may be a decimal comma, so it separates nothing and the number is refused.
        for entry in filter(None, re.split(r"\s*;\s*|(?<=\d)\s*,\s*(?![\d\s])", super().clean(value))):
            name, _, number = (piece.strip() for piece in entry.partition("="))
            if name in conditions:
                raise forms.ValidationError(f"'{name}' is given twice.")
            try:
                conditions[name] = float(number)
            except ValueError:
                raise forms.ValidationError(f"Write '{entry}' as name = number, with a decimal point.") from None
        return conditions
