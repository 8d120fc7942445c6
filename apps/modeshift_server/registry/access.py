"""What a share does and does not allow."""

from django.core.exceptions import PermissionDenied

from modeshift.errors import InputError
from modeshift_server.modes.models import Mode
from modeshift_server.registry.models import ModelVersion
from modeshift_server.teams.models import Team, Visitor
from modeshift_server.teams.sharing import require_usable


def require_derivable(version: ModelVersion, team: Team) -> None:
    require_usable(version, team)
    if not ModelVersion.objects.usable_by(team, download=True).filter(pk=version.pk).exists():
        raise PermissionDenied(f"'{version}' is shared with {team} to view and run, not to download or migrate.")


def may_download(version: ModelVersion, user: Visitor) -> bool:
    return ModelVersion.objects.visible_to(user, download=True).filter(pk=version.pk).exists()


def require_own_mode(mode: Mode | None, team: Team) -> None:
    if mode and mode.team_id != team.pk:
        raise InputError(f"The mode '{mode}' belongs to {mode.team}, not to {team}.")
