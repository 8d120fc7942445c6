"""What a page offers to its user. The services decide what is allowed."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest

from modeshift_server.teams.access import caller, role_in
from modeshift_server.teams.models import Role, Team


def can_create(request: HttpRequest) -> bool:
    """Whether there is a team in which the user may upload and start jobs."""
    return caller(request).teams(Role.EDITOR).exists()


def teams_to_create_in(request: HttpRequest, doing: str) -> QuerySet[Team]:
    if not (teams := caller(request).teams(Role.EDITOR)):
        raise PermissionDenied(f"{doing} needs the editor role in a team. The team's admin can give you that.")
    return teams


def rights(request: HttpRequest, team: Team) -> dict[str, bool]:
    """For the page of something that `team` owns."""
    role = role_in(request.user, team)
    can_edit = role in Role.EDITOR.and_above()
    return {
        "is_member": role is not None,
        "can_edit": can_edit,
        "is_admin": role == Role.ADMIN,
        "can_create": can_edit or can_create(request),
    }
