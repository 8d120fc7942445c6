"""The job form, made from what a plugin says it needs."""

import json
from contextlib import suppress
from typing import Any

from django import forms
from django.db.models import Model, OuterRef, QuerySet, Subquery
from django.http import Http404, QueryDict
from django.urls import reverse
from django.utils.http import urlencode

from modeshift.core.discovery import catalogue
from modeshift.core.plugin import Plugin
from modeshift.core.plugin import Role as PluginRole
from modeshift.data.recording import Signal
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.models import Mode
from modeshift_server.paging import first
from modeshift_server.registry.models import ModelVersion
from modeshift_server.runs.models import Run
from modeshift_server.runs.services import MAX_SEED, Data, Order
from modeshift_server.teams.models import Role, User, team_ids
from modeshift_web.forms.common import team_field
from modeshift_web.forms.schema import SchemaForm
from modeshift_web.views.lookup import whole_number

MOST_OFFERED = 200
MOST_ASSUMED = 12
"""With more signals than this, the inputs must be ticked."""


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
    return f"{reverse('run-new')}?{urlencode(query)}"


def pick(rows: QuerySet, ids: list[str]) -> list[Any]:
    """The rows with these ids, in their order. One that is not among `rows` gives 404."""
    wanted = list(dict.fromkeys(whole_number(pk) for pk in ids if pk))
    found = rows.in_bulk(wanted)
    if len(found) < len(wanted):
        raise Http404("Not found.")
    return [found[pk] for pk in wanted]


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
        help_text="The model that a new version joins. Empty: its parent's, or one named after the signals.",
    )
    each = forms.BooleanField(label="One job for each mode or dataset", required=False)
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
        self.assumed_inputs: list[str] = []
        plugins = sorted(catalogue().available.values(), key=lambda each: list(PluginRole).index(each.role))
        titles = [(each.id, each.title) for each in plugins]
        self.fields["plugin"] = forms.ChoiceField(
            label="Task", choices=titles, widget=forms.RadioSelect, help_text=plugin.description
        )
        self.initial["plugin"] = plugin.id
        self._ask_for_models(user)
        self._ask_for_data(user)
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
    def has_data(self) -> bool:
        return any(len(self[name]) for name in ("mode", "dataset"))

    @property
    def advanced_is_open(self) -> bool:
        fields = {"seed", "name", "grid", "test_mode", "test_dataset"}
        tests = self.picked.get("test_mode") or self.picked.get("test_dataset")
        return bool(tests or fields & set(self.errors) or self.settings.errors or self.given.get("grid"))

    def order(self) -> Order:
        given = self.cleaned_data
        return Order(
            plugin=self.plugin.id,
            data=self.sources,
            test=[*self.picked.get("test_mode", ()), *self.picked.get("test_dataset", ())],
            models=self.picked.get("model", ()),
            inputs=given.get("inputs") or [name for name in self.assumed_inputs if name not in given["outputs"]],
            outputs=given.get("outputs", ()),
            params=self.settings.values,
            seed=given["seed"] or 0,
            name=given["name"],
        )

    def _ask_for_models(self, user: User) -> None:
        needs = self.plugin.needs
        if needs.max_models:
            versions = ModelVersion.objects.visible_to(user).select_related("model", "mode", "team")
            label = ("Models" if needs.max_models > 1 else "Model") + ("" if needs.min_models else " (optional)")
            usual = first(versions.filter(archived=False, model__archived=False), MOST_OFFERED)
            self._offer("model", label, versions, list(usual), several=needs.max_models > 1)

    def _ask_for_data(self, user: User) -> None:
        """Given models, only data that has their inputs is offered."""
        modes = Mode.objects.visible_to(user).with_parts()
        versions = DatasetVersion.objects.visible_to(user).select_related("dataset")
        newest = DatasetVersion.objects.filter(dataset=OuterRef("dataset")).values("pk")[:1]
        needed = {name for version in self.picked.get("model", ()) for name in version.input_names}
        for name, visible, usual in (
            ("mode", modes, modes.filter(archived=False, team__in=team_ids(user, Role.EDITOR))),
            ("dataset", versions, versions.filter(dataset__archived=False, pk=Subquery(newest))),
        ):
            rows = [row for row in usual[:MOST_OFFERED] if needed <= {signal["name"] for signal in row.signals}]
            self._offer(name, "Modes" if name == "mode" else "Whole datasets", visible, rows)
            if self.plugin.needs.takes_test:
                self._offer(f"test_{name}", f"Test on {name}s", visible, rows)

    def _ask_for_signals(self, user: User) -> None:
        if self.picked.get("model") or self.plugin.needs.min_models or not self.sources:
            return
        units = [{signal["name"]: signal["unit"] for signal in source.signals} for source in self.sources]
        common = {name: Signal(name, unit).label for name, unit in units[0].items() if all(name in u for u in units)}
        chosen: Any = {role: self.given.getlist(role) for role in ("inputs", "outputs")}
        if not (self.is_bound or any(name in common for names in chosen.values() for name in names)):
            recent = first(Run.objects.visible_to(user), 20).values("inputs", "outputs")
            chosen = next((r for r in recent if r["outputs"] and {*r["inputs"], *r["outputs"]} <= set(common)), chosen)
        if self.plugin.needs.inputs and len(common) <= MOST_ASSUMED:
            self.assumed_inputs = list(common)
        drives = "What drives the process." + " With none ticked: every signal but the outputs." * bool(
            self.assumed_inputs
        )
        for role, about in (("inputs", drives), ("outputs", "What the model should predict.")):
            needed = getattr(self.plugin.needs, role)
            self.initial[role] = chosen[role]
            self.fields[role] = forms.MultipleChoiceField(
                label=role.capitalize() + ("" if needed else " (optional)"),
                choices=list(common.items()),
                required=needed and not (role == "inputs" and self.assumed_inputs),
                widget=forms.CheckboxSelectMultiple,
                help_text=about if common else "The chosen data have no signal in common.",
                error_messages={"required": "Choose at least one."},
            )

    def _offer(self, name: str, label: str, visible: QuerySet, rows: list[Any], *, several: bool = True) -> None:
        """Offer `rows`, and whichever other `visible` rows have been picked."""
        picked = self.picked[name] = pick(visible, self.given.getlist(name))[: None if several else 1]
        choices = [(row.pk, _label(row)) for row in (*(row for row in picked if row not in rows), *rows)]
        self.initial[name] = [row.pk for row in picked]
        self.fields[name] = (
            forms.MultipleChoiceField(label=label, choices=choices, required=False, widget=forms.CheckboxSelectMultiple)
            if several
            else forms.ChoiceField(label=label, choices=[("", "None chosen"), *choices], required=False)
        )


def _label(row: Model) -> str:
    if isinstance(row, ModelVersion):
        return " · ".join(str(part) for part in (row, row.mode, row.team) if part)
    return str(row)


def _json(text: str, otherwise: Any = None) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return otherwise
