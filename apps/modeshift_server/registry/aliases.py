"""Aliases such as `production`: one version for each mode, with every move on record."""

import re
from datetime import datetime
from typing import Any

from django.db import transaction
from django.http import Http404
from django.utils import timezone

from modeshift.data.recording import quoted
from modeshift.errors import InputError
from modeshift_server.modes.models import Mode
from modeshift_server.registry.access import require_own_mode
from modeshift_server.registry.models import AliasEntry, AliasRequest, ModelVersion, RegisteredModel
from modeshift_server.teams.access import audit
from modeshift_server.teams.models import Role, User, Visitor
from modeshift_server.teams.rows import lock
from modeshift_server.teams.sharing import require_owner

LATEST = "latest"
ALIAS = re.compile(r"[a-z][a-z0-9_-]{0,49}")
NUMBER = re.compile(r"v?([0-9]{1,9})")
REFERENCE = re.compile(r"(?P<team>[^/]+)/(?P<name>[^@]+)@(?P<alias>[^@]+)")


@transaction.atomic
def set_alias(
    version: ModelVersion,
    alias: str,
    *,
    by: User,
    reason: str,
    mode: Mode | None = None,
    requested_by: User | None = None,
) -> AliasEntry:
    """Point an alias at a version, in `mode` or else in the version's own."""
    require_owner(version.model, by, Role.ADMIN)
    mode = mode or version.mode
    current = _current(version.model, alias, mode)
    _check_move(version, alias, mode, current)
    return _record(version.model, alias, mode, by, reason, version=version, fallback=current, requested_by=requested_by)


@transaction.atomic
def roll_back(entry: AliasEntry, *, by: User, reason: str) -> AliasEntry:
    """Undo the move that `entry` records. Doing so again goes further back."""
    _require_current(entry, by)
    if not (earlier := entry.fallback) or not earlier.version:
        raise InputError(f"'{entry}' has no earlier version to go back to. Retire it instead.")
    ModelVersion.objects.filter(pk=earlier.version.pk).update(archived=False)
    fields = {"version": earlier.version, "fallback": earlier.fallback, "is_rollback": True}
    return _record(entry.model, entry.alias, entry.mode, by, reason, **fields)


@transaction.atomic
def retire(entry: AliasEntry, *, by: User, reason: str) -> AliasEntry:
    """Leave the alias with no version in this mode."""
    _require_current(entry, by)
    if not entry.version:
        raise InputError(f"'{entry}' is retired already.")
    return _record(entry.model, entry.alias, entry.mode, by, reason, version=None, fallback=entry)


@transaction.atomic
def request_alias(
    version: ModelVersion, alias: str, *, by: User, reason: str, mode: Mode | None = None
) -> AliasRequest:
    """Ask the team's admins to do `set_alias`."""
    require_owner(version.model, by, Role.EDITOR)
    mode = mode or version.mode
    _check_move(version, alias, mode, _current(version.model, alias, mode))
    _check_reason(reason)
    request, new = version.requests.get_or_create(
        alias=alias,
        mode=mode,
        state=AliasRequest.State.OPEN,
        defaults={"team": version.team, "created_by": by, "reason": reason},
    )
    if not new:
        raise InputError(f"{request.created_by} has already asked for {request}.")
    audit(version.team, by, "alias.request", request, reason=reason)
    return request


@transaction.atomic
def decide(request: AliasRequest, *, by: User, approve: bool, answer: str = "") -> None:
    """Admins approve or decline. Whoever asked may also decline, to withdraw the request."""
    withdrawn = not approve and request.created_by_id == by.pk
    require_owner(request.version.model, by, Role.VIEWER if withdrawn else Role.ADMIN)
    lock(request.version.model)
    request.refresh_from_db()
    if request.state != AliasRequest.State.OPEN:
        raise InputError(f"This request has already been {request.state}, by {request.decided_by}.")
    if approve:
        reason = "\n".join(filter(None, [request.reason, answer]))
        set_alias(
            request.version, request.alias, by=by, reason=reason, mode=request.mode, requested_by=request.created_by
        )
    request.state = AliasRequest.State.APPROVED if approve else AliasRequest.State.DECLINED
    request.decided, request.decided_by, request.answer = timezone.now(), by, answer
    request.save()
    audit(request.team, by, "alias.approve" if approve else "alias.decline", request, answer=answer)


