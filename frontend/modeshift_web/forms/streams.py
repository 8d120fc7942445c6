"""Starting a stream, and saving what it has learned."""

from typing import Any

from django import forms
from django.db.models import OuterRef, QuerySet, Subquery

from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.models import Mode
from modeshift_server.registry.models import ModelVersion
from modeshift_server.streams.models import Following
from modeshift_server.teams.models import Role, User, team_ids
from modeshift_web.forms.common import team_field
from modeshift_web.forms.runs import MOST_OFFERED, pick


class StreamForm(forms.Form):
    """`given` is the query or the posted form. Another team's id in it gives 404."""

    version = forms.ChoiceField(label="Model version")
    replay = forms.ChoiceField(label="Samples", required=False, help_text="A replay plays recorded rows as if live.")
    following = forms.ChoiceField(
        label="The model",
        choices=[(Following.REFINE, "Keeps learning"), (Following.MONITOR, "Is only monitored")],
        widget=forms.RadioSelect,
        help_text="A model that cannot learn by itself is followed by online refinement. The version never changes.",
    )
    name = forms.CharField(max_length=200, required=False, help_text="Empty: named after the model.")

    def __init__(self, user: User, given: dict[str, Any], *, posted: bool) -> None:
        super().__init__(given if posted else None, initial={"following": Following.REFINE} | given)
        versions = ModelVersion.objects.visible_to(user).select_related("model", "team")
        modes = Mode.objects.visible_to(user)
        data = DatasetVersion.objects.visible_to(user).select_related("dataset").defer("summary")
        kind, _, pk = given.get("replay", "").partition(":")
        self.versions = pick(versions, [given.get("version", "")])
        self.sources = pick(modes if kind == "mode" else data, [pk])

        def offer(rows: QuerySet, chosen: list[Any], prefix: str = "") -> list[tuple[str, str]]:
            own = [row for row in chosen if isinstance(row, rows.model)]
            return [(f"{prefix}{row.pk}", str(row)) for row in dict.fromkeys([*own, *rows[:MOST_OFFERED]])]

        newest = DatasetVersion.objects.filter(dataset=OuterRef("dataset")).values("pk")[:1]
        data = data.filter(dataset__archived=False, pk=Subquery(newest))
        modes = modes.filter(archived=False, team__in=team_ids(user, Role.EDITOR))
        self.fields["version"].choices = offer(versions.filter(archived=False), self.versions)  # type: ignore[attr-defined]
        self.fields["replay"].choices = [  # type: ignore[attr-defined]
            ("", "Live: posted to the API"),
            ("Replay a dataset", offer(data, self.sources, "dataset:")),
            ("Replay a mode", offer(modes, self.sources, "mode:")),
        ]
        self.fields["team"] = team_field(user.teams(Role.EDITOR), self.versions[0].team if self.versions else None)

    def details(self) -> dict[str, Any]:
        """For `start_stream`."""
        return self.cleaned_data | {"version": self.versions[0], "replay": next(iter(self.sources), None)}


class SaveForm(forms.Form):
    name = forms.CharField(label="Model", max_length=200, required=False, help_text="Empty: the one it started from.")
    note = forms.CharField(max_length=10_000, required=False)
