"""A team's stored bytes: keeping them, counting them against its limit, and removing them with their rows."""

from typing import Any
from uuid import uuid4

from django.apps import apps
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.template.defaultfilters import filesizeformat

from modeshift.errors import InputError
from modeshift_server.teams.models import Team, TeamOwned


class Stored(TeamOwned):
    """A row that takes up storage. No other row may name its files, since they are deleted with it."""

    size = models.BigIntegerField(default=0, editable=False, help_text="In bytes.")

    class Meta:
        abstract = True

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        post_delete.connect(_delete_files, sender=cls)


def keep(folder: str, file: File) -> str:
    """Store a file under a new key. Do it before any transaction, which on SQLite holds up every other writer."""
    return default_storage.save(f"{folder}/{uuid4().hex}", file)


def used(team: Team) -> int:
    tables = (model._base_manager for model in apps.get_models() if issubclass(model, Stored))
    return sum(int(rows.filter(team=team).aggregate(total=models.Sum("size", default=0))["total"]) for rows in tables)


def require_room(team: Team, size: int = 0) -> None:
    """Call it before starting anything that stores. What has started may pass the limit, so that nothing is lost."""
    held, limit = used(team), settings.TEAM_STORAGE_BYTES
    if held + size > limit:
        needs = f", and this needs {filesizeformat(size)}" if size else ""
        raise InputError(
            f"{team} uses {filesizeformat(held)} of its {filesizeformat(limit)} of storage{needs}. "
            "Delete datasets, jobs or streams, or ask an operator to raise MODESHIFT_TEAM_STORAGE_GB."
        )


def _delete_files(instance: Stored, **kwargs: Any) -> None:
    for field in instance._meta.concrete_fields:
        if isinstance(field, models.FileField) and (key := str(getattr(instance, field.name))):
            transaction.on_commit(lambda key=key: default_storage.delete(key), robust=True)  # type: ignore[misc]
