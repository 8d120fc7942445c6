"""Making model versions."""

import hashlib
from collections.abc import Sequence
from itertools import count
from typing import Any

from django.core.files.base import ContentFile, File
from django.db import transaction

from modeshift.core import modelfile
from modeshift.core.model import Model
from modeshift.core.profile import Channel
from modeshift.errors import InputError
from modeshift_server.modes.frozen import Marks
from modeshift_server.modes.models import Mode
from modeshift_server.registry.access import require_derivable, require_own_mode
from modeshift_server.registry.models import ModelShare, ModelVersion, RegisteredModel, Source
from modeshift_server.teams.access import audit, require_role
from modeshift_server.teams.models import Role, Team, User
from modeshift_server.teams.storage import keep, require_room
from modeshift_server.text import check_storable

MAX_NAME = 200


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
        require_derivable(parent, team)
    content = model if isinstance(model, bytes) else model.to_bytes()
    require_room(team, len(content))
    fields = examine(content) | details
    key = keep("models", ContentFile(content))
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
        "size": len(content),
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
    sources: Marks = (),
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
    Source.objects.bulk_create(Source(team=team, version=version, data=data, stretches=rows) for data, rows in sources)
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


def check_name(name: str) -> None:
    if "@" in name or len(name) > MAX_NAME:
        raise InputError(f"A model's name may have {MAX_NAME} characters, and no '@', which introduces an alias.")


def _ranges(channels: Sequence[Channel]) -> list[dict[str, Any]]:
    return [{"name": c.name, "unit": c.unit, "low": c.low, "high": c.high} for c in channels]


def _default_name(version: ModelVersion) -> str:
    """A derived version joins its parent. Others are named by their signals, since a dataset's name is private."""
    if parent := version.parent:
        own = parent.team_id == version.team_id
        return parent.model.name if own else f"{parent.model.name[:140]} (from {parent.team.slug})"
    groups = [names for names in (version.output_names, version.input_names) if names]
    short = [", ".join(names) if len(names) <= 4 else f"{names[0]} and {len(names) - 1} more" for names in groups]
    name = " from ".join(short).replace("@", " ")[: MAX_NAME - 10].strip()
    # A shared model is passed over: joining it would show other teams a version that nobody chose to share.
    shared = set(ModelShare.objects.filter(team=version.team).values_list("subject__name", flat=True))
    return next(each for n in count(1) if (each := name if n == 1 else f"{name} ({n})") not in shared)
