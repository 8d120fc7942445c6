"""Slices of long lists. The database sorts only ids, which is many times quicker than sorting whole rows."""

from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet

Rows = TypeVar("Rows", bound=QuerySet)


def first(rows: Rows, count: int) -> Rows:
    """Like `rows[:count]`."""
    return _by_id(rows, rows[:count])


class IdPaginator(Paginator):
    def _get_page(self, sliced: QuerySet, *args: Any, **kwargs: Any) -> Page:
        return Page(_by_id(self.object_list, sliced), *args, **kwargs)  # type: ignore[type-var]


def _by_id(rows: Rows, sliced: QuerySet) -> Rows:
    return rows.filter(pk__in=list(sliced.values_list("pk", flat=True)))
