"""Changing and deleting models and versions, and who may."""

from collections.abc import Sequence
from typing import Any

from django.db import IntegrityError, transaction

from modeshift.errors import InputError
from modeshift_server.registry.models import AliasEntry, ModelVersion, RegisteredModel, Tag
from modeshift_server.registry.publishing import check_name
from modeshift_server.teams.access import audit
from modeshift_server.teams.models import Role, User
from modeshift_server.teams.rows import change, delete_unless_used, differing, lock
from modeshift_server.teams.sharing import require_owner

MAX_TAGS = 30


@transaction.atomic
def update_model(model: RegisteredModel, *, by: User, tags: Sequence[str] | None = None, **values: Any) -> None:
    """Change `name`, `description`, `archived` or the tags."""
    require_owner(model, by, Role.EDITOR)
    changes = differing(model, values)
    if "name" in changes:
        check_name(changes["name"])
        if model.history.in_use().exists():  # Programs find it by name, so this is as weighty as moving an alias.
            require_owner(model, by, Role.ADMIN)
    try:
        change(model, changes, "model.update", by)
    except IntegrityError:
        raise InputError(f"{model.team} already has a model named '{changes['name']}'.") from None
    if tags is not None:
        names = {tag.strip().lower() for tag in tags} - {""}
        if len(names) > MAX_TAGS or any(len(name) > 50 for name in names):
            raise InputError(f"A model may have {MAX_TAGS} tags, of up to 50 characters each.")
        lock(model).tags.all().delete()
        Tag.objects.bulk_create(Tag(team=model.team, created_by=by, model=model, name=name) for name in names)


@transaction.atomic
def update_version(version: ModelVersion, *, by: User, **changes: Any) -> None:
    """Change `note` or `archived`. Nothing else about a version can change."""
    require_owner(version.model, by, Role.EDITOR)
    lock(version.model)
    if changes.get("archived") and (alias := AliasEntry.objects.in_use().filter(version=version).first()):
        raise InputError(f"'{version}' is in use as '{alias}'. Move or retire that alias first.")
    change(version, changes, "version.update", by)


@transaction.atomic
def delete_version(version: ModelVersion, *, by: User) -> None:
    require_owner(version.model, by, Role.EDITOR)
    lock(version.model)
    audit(version.team, by, "version.delete", version, checksum=version.checksum)
    delete_unless_used(version)


@transaction.atomic
def delete_model(model: RegisteredModel, *, by: User) -> None:
    """Delete every version, children first, or none."""
    require_owner(model, by, Role.EDITOR)
    for version in lock(model).versions.order_by("-number"):
        delete_version(version, by=by)
    audit(model.team, by, "model.delete", model)
    delete_unless_used(model)
