"""Choosing a base model for a mode, and migrating one to many modes."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

from django.db.models import Q

from modeshift.core.plugin import Role as PluginRole
from modeshift.errors import InputError
from modeshift_server.jobs.models import UNFINISHED, Job
from modeshift_server.modes.models import Mode
from modeshift_server.registry.access import require_derivable, require_own_mode
from modeshift_server.registry.models import ModelVersion
from modeshift_server.runs.batches import start_batch
from modeshift_server.runs.matrix import Cell, is_current, modes_for
from modeshift_server.runs.models import Run
from modeshift_server.runs.plugins import first_plugin
from modeshift_server.runs.services import Order
from modeshift_server.teams.access import require_role
from modeshift_server.teams.models import Role, Team, User


def best_base(cells: Sequence[Cell]) -> Cell | None:
    """Which of a mode's cells to migrate from: the best, if that is of any use, or else the nearest mode's best.

    Far from home, a score shows mostly how far the levels have moved, which migration puts right first. So it tells
    which mode is nearest, but not which of that mode's versions has the best dynamics.
    """
    scored = [cell for cell in cells if cell.state == "scored" and cell.fit is not None]
    if not scored:
        return None
    best = max(scored, key=lambda cell: cell.fit or 0)
    if best.grade != "poor" or best.version.mode_id is None:
        return best
    outputs = set(best.version.output_names)
    peers = [c for c in scored if (c.version.mode_id, set(c.version.output_names)) == (best.version.mode_id, outputs)]
    return max(peers, key=lambda cell: (_fit_at_home(cell.version), cell.fit))


def migrate_to_modes(
    version: ModelVersion,
    *,
    team: Team,
    by: User,
    modes: Sequence[Mode] = (),
    params: Mapping[str, Any] | None = None,
) -> Job:
    """Queue a batch with a migration to each mode. By default: to every other mode that suits and has not had one."""
    require_role(by, team, Role.EDITOR)
    require_derivable(version, team)
    plugin = first_plugin(PluginRole.MIGRATE)
    settings = plugin.params.parse(params or {}).model_dump(mode="json")
    for mode in modes:
        require_own_mode(mode, team)
    if not modes:
        earlier = Run.objects.filter(team=team, plugin=plugin.id, used_versions=version, params=settings)
        live = list(earlier.filter(Q(job__state__in=UNFINISHED) | Q(version__archived=False)))
        others = [mode for mode in modes_for([version], team) if mode.pk != version.mode_id]
        if not others:
            raise InputError(f"{team} has no other mode with the signals, units and sample time of '{version}'.")
        modes = [mode for mode in others if not any(is_current(run, mode) for run in live)]
        if not modes:
            raise InputError(f"'{version}' has been migrated to all {len(others)} other modes already.")
    orders = [Order(plugin.id, [mode], models=[version], params=settings, label=mode.name) for mode in modes]
    where = modes[0].name if len(modes) == 1 else f"{len(modes)} modes"
    return start_batch(orders, team=team, by=by, title=f"Migrate {version} to {where}")


def _fit_at_home(version: ModelVersion) -> float:
    scores = [s for s in version.scores if (s["model"], s["horizon"]) == (version.scores[0]["model"], "free")]
    return min((s["fit"] for s in scores if s["fit"] is not None and s["rows"] != "training"), default=-inf)
