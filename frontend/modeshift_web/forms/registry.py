"""Forms for models, their aliases and their shares."""

from datetime import datetime
from typing import Any

from django import forms
from django.db.models import Q
from django.forms.boundfield import BoundWidget
from django.http import QueryDict

from modeshift_server.modes.models import Mode
from modeshift_server.registry.models import ModelVersion
from modeshift_server.teams.models import Role, User, team_ids
from modeshift_web.forms.common import team_field


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Model file",
        widget=forms.FileInput({"accept": ".msm"}),
        help_text="A .msm file, from the command line, Python or another server.",
    )
    name = forms.CharField(
        label="Save as",
        max_length=200,
        required=False,
        help_text="An existing model's name makes it that model's next version. Empty: named after its signals.",
    )
    mode = forms.ModelChoiceField(Mode.objects.none(), required=False, empty_label="No mode")
    note = forms.CharField(max_length=10_000, required=False, help_text="Where it comes from, and how it was checked.")

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        modes = Mode.objects.filter(team__in=team_ids(user, Role.EDITOR), archived=False)
        self.fields["mode"].queryset = modes  # type: ignore[attr-defined]
        self.fields["team"] = team_field(user.teams(Role.EDITOR))


class DetailsForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="Programs that fetch it as team/name@alias use this name.")
    description = forms.CharField(max_length=10_000, required=False, widget=forms.Textarea({"rows": 3}))
    tags = forms.CharField(required=False, help_text="Separated by commas.")

    def clean_tags(self) -> list[str]:
        return self.cleaned_data["tags"].split(",")


class ShareForm(forms.Form):
    """The terms of a model's share. "partials/sharing.html" asks for the recipient."""

    download = forms.BooleanField(
        label="They may",
        required=False,
        initial=False,
        widget=forms.RadioSelect(choices=[(False, "View and run it"), (True, "Also download and migrate it")]),
    )
    include_rows = forms.BooleanField(label="Downloads may include those training rows", required=False)


class ApprovalForm(forms.Form):
    """Of `offered`, the ticked versions take an alias in their own modes. A lone version may take it in another."""

    alias = forms.CharField(
        label="Put into use as",
        max_length=50,
        initial="production",
        help_text="An alias: programs ask for it by this name, and get the version that is approved for their mode.",
    )
    reason = forms.CharField(max_length=2000, help_text="Kept in the model's history.")

    def __init__(self, offered: list[ModelVersion], data: QueryDict | None) -> None:
        super().__init__(data)
        self.offered = offered
        self.fields["versions"] = forms.TypedMultipleChoiceField(
            choices=[(version.pk, version) for version in offered],
            coerce={str(version.pk): version for version in offered}.get,
            initial=[version.pk for version in offered if len(offered) == 1 or _is_candidate(version)],
            widget=forms.CheckboxSelectMultiple,
            error_messages={"required": "Tick at least one version."},
        )
        if len(offered) == 1:
            [version] = offered
            modes = Mode.objects.filter(Q(archived=False) | Q(pk=version.mode_id or 0), team=version.team)
            self.fields["mode"] = forms.ModelChoiceField(
                modes,
                label="In the mode",
                required=False,
                initial=version.mode,
                empty_label=None if version.mode else "No mode",
                widget=None if modes else forms.HiddenInput,
            )

    @property
    def rows(self) -> list[tuple[ModelVersion, BoundWidget]]:
        return list(zip(self.offered, self["versions"], strict=True))

    def clean_versions(self) -> list[ModelVersion]:
        versions = self.cleaned_data["versions"]
        if len({version.mode_id for version in versions}) < len(versions):
            raise forms.ValidationError("Two of these are for the same mode, and only one can be in use there.")
        return versions


def _is_candidate(version: ModelVersion) -> bool:
    return version.grade != "poor" and not version.history.in_use().exists()


class NoteForm(forms.Form):
    note = forms.CharField(max_length=10_000, required=False)


class ReasonForm(forms.Form):
    """The words that go with a decision. The services say when they are needed."""

    reason = forms.CharField(max_length=2000, required=False)


class MomentForm(forms.Form):
    at = forms.DateTimeField(label="In use at", widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}))

    def clean_at(self) -> datetime:
        if not 1970 <= self.cleaned_data["at"].year <= 9000:
            raise forms.ValidationError("Give a year from 1970 to 9000.")
        return self.cleaned_data["at"]
