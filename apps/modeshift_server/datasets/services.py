"""What can be done with datasets, and by whom."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction
from django.http import Http404

from modeshift.data.limits import MAX_FILE_BYTES
from modeshift.data.reading import Reading
from modeshift.data.recipe import Recipe
from modeshift.data.recording import Recording
from modeshift.data.storage import from_parquet
from modeshift.errors import InputError
from modeshift_server.datasets.conversion import Facts, convert, pack
from modeshift_server.datasets.deletion import delete_unless_used
from modeshift_server.datasets.models import Dataset, DatasetShare, DatasetVersion
from modeshift_server.jobs.services import cancel_job, submit_job
from modeshift_server.teams.access import audit, require_role, role_in
from modeshift_server.teams.models import Role, Team, User

READ_JOB = "read-dataset"
READ_AT_ONCE_BYTES = 4 * 2**20
"""One request reads this much itself. The rest waits for a worker."""


def upload_limit() -> int:
    return min(MAX_FILE_BYTES, settings.MAX_UPLOAD_BYTES)


def upload(
    files: Sequence[File], *, team: Team, by: User, recipe: Recipe | None = None, **details: Any
) -> list[Dataset]:
    """Make a dataset of each file, or of none. `details` are `name`, `description` and `simulated`."""
    require_role(by, team, Role.EDITOR)
    corrections = _corrections(recipe)
    budget = READ_AT_ONCE_BYTES
    converted: list[tuple[bytes, Facts] | None] = []
    for file in files:
        if file.size > upload_limit():
            raise InputError(f"{file.name} is larger than the limit of {upload_limit() / 2**20:,.0f} MiB.")
        if _is_quick(file.size, corrections, budget):
            budget -= file.size
            converted.append(convert(file.read(), corrections, str(file.name)))
        else:
            converted.append(None)
    # Files are stored before the transaction, which on SQLite holds up every other writer.
    datasets = [_stored(file, team, by, details) for file in files]
    versions = [pair and (_keep(ContentFile(pair[0])), pair[1]) for pair in converted]
    with transaction.atomic():
        for dataset, version in zip(datasets, versions, strict=True):
            dataset.save()
            if version:
                add_version(dataset, *version, corrections, by=by)
            else:
                _read_later(dataset, corrections, by)
            audit(team, by, "dataset.upload", dataset)
    return datasets


def store_recording(recording: Recording, *, team: Team, by: User, **details: Any) -> DatasetVersion:
    """Keep a recording made in memory as a dataset. `details` are as for `upload`."""
    require_role(by, team, Role.EDITOR)
    columns = {name: name for name in (*recording.names, *recording.labels)}
    parquet, facts = pack(Reading(recording, Recipe(), len(recording), (), columns))
    name = details.get("name") or recording.name or "data"
    dataset = _stored(ContentFile(parquet, f"{name}.parquet"), team, by, {**details, "name": name})
    with transaction.atomic():
        dataset.save()
        audit(team, by, "dataset.upload", dataset)
        return add_version(dataset, str(dataset.file), facts, {}, by=by)


def reread(dataset: Dataset, recipe: Recipe, *, by: User) -> DatasetVersion | None:
    """Read the upload again with other corrections. Return the new version, or None if a job will make it."""
    require_owner(dataset, by, Role.EDITOR)
    corrections = _corrections(recipe)
    version = None
    if _is_quick(dataset.size, corrections, READ_AT_ONCE_BYTES):
        with dataset.file.open("rb") as file:
            parquet, facts = convert(file.read(), corrections, dataset.file_name)
        version = _keep(ContentFile(parquet)), facts
    with transaction.atomic():
        if _locked(dataset).reading:
            raise InputError(f"'{dataset}' is being read. Wait for that to end, or cancel it.")
        audit(dataset.team, by, "dataset.reread", dataset, recipe=corrections)
        if version:
            return add_version(dataset, *version, corrections, by=by)
        _read_later(dataset, corrections, by)
        return None


@transaction.atomic
def add_version(dataset: Dataset, key: str, facts: Facts, recipe: dict[str, Any], *, by: User | None) -> DatasetVersion:
    dataset.job = None
    dataset.simulated = _locked(dataset).simulated or facts.simulated
    dataset.save(update_fields=["job", "simulated"])
    vars(dataset).pop("newest", None)
    return dataset.versions.create(
        team=dataset.team,
        created_by=by,
        number=dataset.versions.count() + 1,
        recipe=recipe,
        file=key,
        summary=facts.summary,
        rows=facts.rows,
        sample_time=facts.sample_time,
        checksum=facts.checksum,
    )


def version_recording(version: DatasetVersion, columns: Iterable[str] | None = None) -> Recording:
    """Load a version, or only the named signals and labels. The caller has checked access."""
    if isinstance(default_storage, FileSystemStorage):
        data = from_parquet(version.file.path, columns)  # From a path, the other columns are never read.
    else:
        with version.file.open("rb") as file:
            data = from_parquet(file.read(), columns)
    return replace(data, name=str(version), simulated=version.dataset.simulated)


@transaction.atomic
def update(dataset: Dataset, *, by: User, **changes: Any) -> None:
    """Change `name`, `description`, `simulated` or `archived`."""
    require_owner(dataset, by, Role.EDITOR)
    changes = {field: value for field, value in changes.items() if getattr(dataset, field) != value}
    if changes:
        audit(dataset.team, by, "dataset.update", dataset, **changes)
        vars(dataset).update(changes)
        dataset.save(update_fields=list(changes))


@transaction.atomic
def delete(dataset: Dataset, *, by: User) -> None:
    require_owner(dataset, by, Role.EDITOR)
    keys = {str(dataset.file), *dataset.versions.values_list("file", flat=True)}
    if dataset.job and dataset.reading:
        cancel_job(dataset.job, by=by)
    audit(dataset.team, by, "dataset.delete", dataset)
    delete_unless_used(dataset)
    transaction.on_commit(lambda: list(map(default_storage.delete, keys)), robust=True)


@transaction.atomic
def share(dataset: Dataset, slug: str | None, *, by: User) -> DatasetShare:
    """Share with the team of that slug, or with everyone if it is None."""
    require_owner(dataset, by, Role.ADMIN)
    recipient = find_recipient(slug, dataset.team)
    granted, new = dataset.shares.get_or_create(recipient=recipient, defaults={"team": dataset.team, "created_by": by})
    if new:
        audit(dataset.team, by, "dataset.share", dataset, recipient=str(granted))
    return granted


@transaction.atomic
def unshare(granted: DatasetShare, *, by: User) -> None:
    require_owner(granted.dataset, by, Role.ADMIN)
    audit(granted.team, by, "dataset.unshare", granted.dataset, recipient=str(granted))
    granted.delete()


def find_recipient(slug: str | None, owner: Team) -> Team | None:
    """The team that `owner` means to share something with. None stands for everyone."""
    recipient = Team.objects.filter(slug=slug).first()
    if slug is not None and recipient is None:
        raise InputError(f"There is no team '{slug}'. Ask that team for the short name on its team page.")
    if recipient == owner:
        raise InputError(f"{owner} owns this already.")
    return recipient


def require_owner(dataset: Dataset, user: User, role: Role) -> None:
    """Like `require_role`, but someone who can see the dataset through a share is told why not."""
    if role_in(user, dataset.team) is None and Dataset.objects.visible_to(user).filter(pk=dataset.pk).exists():
        raise PermissionDenied(f"This dataset is shared with you to read; only {dataset.team} can change it.")
    require_role(user, dataset.team, role)


def require_usable(version: DatasetVersion, team: Team) -> None:
    if not DatasetVersion.objects.usable_by(team).filter(pk=version.pk).exists():
        raise InputError(f"'{version}' belongs to {version.team}, and is not shared with {team}.")


def _corrections(recipe: Recipe | None) -> dict[str, Any]:
    return recipe.model_dump(mode="json", exclude_none=True) if recipe else {}


def _is_quick(size: int, corrections: dict[str, Any], budget: int) -> bool:
    """A fine grid can make a great many rows of a small file."""
    return size <= budget and "grid" not in corrections


def _keep(file: File) -> str:
    return default_storage.save(f"datasets/{uuid4().hex}", file)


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
        file=_keep(file),
        **{**details, "name": name},
    )


def _locked(dataset: Dataset) -> Dataset:
    if current := Dataset.objects.select_for_update().filter(pk=dataset.pk).first():
        return current
    raise Http404("The dataset has been deleted.")


def _read_later(dataset: Dataset, corrections: dict[str, Any], by: User) -> None:
    title = f"Read {dataset.name}"[:200]
    dataset.job = submit_job(READ_JOB, team=dataset.team, by=by, title=title, payload={"recipe": corrections})
    dataset.save(update_fields=["job"])
