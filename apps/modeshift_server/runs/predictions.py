"""Predicting rows that come with a request: at once if they are few, or else as a job."""

from modeshift.core.plugin import Role as PluginRole
from modeshift.core.prediction import Horizon, Prediction, align, predict
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift_server.registry.files import load_model
from modeshift_server.registry.models import ModelVersion
from modeshift_server.runs.models import Run
from modeshift_server.runs.plugins import first_plugin
from modeshift_server.runs.services import Order, start_run
from modeshift_server.teams.models import Role, Team, User

CELLS_AT_ONCE = 200_000
"""Rows, times outputs, times the steps of the horizon."""


def predict_rows(
    version: ModelVersion, data: Recording, *, by: User, horizon: Horizon = "free", warmup: int | None = None
) -> Prediction | Run:
    """Anyone who can see a version may do this."""
    model = load_model(version)
    steps = horizon if isinstance(horizon, int) and horizon < len(data) else 1
    if len(data) * len(model.outputs) * steps <= CELLS_AT_ONCE:
        return predict(model, data, horizon, warmup)
    align(model, data)  # Wrong names, units and sample times are refused now, not by the job.
    plugin = first_plugin(PluginRole.SIMULATE)
    order = Order(plugin.id, models=[version], upload=data, params={"horizon": horizon, "warmup": warmup})
    return start_run(order, team=_team_for(version, by), by=by, role=Role.VIEWER)


def _team_for(version: ModelVersion, user: User) -> Team:
    """The user's team that owns the version, or else the first with which it is shared."""
    teams = sorted(user.teams(), key=lambda team: team != version.team)
    if team := next((team for team in teams if ModelVersion.objects.usable_by(team).filter(pk=version.pk)), None):
        return team
    raise InputError("So many rows need a job, and a job needs a team. Join one, or send fewer rows.")
