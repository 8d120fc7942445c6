"""Starting a stream, and saving what it has learned."""

from typing import Any

from django import forms

from modeshift_server.streams.models import Following
from modeshift_server.teams.models import Role, User
from modeshift_web.forms.choices import Choices, options
from modeshift_web.forms.common import team_field
from modeshift_web.ids import pick


class StreamForm(forms.Form):
    """`given` is the query or the posted form. Another team's id in it gives 404."""

    following = forms.ChoiceField(
        label="As samples come, the model",
        choices=[(Following.REFINE, "Keeps learning"), (Following.MONITOR, "Stays as it is")],
        widget=forms.RadioSelect,
        help_text="The stream works on a copy, so the version never changes.",
    )
    name = forms.CharField(max_length=200, required=False, help_text="Empty: named after the model.")

    def __init__(self, user: User, given: dict[str, Any], *, posted: bool) -> None:
        super().__init__(given if posted else None, initial={"following": Following.REFINE} | given)
        choices = Choices(user)
        usual = choices.usual_versions()
        self.versions = pick(choices.versions, [given.get("version", "")])
        version = next(iter(self.versions or usual), None)
        signals = version.input_names + version.output_names if version else []
        kind, _, pk = given.get("replay", "").partition(":")
        modes = pick(choices.modes, [pk]) if kind == "mode" else []
        datasets = pick(choices.datasets, [pk]) if kind != "mode" else []
        self.replay = next(iter(modes + datasets), None)

        self.fields["version"] = forms.ChoiceField(label="Model version", choices=options(self.versions, usual))
        self.fields["replay"] = forms.ChoiceField(
            label="Samples",
            required=False,
            help_text="A replay plays recorded rows as if they were live. It needs the model's signals.",
            choices=[
                ("", "Live: posted to the API"),
                ("Replay a dataset", options(datasets, choices.usual_datasets(signals), "dataset:")),
                ("Replay a mode", options(modes, choices.usual_modes(signals), "mode:")),
            ],
        )
        self.fields["team"] = team_field(user.teams(Role.EDITOR), version.team if version else None)

    def details(self) -> dict[str, Any]:
        """For `start_stream`."""
        return self.cleaned_data | {"version": self.versions[0], "replay": self.replay}


class SaveForm(forms.Form):
    name = forms.CharField(
        label="Save as", max_length=200, required=False, help_text="Empty: the model it started from."
    )
    note = forms.CharField(max_length=10_000, required=False)
