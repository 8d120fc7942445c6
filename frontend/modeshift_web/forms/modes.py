"""Forms for making and editing modes."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from modeshift.errors import InputError
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes import drafts, services
from modeshift_server.modes.models import Mode
from modeshift_server.teams.models import Team, User
from modeshift_web.forms.common import ConditionsField, team_field
from modeshift_web.timeline import Timeline

EXTEND = "Add to existing modes of the same name"


class ModeForm(forms.Form):
    name = forms.CharField(max_length=200)
    conditions = ConditionsField(help_text="What sets this mode apart, as numbers. Migration uses them.")
    description = forms.CharField(max_length=10_000, required=False, widget=forms.Textarea({"rows": 3}))


class MarkingForm(forms.Form):
    """One way to mark modes on a dataset version. `save` returns what it did, in words."""

    prefix: str

    def __init__(self, version: DatasetVersion, teams: QuerySet[Team], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.version = version
        self.fields["team"] = team_field(teams, version.team)

    def save(self, by: User) -> str:
        raise NotImplementedError

    def create(self, found: list[drafts.Draft], by: User, *, extend: bool) -> str:
        modes = services.create_modes(found, team=self.cleaned_data["team"], by=by, extend=extend)
        return f"Marked {', '.join(map(str, modes))}."


class StretchForm(MarkingForm):
    prefix = "stretch"
    start = forms.CharField(label="From", required=False, widget=forms.TextInput({"placeholder": "The start"}))
    end = forms.CharField(label="To", required=False, widget=forms.TextInput({"placeholder": "The end"}))
    name = forms.CharField(
        label="Mode",
        max_length=200,
        required=False,
        widget=forms.TextInput({"list": "mode-names", "autocomplete": "off", "placeholder": "New or existing"}),
    )
    conditions = ConditionsField()

    def save(self, by: User) -> str:
        given = self.cleaned_data
        rows = Timeline(self.version.load(())).between(given["start"], given["end"])
        if "cut" not in self.data:
            if not given["name"]:
                raise InputError("Name the mode that this stretch belongs to.")
            return self.create(
                [drafts.Draft(given["name"], {self.version: rows}, given["conditions"])], by, extend=True
            )
        if rows.all():
            raise InputError("Drag on the plot, or give the times, to say what to cut out.")
        modes = Mode.objects.filter(team=given["team"], archived=False, parts__version=self.version)
        if not modes:
            rest = drafts.Draft(given["name"] or self.version.dataset.name, {self.version: ~rows}, given["conditions"])
            return self.create([rest], by, extend=False) + " It holds all but that stretch."
        named = modes.filter(name=given["name"]) if given["name"] else modes
        if cut := services.cut_rows(list(named), self.version, rows, by=by):
            return f"Cut out {cut:,} rows."
        raise InputError(f"No row of that stretch is in {given['name'] or 'a mode'}.")


class ColumnForm(MarkingForm):
    prefix = "column"
    column = forms.ChoiceField(help_text="A grade, a recipe or a set value: one mode for each of its values.")
    begin = forms.CharField(
        label="Names begin with",
        required=False,
        max_length=100,
        widget=forms.TextInput({"placeholder": "The column's name"}),
    )
    extend = forms.BooleanField(label=EXTEND, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        labels = [label["name"] for label in self.version.summary["labels"]]
        self.fields["column"].choices = [(name, name) for name in (*labels, *self.version.names)]  # type: ignore[attr-defined]

    def save(self, by: User) -> str:
        given = self.cleaned_data
        found = drafts.from_column(self.version, given["column"], prefix=given["begin"])
        return self.create(found, by, extend=given["extend"])


class RuleForm(MarkingForm):
    prefix = "rule"
    signal = forms.ChoiceField()
    at_least = forms.FloatField(required=False)
    below = forms.FloatField(required=False)
    min_rows = forms.IntegerField(label="For at least this many rows", min_value=1, max_value=2**31, initial=10)
    name = forms.CharField(label="Mode", max_length=200)
    conditions = ConditionsField()
    extend = forms.BooleanField(label=EXTEND, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["signal"].choices = [(name, name) for name in self.version.names]  # type: ignore[attr-defined]

    def save(self, by: User) -> str:
        rule = {name: value for name, value in self.cleaned_data.items() if name not in ("team", "extend")}
        return self.create([drafts.from_rule(self.version, **rule)], by, extend=self.cleaned_data["extend"])


class DraftForm(forms.Form):
    """One row of a list of modes to accept, rename or leave."""

    keep = forms.BooleanField(required=False)
    name = forms.CharField(max_length=200, required=False)
    conditions = ConditionsField()

    def __init__(self, draft: drafts.Draft, data: Any, *, keep: bool, prefix: str) -> None:
        initial = {"keep": keep, "name": draft.name, "conditions": draft.conditions}
        super().__init__(data, initial=initial, prefix=prefix)
        self.draft = draft


class AcceptForm(forms.Form):
    extend = forms.BooleanField(label=EXTEND, required=False)
