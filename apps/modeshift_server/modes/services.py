"""What can be done with modes, and by whom."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from django.db import transaction

from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.drafts import Draft
from modeshift_server.modes.matching import check_alike, may_overlap, repeated_rows, same_times
from modeshift_server.modes.models import Mode, Part, PartQuerySet
from modeshift_server.modes.statistics import measure
from modeshift_server.modes.stretches import Mask, from_mask, to_mask
from modeshift_server.teams.access import audit, require_role
from modeshift_server.teams.models import Role, Team, User
from modeshift_server.teams.rows import change, delete_unless_used, differing, lock
from modeshift_server.teams.sharing import require_usable

Loader = Callable[[DatasetVersion], Recording]

NAME_LENGTH = 200
MAX_CONDITIONS = 100


@transaction.atomic
def create_modes(drafts: Sequence[Draft], *, team: Team, by: User, extend: bool = False) -> list[Mode]:
    """Keep all of the drafts, or none. Drafts of one name are joined, and with `extend` also to an existing mode."""
    _begin(team, by)
    load = _loader()
    modes: list[Mode] = []
    for draft in drafts:
        _check_name(draft.name, "A mode's name")
        _check_conditions(draft.conditions)
        details = {"conditions": draft.conditions, "description": draft.description, "created_by": by}
        mode, new = Mode.objects.get_or_create(team=team, name=draft.name, defaults=details)
        if not (new or extend or mode in modes):
            raise InputError(f"{team} already has a mode named '{mode}'. Choose another name, or add to that mode.")
        if mode.archived:
            raise InputError(f"The mode '{mode}' is archived. Restore it, or choose another name.")
        if draft.conditions and draft.conditions != mode.conditions:
            raise InputError(f"The mode '{mode}' has other conditions. Choose another name, or edit that mode.")
        for version, rows in draft.rows.items():
            _set_rows(mode, version, _rows(mode, version) | rows, load)
        audit(team, by, "mode.create" if new else "mode.add", mode)
        modes.append(mode)
    return modes


@transaction.atomic
def add_rows(mode: Mode, version: DatasetVersion, rows: Mask, *, by: User) -> None:
    _begin(mode.team, by)
    _set_rows(mode, version, _rows(mode, version) | rows, _loader())
    audit(mode.team, by, "mode.add", mode, rows=int(rows.sum()))


@transaction.atomic
def cut_rows(modes: Sequence[Mode], version: DatasetVersion, rows: Mask, *, by: User) -> int:
    """Take rows out of modes, and count those that were in one."""
    load = _loader()
    cut = np.zeros_like(rows)
    for mode in modes:
        _begin(mode.team, by)
        before = _rows(mode, version)
        if (lost := before & rows).any():
            _set_rows(mode, version, before & ~rows, load)
            audit(mode.team, by, "mode.cut", mode, stretches=from_mask(lost))
            cut |= lost
    return int(cut.sum())


@transaction.atomic
def drop_unreadable(mode: Mode, *, by: User) -> None:
    """Remove the parts whose data is no longer shared."""
    _begin(mode.team, by)
    mode.parts.exclude(pk__in=Part.objects.readable().filter(mode=mode).values("pk")).delete()
    audit(mode.team, by, "mode.cut", mode)


def movable_parts(version: DatasetVersion) -> PartQuerySet:
    """The parts that are marked on other readings of the same measurements."""
    others = [other for other in version.dataset.versions.exclude(pk=version.pk) if other.source == version.source]
    return Part.objects.filter(version__in=others).select_related("mode", "version")


@transaction.atomic
def move_modes(modes: Sequence[Mode], version: DatasetVersion, *, by: User) -> None:
    """Move the modes' stretches from other versions of a dataset to this one, keeping their times."""
    load = _loader()
    for mode in modes:
        _begin(mode.team, by)
    for part in movable_parts(version).filter(mode__in=modes):
        rows = same_times(to_mask(part.stretches, part.version.rows), part.version.load(()), load(version))
        if not rows.any():
            raise InputError(f"The mode '{part.mode}' would have no whole sample in {version}.")
        part.delete()
        _set_rows(part.mode, version, rows, load)
        audit(part.team, by, "mode.move", part.mode, version=version.number)


@transaction.atomic
def update(mode: Mode, *, by: User, **values: Any) -> None:
    """Change `name`, `description`, `conditions` or `archived`."""
    _begin(mode.team, by)
    changes = differing(mode, values)
    _check_conditions(changes.get("conditions", {}))
    if "name" in changes:
        if Mode.objects.filter(team=mode.team, name=changes["name"]).exists():
            raise InputError(f"{mode.team} already has a mode named '{changes['name']}'.")
        if mode.alias_history.in_use().exists():  # Programs ask by its name, so this is as weighty as moving an alias.
            require_role(by, mode.team, Role.ADMIN)
    change(mode, changes, "mode.update", by)


@transaction.atomic
def delete(mode: Mode, *, by: User) -> None:
    _begin(mode.team, by)
    audit(mode.team, by, "mode.delete", mode)
    delete_unless_used(mode)


def _begin(team: Team, by: User) -> None:
    """Check the role, and make a team's edits take turns so that none is lost."""
    require_role(by, team, Role.EDITOR)
    lock(team)


def _check_name(name: str, what: str) -> None:
    if not 0 < len(name) <= NAME_LENGTH or "\0" in name:
        raise InputError(f"{what} must be 1 to {NAME_LENGTH} characters of text; got {name[:NAME_LENGTH]!r}.")


def _check_conditions(conditions: dict[str, float]) -> None:
    if len(conditions) > MAX_CONDITIONS:
        raise InputError(f"A mode can have {MAX_CONDITIONS} conditions; got {len(conditions):,}.")
    for name, value in conditions.items():
        _check_name(name, "A condition's name")
        if not np.isfinite(value):
            raise InputError(f"The condition '{name}' must be a finite number; got {value}.")


def _rows(mode: Mode, version: DatasetVersion) -> Mask:
    part = mode.parts.filter(version=version).first()
    return to_mask(part.stretches if part else [], version.rows)


def _set_rows(mode: Mode, version: DatasetVersion, rows: Mask, load: Loader) -> None:
    """Make these the mode's rows of a version, but for any that it holds already from another file."""
    require_usable(version, mode.team)
    vars(mode).pop("found", None)
    for held in mode.readable_parts:
        if held.version != version and rows.any():
            check_alike(version, held.version, mode)
            if may_overlap(version, held.version):
                rows = rows & ~repeated_rows(load(version), load(held.version), _rows(mode, held.version))
    if rows.any():
        values = {"team": mode.team, "stretches": from_mask(rows), "statistics": measure(load(version), rows)}
        mode.parts.update_or_create(version=version, defaults=values)
    else:
        mode.parts.filter(version=version).delete()


def _loader() -> Loader:
    """Loads versions for one edit. It keeps two, since a mode may be made of many large files."""
    return lru_cache(2)(DatasetVersion.load)
