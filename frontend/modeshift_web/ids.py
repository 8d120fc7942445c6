"""Ids as they come in a query or a form. One that is malformed, or not the user's to see, gives 404."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404


def whole_number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 18):
        raise Http404("Not found.")
    return int(text)


def pick(rows: QuerySet, ids: list[str]) -> list[Any]:
    """The rows with these ids, in their order."""
    wanted = list(dict.fromkeys(whole_number(pk) for pk in ids if pk))
    found = rows.in_bulk(wanted)
    if len(found) < len(wanted):
        raise Http404("Not found.")
    return [found[pk] for pk in wanted]
