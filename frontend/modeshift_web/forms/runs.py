"""The job form, made from what a plugin says it needs."""

import json
from contextlib import suppress
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict
from django.urls import reverse

from modeshift.core.discovery import catalogue
from modeshift.core.plugin import Plugin
from modeshift.core.plugin import Role as PluginRole
from modeshift.data.recording import Signal
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.models import Mode
from modeshift_server.paging import first
from modeshift_server.runs.models import Run
from modeshift_server.runs.plugins import DERIVING
from modeshift_server.runs.services import MAX_SEED, Data, Order
from modeshift_server.teams.models import Role, User
from modeshift_web.forms.choices import Choices, options
from modeshift_web.forms.common import team_field
from modeshift_web.forms.schema import SchemaForm
from modeshift_web.ids import pick

MOST_ASSUMED = 12
"""With up to this many signals, all start as inputs, and the page unticks each that is ticked as an output."""
TASKS = {
    PluginRole.FIT: "Fit a model",
    PluginRole.MIGRATE: "Use a model",
    PluginRole.JUDGE: "Use a model",
    PluginRole.SIMULATE: "Use a model",
    PluginRole.ANALYSE: "Study the plant",
}


def form_url(order: Order) -> str:
    """The form, filled in with an order."""

    def key(source: Data) -> tuple[str, int]:
        if not isinstance(source, dict):
            return "mode" if isinstance(source, Mode) else "dataset", source.pk
        return ("mode", source["mode"]) if source["mode"] else ("dataset", source["parts"][0]["version"])

    query: list[tuple[str, Any]] = [
        ("plugin", order.plugin),
        *map(key, order.data),
        *((f"test_{kind}", pk) for kind, pk in map(key, order.test)),
        *(("model", version.pk) for version in order.models),
        *((role, name) for role in ("inputs", "outputs") for name in getattr(order, role) if not order.models),
        *{"params": json.dumps(order.params), "seed": order.seed, "name": order.name}.items(),
    ]
    if order.mode and [*map(key, order.data)] != [("mode", order.mode.pk)]:
        query.append(("for_mode", order.mode.pk))
    return reverse("run-new", query=query)


class GridField(forms.CharField):
    """Lines such as "order = 1, 2, 3"."""

    def clean(self, value: Any) -> dict[str, list[Any]]:
        grid = {}
        for line in filter(str.strip, super().clean(value).splitlines()):
            name, _, values = (piece.strip() for piece in line.partition("="))
            if not values or name in grid:
                raise forms.ValidationError(f"Write each setting once, as name = 1, 2, 3; got '{line}'.")
            grid[name] = _json(f"[{values}]") or [_json(word, word.strip()) for word in values.split(",")]
        return grid


