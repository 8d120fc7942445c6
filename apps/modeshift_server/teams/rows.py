"""Locking, changing and deleting rows, for every app's services."""

from typing import Any, TypeVar

from django.db import models
from django.db.models.deletion import Collector
from django.http import Http404

from modeshift.errors import InputError
from modeshift_server.teams.access import audit
from modeshift_server.teams.models import TeamOwned, User

Row = TypeVar("Row", bound=models.Model)

MOST_NAMED = 10


def lock(row: Row) -> Row:
    """The row as it is now. Others who lock it wait until this transaction ends."""
    if current := row._meta.base_manager.select_for_update(no_key=True).filter(pk=row.pk).first():
        return current
    raise Http404(f"The {row._meta.verbose_name} has been deleted.")


def differing(row: models.Model, values: dict[str, Any]) -> dict[str, Any]:
    return {field: value for field, value in values.items() if getattr(row, field) != value}


def change(row: TeamOwned, values: dict[str, Any], action: str, by: User) -> None:
    """Save and audit those values that are new."""
    if changes := differing(row, values):
        audit(row.team, by, action, row, **changes)
        row._meta.base_manager.filter(pk=row.pk).update(**changes)
        vars(row).update(changes)


def delete_unless_used(row: models.Model) -> None:
    try:
        row.delete()
    except models.ProtectedError as refusal:
        users = sorted({f"{user._meta.verbose_name} '{user}'" for user in refusal.protected_objects})
        more = f" and {len(users) - MOST_NAMED} more" if len(users) > MOST_NAMED else ""
        remedy = " Archive it instead." if hasattr(row, "archived") else ""
        raise InputError(
            f"'{row}' cannot be deleted: it is used by {', '.join(users[:MOST_NAMED])}{more}.{remedy}"
        ) from None


def within_team(field: models.Field, dependants: models.QuerySet) -> models.QuerySet:
    """Those dependants that belong to the same team as the row that `field` points at."""
    return dependants.filter(team=models.F(f"{field.name}__team")).defer(None)


def protect_within_team(collector: Collector, field: Any, dependants: models.QuerySet, using: str) -> None:
    """An `on_delete` rule: the owner's own rows prevent deletion. Other teams' lose the link, or go if they need it."""
    if own := within_team(field, dependants):
        models.PROTECT(collector, field, own, using)
    (models.SET_NULL if field.null else models.CASCADE)(collector, field, dependants, using)
