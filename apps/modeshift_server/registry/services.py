"""Making, changing and deleting models and versions, and who may."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any
from uuid import uuid4

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.http import Http404

from modeshift.core import modelfile
from modeshift.core.model import Model
from modeshift.core.profile import Channel
from modeshift.errors import InputError
from modeshift_server.datasets.deletion import delete_unless_used
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.models import Mode
from modeshift_server.registry.access import require_own_mode, require_owner, require_usable
from modeshift_server.registry.models import AliasEntry, ModelVersion, RegisteredModel, Source, Tag
from modeshift_server.teams.access import audit, require_role
from modeshift_server.teams.models import Role, Team, User

MAX_NAME = 200
MAX_TAGS = 30
UNSTORABLE = re.compile(r"\\u0000|[\ud800-\udfff]")


def register(
    model: Model | bytes,
    *,
    team: Team,
    by: User,
    name: str = "",
    mode: Mode | None = None,
    parent: ModelVersion | None = None,
    **details: Any,
) -> ModelVersion:
    """Keep a model, or a model file's bytes, as the next version of the team's model `name`.

    `details` are other fields of the version, such as `note`.
    """
    require_role(by, team, Role.EDITOR)
    require_own_mode(mode, team)
    check_name(name)
    if parent:
        require_usable(parent, team, download=True)
    content = model if isinstance(model, bytes) else model.to_bytes()
    fields = examine(content) | details
    key = default_storage.save(f"models/{uuid4().hex}.msm", ContentFile(content))
    return add_version(team=team, by=by, name=name, mode=mode, parent=parent, file=key, **fields)


def upload(file: File, **details: Any) -> ModelVersion:
    """Register a `.msm` file that was made elsewhere. `details` are as for `register`."""
    if file.size > modelfile.MAX_BYTES:
        raise InputError(f"{file.name} is larger than the limit of {modelfile.MAX_BYTES >> 20} MB for a model file.")
    return register(file.read(), **details)


def examine(content: bytes) -> dict[str, Any]:
    """Check a model file, and give the fields of a version that come from it."""
    model = modelfile.load(content)
    profile = model.profile
    check_storable(profile.model_dump(), "The model's names and settings")
    return {
        "checksum": hashlib.sha256(content).hexdigest(),
        "kind": model.kind,
        "structure": model.describe(),
        "inputs": _ranges(profile.inputs),
        "outputs": _ranges(profile.outputs),
        "signal_names": "\n".join(["", *model.inputs, *model.outputs, ""]),
        "sample_time": profile.sample_time,
        "conditions": profile.conditions,
        "simulated": profile.simulated,
        "contains_rows": model.contains_rows,
        "exportable": model.can("onnx_step"),
        "origin": profile.lineage[-1].model_dump(mode="json", exclude={"parent"}) if profile.lineage else {},
    }


@transaction.atomic
def add_version(
    *,
    team: Team,
    by: User | None,
    name: str,
    parent: ModelVersion | None,
    sources: Iterable[DatasetVersion] = (),
    **fields: Any,
) -> ModelVersion:
    """Record a stored file as a version. The caller has checked access."""
    version = ModelVersion(team=team, created_by=by, parent=parent, **fields)
    if parent:
        version.parent_snapshot = snapshot(parent)
    model, _ = RegisteredModel.objects.select_for_update().get_or_create(
        team=team, name=name or _default_name(version), defaults={"created_by": by}
    )
    model.last_number += 1
    model.archived = False
    model.save(update_fields=["last_number", "archived"])
    version.model, version.number = model, model.last_number
    version.save()
    Source.objects.bulk_create(Source(team=team, version=version, data=data) for data in sources)
    audit(team, by, "version.create", version, checksum=version.checksum)
    return version


def snapshot(version: ModelVersion) -> dict[str, Any]:
    """All that another team keeps of a version."""
    return {
        "team": version.team.name,
        "name": version.model.name,
        "number": version.number,
        "checksum": version.checksum,
    }


@transaction.atomic
def update_model(model: RegisteredModel, *, by: User, tags: Sequence[str] | None = None, **changes: Any) -> None:
    """Change `name`, `description`, `archived` or the tags."""
    require_owner(model, by, Role.EDITOR)
    changes = {field: value for field, value in changes.items() if getattr(model, field) != value}
    if "name" in changes:
        check_name(changes["name"])
        if model.history.in_use().exists():  # Programs find it by name, so this is as weighty as moving an alias.
            require_owner(model, by, Role.ADMIN)
    try:
        _change(model, "model.update", by, changes)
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
    _change(version, "version.update", by, changes)


@transaction.atomic
def delete_version(version: ModelVersion, *, by: User) -> None:
    require_owner(version.model, by, Role.EDITOR)
    lock(version.model)
    audit(version.team, by, "version.delete", version, checksum=version.checksum)
    key = str(version.file)
    delete_unless_used(version)
    transaction.on_commit(lambda: default_storage.delete(key), robust=True)


@transaction.atomic
def delete_model(model: RegisteredModel, *, by: User) -> None:
    """Delete every version, children first, or none."""
    require_owner(model, by, Role.EDITOR)
    for version in lock(model).versions.order_by("-number"):
        delete_version(version, by=by)
    audit(model.team, by, "model.delete", model)
    delete_unless_used(model)


def check_name(name: str) -> None:
    if "@" in name or len(name) > MAX_NAME:
        raise InputError(f"A model's name may have {MAX_NAME} characters, and no '@', which introduces an alias.")


def check_storable(value: Any, what: str) -> None:
    """JSON can spell two kinds of character that a database cannot hold."""
    if UNSTORABLE.search(json.dumps(value, ensure_ascii=False).replace("\\\\", "")):
        raise InputError(f"{what} hold a character that is not text.")


def lock(model: RegisteredModel) -> RegisteredModel:
    """Changes to one model's versions and aliases take turns."""
    if current := RegisteredModel.objects.select_for_update().filter(pk=model.pk).first():
        return current
    raise Http404("The model has been deleted.")


def _change(row: RegisteredModel | ModelVersion, action: str, by: User, changes: dict[str, Any]) -> None:
    if changes:
        audit(row.team, by, action, row, **changes)
        type(row).objects.filter(pk=row.pk).update(**changes)
        vars(row).update(changes)


def _ranges(channels: Sequence[Channel]) -> list[dict[str, Any]]:
    return [{"name": c.name, "unit": c.unit, "low": c.low, "high": c.high} for c in channels]


def _default_name(version: ModelVersion) -> str:
    """A derived version joins its parent. Others are named by their signals, since a dataset's name is private."""
    if parent := version.parent:
        own = parent.team_id == version.team_id
        return parent.model.name if own else f"{parent.model.name[:140]} (from {parent.team.slug})"
    groups = [names for names in (version.output_names, version.input_names) if names]
    short = [", ".join(names) if len(names) <= 4 else f"{names[0]} and {len(names) - 1} more" for names in groups]
    return " from ".join(short).replace("@", " ")[:MAX_NAME].strip()
