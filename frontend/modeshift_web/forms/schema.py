"""Forms made from pydantic models, so that settings are declared once."""

import json
import re
from collections.abc import Collection
from typing import Any, Generic, TypeVar

import pydantic
from django import forms
from django.forms.fields import InvalidJSONInput

Settings = TypeVar("Settings", bound=pydantic.BaseModel)


class SchemaForm(forms.Form, Generic[Settings]):
    """One optional field for each of `model`'s fields. An empty field keeps its default.

    Once the form is valid, `values` holds what differs from the defaults, as JSON, and `instance` the model.
    """

    values: dict[str, Any]
    instance: Settings

    def __init__(self, model: type[Settings], *args: Any, exclude: Collection[str] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.model = model
        schema = model.model_json_schema()
        self.specs = {name: spec for name, spec in schema["properties"].items() if name not in exclude}
        for name, spec in self.specs.items():
            self.fields[name] = _field(name, spec, schema.get("$defs", {}))
            self.fields[name].required = name in schema.get("required", ())

    def clean(self) -> dict[str, Any]:
        given = {name: self.cleaned_data.get(name) for name in self.specs}
        given = {k: v for k, v in given.items() if v not in (None, "", self.specs[k].get("default"))}
        if not self.errors:
            try:
                self.instance = self.model.model_validate(given)
                self.values = self.instance.model_dump(mode="json", include=set(given))
            except pydantic.ValidationError as refusal:
                for error in refusal.errors():
                    name = str(error["loc"][0]) if error["loc"] else None
                    self.add_error(name if name in self.specs else None, error["msg"].removeprefix("Value error, "))
        return self.cleaned_data


class JsonText(forms.JSONField):
    """A list or mapping typed as JSON. A bare word is taken as text, for settings such as `"auto"` or a list."""

    widget = forms.TextInput

    def to_python(self, value: Any) -> Any:
        if isinstance(value, str) and value.strip()[:1].isalpha() and value.strip() not in ("true", "false", "null"):
            return value.strip()
        return super().to_python(value)

    def prepare_value(self, value: Any) -> Any:
        return "" if value is None else super().prepare_value(value)


class ListText(JsonText):
    """A list, typed with commas between its items, or as JSON if an item has a comma in it."""

    def __init__(self, *, of_fractions: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # Between digits, a comma may be a decimal comma: it is left in, and the number refused.
        self.separator = r"(?<!\d),|,(?!\d)" if of_fractions else ","

    def to_python(self, value: Any) -> Any:
        if isinstance(value, str) and value.strip() and not value.lstrip().startswith("["):
            return [item.strip() for item in re.split(self.separator, value)]
        return super().to_python(value)

    def bound_data(self, data: Any, initial: Any) -> Any:
        return InvalidJSONInput(data or "")  # Shown again as it was typed.


def placeholder(value: Any) -> str:
    """A value as it would be typed."""
    if value and isinstance(value, list) and not any("," in str(item) for item in value):
        return ", ".join(map(placeholder, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _field(name: str, spec: dict[str, Any], definitions: dict[str, Any]) -> forms.Field:
    options = [
        definitions[option["$ref"].rpartition("/")[2]] if "$ref" in option else option
        for option in spec.get("anyOf", [spec])
        if option.get("type") != "null"
    ]
    kind = options[0] if len(options) == 1 else {}
    default = spec.get("default")
    words = name.replace("_", " ")
    title = spec.get("title", words.title())
    label = words.capitalize() if title == words.title() else title
    common: dict[str, Any] = {"label": label, "help_text": spec.get("description", "")}

    if choices := kind.get("enum") or ([True, False] if kind.get("type") == "boolean" else []):
        return _choice(choices, default, common)
    field: forms.Field
    match kind.get("type"):
        case "integer":
            field = forms.IntegerField(min_value=kind.get("minimum"), max_value=kind.get("maximum"), **common)
        case "number":
            field = forms.FloatField(min_value=kind.get("minimum"), max_value=kind.get("maximum"), **common)
        case "string":
            field = forms.CharField(strip=False, **common)
        case "array":
            field = ListText(of_fractions=kind.get("items", {}).get("type") == "number", **common)
            field.help_text += " Type a, b, c; or [] for none."
        case "object":
            field = JsonText(**common)
            field.help_text += ' Type it as JSON: {"name": …}.'
        case _:
            field = JsonText(**common)
    if default not in (None, [], {}):
        field.widget.attrs["placeholder"] = placeholder(default)
    return field


def _choice(values: list[Any], default: Any, common: dict[str, Any]) -> forms.Field:
    """Yes or no is a choice too: a checkbox cannot tell "no" from "not sent"."""
    by_text = {str(value): value for value in values}
    choices = [(text, {"True": "Yes", "False": "No"}.get(text, text)) for text in by_text]
    if default is None:
        choices.insert(0, ("", "Automatic"))
    return forms.TypedChoiceField(choices=choices, coerce=by_text.get, initial=default, **common)
