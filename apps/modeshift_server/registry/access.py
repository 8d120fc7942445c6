"""What a share does and does not allow."""

from django.core.exceptions import PermissionDenied

from modeshift.errors import InputError
from modeshift_server.modes.models import Mode
from modeshift_server.registry.models import ModelVersion, RegisteredModel
from modeshift_server.teams.access import require_role, role_in
from modeshift_server.teams.models import Role, Team, Visitor


def require_owner(model: RegisteredModel, user: Visitor, role: Role) -> None:
    """Like `require_role`, but someone who can see the model through a share is told why not."""
    if role_in(user, model.team) is None and RegisteredModel.objects.visible_to(user).filter(pk=model.pk).exists():
        raise PermissionDenied(f"This model is shared with you to use; only {model.team} can do this.")
    require_role(user, model.team, role)


def require_usable(version: ModelVersion, team: Team, *, download: bool = False) -> None:
    """A user who is in two teams may not carry one's model into the other."""
    this = ModelVersion.objects.filter(pk=version.pk)
    if not this.usable_by(team).exists():
        raise InputError(f"'{version}' belongs to {version.team}, and is not shared with {team}.")
    if download and not this.usable_by(team, download=True).exists():
        raise PermissionDenied(f"'{version}' is shared with {team} to view and run, not to download or migrate.")


def may_download(version: ModelVersion, user: Visitor) -> bool:
    return ModelVersion.objects.visible_to(user, download=True).filter(pk=version.pk).exists()


def require_own_mode(mode: Mode | None, team: Team) -> None:
    if mode and mode.team_id != team.pk:
        raise InputError(f"The mode '{mode}' belongs to {mode.team}, not to {team}.")