class RunForm(forms.Form):
    """`given` is the query or the posted form. What it has chosen so far decides what else is asked."""

    seed = forms.IntegerField(
        min_value=0, max_value=MAX_SEED, initial=0, required=False, help_text="The same seed gives the same result."
    )
    name = forms.CharField(
        label="Save as",
        max_length=200,
        required=False,
        help_text="A new or an existing model's name. Empty: named after the signals, or as the model given.",
    )
    each = forms.BooleanField(
        label="Take them",
        required=False,
        widget=forms.RadioSelect(choices=[(True, "Each by itself"), (False, "All together")]),
    )
    grid = GridField(
        label="Grid of settings",
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "setting = 1, 2, 3"}),
        help_text="One line for each setting. Every combination becomes a job.",
    )

    def __init__(self, user: User, plugin: Plugin, given: QueryDict, *, posted: bool) -> None:
        super().__init__(given if posted else None, initial=given.dict())
        self.plugin, self.given = plugin, given
        self.picked: dict[str, list[Any]] = {}
        plugins = sorted(catalogue().available.values(), key=lambda each: list(PluginRole).index(each.role))
        self.tasks = [(TASKS[each.role], each) for each in plugins]
        choices = Choices(user)
        self._ask_for_models(choices)
        self._ask_for_data(choices)
        self._ask_for_signals(user)
        owner = next((source.team for source in self.sources), None)
        self.fields["team"] = team_field(user.teams(Role.EDITOR), owner)

        hidden = set(plugin.params.model_fields) - set(plugin.params.settings())
        initial = _json(given.get("params", ""))
        self.settings = SchemaForm(
            plugin.params,
            given if posted else None,
            prefix="p",
            initial=initial if isinstance(initial, dict) else {},
            exclude=hidden,
        )

    @property
    def sources(self) -> list[Mode | DatasetVersion]:
        """Datasets are offered newest first, but rows are held out from the end."""
        return [*self.picked["mode"], *sorted(self.picked["dataset"], key=lambda version: version.dataset_id)]

    @property
    def makes_version(self) -> bool:
        return self.plugin.role in DERIVING

    @property
    def has_data(self) -> bool:
        return any(len(self[name]) for name in ("mode", "dataset"))

    @property
    def advanced_is_open(self) -> bool:
        fields = {"seed", "name", "grid", "test_mode", "test_dataset", "for_mode"}
        picked = any(self.picked.get(name) for name in fields)
        return bool(picked or fields & set(self.errors) or self.settings.errors or self.given.get("grid"))

    def clean(self) -> None:
        if self.picked.get("for_mode") and self.cleaned_data.get("each") and len(self.picked["mode"]) > 1:
            self.add_error("for_mode", "Taken each by itself, every mode gets a version of its own. Choose none here.")

    def order(self) -> Order:
        given = self.cleaned_data
        return Order(
            plugin=self.plugin.id,
            data=self.sources,
            test=[*self.picked.get("test_mode", ()), *self.picked.get("test_dataset", ())],
            models=self.picked.get("model", ()),
            inputs=given.get("inputs", ()),
            outputs=given.get("outputs", ()),
            params=self.settings.values,
            seed=given["seed"] or 0,
            name=given["name"],
            mode=next(iter(self.picked.get("for_mode", ())), None),
        )

    def _ask_for_models(self, choices: Choices) -> None:
        needs = self.plugin.needs
        if needs.max_models:
            label = ("Models" if needs.max_models > 1 else "Model") + ("" if needs.min_models else " (optional)")
            none = "" if needs.max_models > 1 else "None chosen"
            self._offer("model", label, choices.versions, choices.usual_versions(), none=none)

    def _ask_for_data(self, choices: Choices) -> None:
        """Given models, only data that has their inputs is offered."""
        needed = {name for version in self.picked.get("model", ()) for name in version.input_names}
        modes, datasets = choices.usual_modes(needed), choices.usual_datasets(needed)
        self._offer("mode", "Modes", choices.modes, modes)
        self._offer("dataset", "Whole datasets", choices.datasets, datasets)
        if self.plugin.needs.takes_test:
            self._offer("test_mode", "Test on modes", choices.modes, modes)
            self._offer("test_dataset", "Test on datasets", choices.datasets, datasets)
        if self.makes_version:
            self._offer("for_mode", "Save for the mode", choices.modes, modes, none="That of the data, if any")
            self.fields["for_mode"].help_text = "The mode in which the new version is meant to be used."
        by_default = self.makes_version and not self.picked["dataset"]  # Each mode gets a model of its own.
        self.initial["each"] = self.given["each"] == "True" if "each" in self.given else by_default

    def _ask_for_signals(self, user: User) -> None:
        needs = self.plugin.needs
        if self.picked.get("model") or needs.min_models or not self.sources:
            return
        units = [{signal["name"]: signal["unit"] for signal in source.signals} for source in self.sources]
        common = {name: Signal(name, unit).label for name, unit in units[0].items() if all(name in u for u in units)}
        chosen: Any = {role: self.given.getlist(role) for role in ("inputs", "outputs")}
        if needs.outputs and not (self.is_bound or common.keys() & {*chosen["inputs"], *chosen["outputs"]}):
            recent = first(Run.objects.visible_to(user), 20).values("inputs", "outputs")
            suiting = (run for run in recent if run["outputs"] and {*run["inputs"], *run["outputs"]} <= common.keys())
            chosen = next(suiting, {"inputs": list(common) if len(common) <= MOST_ASSUMED else [], "outputs": []})
        for role, about, other in (
            ("outputs", "What the model should predict.", "inputs"),
            ("inputs", "What drives the process. Untick what only results from it.", "outputs"),
        ):
            self.initial[role] = chosen[role]
            self.fields[role] = forms.MultipleChoiceField(
                label=role.capitalize() + ("" if getattr(needs, role) else " (optional)"),
                choices=list(common.items()),
                required=getattr(needs, role),
                widget=forms.CheckboxSelectMultiple({"data-unticks": other}),
                help_text=about * needs.outputs if common else "The chosen data have no signal in common.",
                error_messages={"required": "Choose at least one."},
            )

    def _offer(self, name: str, label: str, visible: QuerySet, usual: list[Any], none: str = "") -> None:
        """Offer tick boxes or, given the words for picking `none`, a list to pick one from."""
        picked = self.picked[name] = pick(visible, self.given.getlist(name))[: 1 if none else None]
        choices = options(picked, usual)
        self.initial[name] = [row.pk for row in picked]
        self.fields[name] = (
            forms.ChoiceField(label=label, choices=[("", none), *choices], required=False)
            if none
            else forms.MultipleChoiceField(
                label=label, choices=choices, required=False, widget=forms.CheckboxSelectMultiple
            )
        )


def _json(text: str, otherwise: Any = None) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return otherwise
