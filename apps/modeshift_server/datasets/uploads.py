"""Making datasets, and their versions, from files."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import PurePath
from typing import Any, NamedTuple

from django.conf import settings
from django.core.files.base import ContentFile, File
from django.db import transaction

from modeshift.data import limits
from modeshift.data.reading import Reading
from modeshift.data.recipe import Recipe
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift_server.datasets.conversion import Facts, convert, pack
from modeshift_server.datasets.models import Dataset, DatasetVersion
from modeshift_server.jobs.services import submit_job
from modeshift_server.teams.access import audit, require_role
from modeshift_server.teams.models import Role, Team, User
from modeshift_server.teams.rows import lock
from modeshift_server.teams.sharing import require_owner
from modeshift_server.teams.storage import keep, require_room

READ_JOB = "read-dataset"
READ_AT_ONCE_BYTES = 4 * 2**20
"""One request reads this much itself. The rest waits for a worker."""


class VersionFile(NamedTuple):
    key: str
    facts: Facts


def upload_limit() -> int:
    return min(limits.MAX_FILE_BYTES, settings.MAX_UPLOAD_BYTES)


def upload(
    files: Sequence[File], *, team: Team, by: User, recipe: Recipe | None = None, **details: Any
) -> list[Dataset]:
    """Make a dataset of each file, or of none. `details` are `name`, `description` and `simulated`."""
    require_role(by, team, Role.EDITOR)
    require_room(team, sum(file.size for file in files))
    corrections = _corrections(recipe)
    budget = READ_AT_ONCE_BYTES
    converted: list[tuple[bytes, Facts] | None] = []
    for file in files:
        if file.size > upload_limit():
            raise InputError(f"{file.name} is larger than the limit of {upload_limit() / 2**20:,.0f} MiB.")
        if file.size <= budget:
            budget -= file.size
            converted.append(_convert_now(file.read(), corrections, str(file.name)))
        else:
            converted.append(None)
    datasets = [_stored(file, team, by, details) for file in files]
    versions = [_kept(*pair) if pair else None for pair in converted]
    with transaction.atomic():
        for dataset, version in zip(datasets, versions, strict=True):
            dataset.save()
            audit(team, by, "dataset.upload", dataset)
            _add_or_queue(dataset, version, corrections, by)
    return datasets


def store_recording(recording: Recording, *, team: Team, by: User, **details: Any) -> DatasetVersion:
    """Keep a recording made in memory as a dataset. `details` are as for `upload`."""
    require_role(by, team, Role.EDITOR)
    columns = {name: name for name in (*recording.names, *recording.labels)}
    parquet, facts = pack(Reading(recording, Recipe(), len(recording), (), columns))
    require_room(team, len(parquet))
    name = details.get("name") or recording.name or "data"
    dataset = _stored(ContentFile(parquet, f"{name}.parquet"), team, by, {**details, "name": name})
    version = _kept(parquet, facts)
    with transaction.atomic():
        dataset.save()
        audit(team, by, "dataset.upload", dataset)
        return add_version(dataset, version, {}, by=by)


def reread(dataset: Dataset, recipe: Recipe, *, by: User) -> DatasetVersion | None:
    """Read the upload again with other corrections. Return the new version, or None if a job will make it."""
    require_owner(dataset, by, Role.EDITOR)
    require_room(dataset.team)
    corrections = _corrections(recipe)
    version = None
    if dataset.size <= READ_AT_ONCE_BYTES:
        with dataset.file.open("rb") as file:
            if converted := _convert_now(file.read(), corrections, dataset.file_name):
                version = _kept(*converted)
    with transaction.atomic():
        if lock(dataset).reading:
            raise InputError(f"'{dataset}' is being read. Wait for that to end, or cancel it.")
        audit(dataset.team, by, "dataset.reread", dataset, recipe=corrections)
        return _add_or_queue(dataset, version, corrections, by)


@transaction.atomic
def add_version(dataset: Dataset, file: VersionFile, recipe: dict[str, Any], *, by: User | None) -> DatasetVersion:
    facts = asdict(file.facts)
    dataset.job = None
    dataset.simulated = facts.pop("simulated") | lock(dataset).simulated
    dataset.save(update_fields=["job", "simulated"])
    vars(dataset).pop("newest", None)
    number = dataset.versions.count() + 1
    return dataset.versions.create(
        team=dataset.team, created_by=by, number=number, recipe=recipe, file=file.key, **facts
    )


def _add_or_queue(
    dataset: Dataset, file: VersionFile | None, corrections: dict[str, Any], by: User
) -> DatasetVersion | None:
    if file:
        return add_version(dataset, file, corrections, by=by)
    dataset.job = submit_job(READ_JOB, team=dataset.team, by=by, title=f"Read {dataset}", payload=corrections)
    dataset.save(update_fields=["job"])
    return None


def _corrections(recipe: Recipe | None) -> dict[str, Any]:
    return recipe.model_dump(mode="json", exclude_none=True) if recipe else {}


def _convert_now(content: bytes, corrections: dict[str, Any], name: str) -> tuple[bytes, Facts] | None:
    """None if the file is for a worker after all: compression or a fine grid can make a great deal of a small one."""
    with suppress(limits.TooLarge), limits.lowered():
        return convert(content, corrections, name)
    return None


def _kept(parquet: bytes, facts: Facts) -> VersionFile:
    return VersionFile(keep("datasets", ContentFile(parquet)), facts)


def _stored(file: File, team: Team, by: User, details: dict[str, Any]) -> Dataset:
    """An unsaved dataset, with its bytes in storage."""
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    name = details.get("name") or PurePath(str(file.name)).stem[:200]
    return Dataset(
        team=team,
        created_by=by,
        file_name=str(file.name),
        size=file.size,
        checksum=digest.hexdigest(),
        file=keep("datasets", file),
        **{**details, "name": name},
    )