def resolve(reference: str, *, user: Visitor, mode: str = "", at: datetime | None = None) -> ModelVersion:
    """The version that `team/name@alias` means, or meant at a time, in the mode of this name.

    A number or `latest` may stand for the alias. One mode's version never stands in for another's.
    """
    if not (parts := REFERENCE.fullmatch(reference)):
        raise InputError(f"Name a model as team/name@alias, team/name@3 or team/name@latest; got '{reference}'.")
    model = RegisteredModel.objects.visible_to(user).filter(team__slug=parts["team"], name=parts["name"]).first()
    if model is None:
        raise Http404(f"There is no model '{parts['team']}/{parts['name']}' that you can see.")
    alias = parts["alias"]
    rows: Any = model.history.filter(alias=alias)
    if number := NUMBER.fullmatch(alias):
        rows = model.versions.filter(number=number[1])
    elif alias == LATEST:
        rows = model.versions.filter(archived=False)
    if at:
        rows = rows.filter(created__lte=at)
    field = "pk" if rows.model is ModelVersion else "version"
    newest = dict(rows.order_by("id").values_list("mode__name", field))
    by_mode = {name or "": version for name, version in newest.items()}  # Retired modes count: None.
    if not mode and len(by_mode) == 1:
        [mode] = by_mode
    if by_mode.get(mode):
        return model.versions.select_related("team", "mode").get(pk=by_mode[mode])
    if by_mode and not mode and "" not in by_mode:
        raise InputError(f"'{reference}' has been set for each of the modes {quoted(sorted(by_mode))}. Name one.")
    where = f" in the mode '{mode}'" if mode else ""
    raise Http404(f"'{reference}' had no version{where} then." if at else f"'{reference}' has no version{where}.")


def in_use_at(model: RegisteredModel, moment: datetime) -> list[AliasEntry]:
    """Where each alias pointed, in each mode, at that time."""
    moves = model.history.filter(created__lte=moment).select_related("mode", "version").order_by("id")
    return [entry for entry in {(move.alias, move.mode_id): move for move in moves}.values() if entry.version]


def _current(model: RegisteredModel, alias: str, mode: Mode | None) -> AliasEntry | None:
    return lock(model).history.filter(alias=alias, mode=mode, current=True).first()


def _require_current(entry: AliasEntry, by: User) -> None:
    require_owner(entry.model, by, Role.ADMIN)
    if _current(entry.model, entry.alias, entry.mode) != entry:
        raise InputError(f"'{entry}' has moved since. Look at where it points now.")


def _check_move(version: ModelVersion, alias: str, mode: Mode | None, current: AliasEntry | None) -> None:
    require_own_mode(mode, version.team)
    if not ALIAS.fullmatch(alias) or NUMBER.fullmatch(alias) or alias == LATEST:
        raise InputError(
            "An alias is a word such as 'production': small letters, digits, - and _, but not 'latest' or like 'v2'."
        )
    if ModelVersion.objects.filter(pk=version.pk, archived=True).exists():
        raise InputError(f"'{version}' is archived. Restore it first.")
    if current and current.version == version:
        raise InputError(f"'{version}' is '{current}' already.")


def _check_reason(reason: str) -> None:
    if not reason.strip():
        raise InputError("Give a reason, for the record.")


def _record(model: RegisteredModel, alias: str, mode: Mode | None, by: User, reason: str, **fields: Any) -> AliasEntry:
    _check_reason(reason)
    model.history.filter(alias=alias, mode=mode, current=True).update(current=False)
    entry = model.history.create(team=model.team, created_by=by, alias=alias, mode=mode, reason=reason, **fields)
    audit(model.team, by, "alias.move", f"{model}@{entry}", to=entry.version and entry.version.number, reason=reason)
    return entry
