"""The role check and the audit trail, for every app's services."""

from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest

from modeshift_server.teams.models import AuditEntry, Membership, Role, Team, User, Visitor


def caller(request: HttpRequest) -> User:
    """The signed-in user. Views are reached by no one else, which the type of `request.user` does not say."""
    return cast(User, request.user)


def role_in(user: Visitor, team: Team) -> Role | None:
    """The user's role in the team, or None for an outsider."""
    if not user.is_active:
        return None
    role = Membership.objects.filter(user=user.pk, team=team).order_by("id").values_list("role", flat=True).first()
    return Role(role) if role else None


def has_role(user: Visitor, team: Team, role: Role) -> bool:
    return role_in(user, team) in role.and_above()


def require_role(user: Visitor, team: Team, role: Role) -> None:
    """Raise Http404 for an outsider, and PermissionDenied for a member below `role`."""
    held = role_in(user, team)
    if held is None:
        raise Http404("Not found.")
    if held not in role.and_above():
        raise PermissionDenied(f"This needs the {role} role in {team}; yours is {held}.")


def require_operator(user: Visitor) -> None:
    if not (user.is_active and user.is_superuser):
        raise PermissionDenied("Only the site's operators may do this.")


def audit(team: Team, by: User | None, action: str, target: object, **details: Any) -> None:
    """Record an action, named like "dataset.archive". Call it in the transaction that makes the change."""
    AuditEntry.objects.create(team=team, created_by=by, action=action, target=str(target), details=details)
