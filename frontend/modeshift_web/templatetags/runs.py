"""The pieces that show jobs, verdicts and scores the same way on every page."""

import json
from typing import Any

from django import template
from django.utils.html import format_html

from modeshift.core.result import Score, Table, score_table, show_cell
from modeshift_server.jobs.models import Job, State

register = template.Library()

GRADES = {"good": ("good", "Good"), "fair": ("warn", "Use with care"), "poor": ("bad", "Do not use")}
STATES = {State.RUNNING: "busy", State.SUCCEEDED: "good", State.FAILED: "bad"}
MOST_ROWS, MOST_UNSCROLLED = 1000, 16
MOST_JSON = 20_000


@register.simple_tag
def grade(name: str) -> str:
    return format_html('<span class="tag {}">{}</span>', *GRADES.get(name, ("", "Not proven")))


@register.simple_tag
def state(job: Job) -> str:
    label = "Stopping" if job.cancel_requested and not job.done else job.get_state_display()
    return format_html('<span class="tag {}">{}</span>', STATES.get(State(job.state), ""), label)


@register.inclusion_tag("runs/table.html")
def result_table(table: Table) -> dict[str, Any]:
    rows = table.rows[:MOST_ROWS]
    numeric = {i for row in rows for i, cell in enumerate(row) if isinstance(cell, int | float)}
    return {
        "table": table,
        "head": [(name, i in numeric) for i, name in enumerate(table.columns)],
        "rows": [[(show_cell(cell), i in numeric) for i, cell in enumerate(row)] for row in rows],
        "scrolls": len(rows) > MOST_UNSCROLLED,
        "hidden": len(table.rows) - len(rows),
    }


@register.inclusion_tag("runs/table.html")
def scores(given: list[dict[str, Any]]) -> dict[str, Any]:
    return result_table(score_table([Score(**score) for score in given]))


@register.inclusion_tag("runs/headline.html")
def headline(given: list[dict[str, Any]]) -> dict[str, Any]:
    """Three table cells for the first score. Where it covers several outputs, the weakest stands for them."""
    peers = [s for s in given if all(s[key] == given[0][key] for key in ("model", "horizon", "rows"))]
    return {"score": min(peers, key=lambda s: s["fit"] or 0, default=None), "several": len(peers) > 1}


@register.filter
def words(code: str) -> str:
    """A warning's code as a label."""
    return code.replace("-", " ").capitalize()


@register.filter
def json_text(value: Any, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return text if len(text) <= MOST_JSON else f"{text[:MOST_JSON]}\n… The rest is in the downloaded result."
