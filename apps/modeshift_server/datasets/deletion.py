"""Deleting a row that others may depend on."""

from typing import Any

from django.db import models
from django.db.models.deletion import Collector

from modeshift.errors import InputError

MOST_NAMED = 10


def protect_within_team(collector: Collector, field: Any, dependants: models.QuerySet, using: str) -> None:
    """An `on_delete` rule: the owner's own rows prevent deletion, and other teams' rows go with it."""
    if own := dependants.filter(team=models.F(f"{field.name}__team")).defer(None):
        models.PROTECT(collector, field, own, using)
    models.CASCADE(collector, field, dependants, using)


def delete_unless_used(row: models.Model) -> None:
    try:
        row.delete()
    except models.ProtectedError as refusal:
        users = sorted({f"{user._meta.verbose_name} '{user}'" for user in refusal.protected_objects})
        more = f" and {len(users) - MOST_NAMED} more" if len(users) > MOST_NAMED else ""
        raise InputError(
            f"'{row}' cannot be deleted: it is used by {', '.join(users[:MOST_NAMED])}{more}. Archive it instead."
        ) from None
