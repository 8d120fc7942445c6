"""The small pieces that every page is built from."""

from typing import Any

from django import forms, template
from django.core.paginator import Page
from django.urls import reverse

register = template.Library()

SECTIONS = {"datasets": "Datasets", "modes": "Modes", "models": "Models", "runs": "Jobs", "streams": "Streams"}


@register.simple_tag(takes_context=True)
def sections(context: template.RequestContext) -> list[dict[str, Any]]:
    """The main navigation. A section is current on every page below its path."""
    urls = {label: reverse(name) for name, label in SECTIONS.items()}
    return [
        {"label": label, "url": url, "current": context.request.path.startswith(url)} for label, url in urls.items()
    ]


@register.inclusion_tag("partials/field.html")
def field(bound: forms.BoundField) -> dict[str, Any]:
    """A form field with its label, help and errors."""
    widget = bound.field.widget
    return {
        "field": bound,
        "checkbox": isinstance(widget, forms.CheckboxInput),
        "group": isinstance(widget, forms.RadioSelect),
    }


@register.filter
def control(bound: forms.BoundField, label: str = "") -> str:
    """A field's bare widget, styled. Give `label` where no visible label names it, as in a table."""
    widget = bound.field.widget
    if isinstance(widget, forms.CheckboxInput):
        style = "form-check-input"
    else:
        style = "form-select" if isinstance(widget, forms.Select) else "form-control"
    classes = [style, widget.attrs.get("class", ""), "is-invalid" if bound.errors else ""]
    return bound.as_widget(attrs={"class": " ".join(filter(None, classes)), "aria-label": label or False})


@register.inclusion_tag("partials/fields.html")
def fields(form: forms.BaseForm) -> dict[str, Any]:
    """A whole form: its errors, then each field."""
    return {"form": form}


@register.inclusion_tag("partials/empty.html")
def empty_state(title: str, text: str = "", url: str = "", action: str = "") -> dict[str, Any]:
    """What an empty list shows: why it is empty, and what to do next."""
    return {"title": title, "text": text, "url": url, "action": action}


@register.inclusion_tag("partials/pagination.html", takes_context=True)
def pagination(context: template.RequestContext, page: Page) -> dict[str, Any]:
    """Links to the neighbouring pages, keeping the rest of the query."""
    return {"page": page, "request": context.request}


@register.inclusion_tag("partials/figure.html")
def figure(spec: dict[str, Any], label: str = "Plot") -> dict[str, Any]:
    """A Plotly figure, given as a JSON dict with `data` and `layout`. It follows the page's theme."""
    layout = spec.get("layout", {})
    return {"spec": spec, "label": label, "height": int(layout.get("height") or 380)}


@register.filter
def number(value: float | None, digits: int = 4) -> str:
    """A number to `digits` significant figures, or a dash for none. Thousands keep all their whole digits."""
    if not isinstance(value, int | float) or value != value:
        return "–"
    if isinstance(value, int) or 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:.{digits}g}"


@register.filter
def duration(seconds: float | None) -> str:
    """Seconds in the largest unit that gives at least two of it."""
    if seconds is None:
        return "–"
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{number(seconds / size, 3)} {unit}"
    return f"{number(seconds, 3)} s"


@register.filter
def moment(time: str | float, sample_time: float | None) -> str:
    """A start or end of data, which is an ISO time or a number of seconds or steps."""
    if isinstance(time, str):
        return time.replace("T", " ")
    return f"{number(time, 7)} s" if sample_time else f"step {number(time, 7)}"


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """For a mapping with users' keys, where `.items` would find a key of that name."""
    return list(mapping.items())
