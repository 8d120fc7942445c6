"""Once the wind tunnel's network is fitted: its score on every mode, and two migrations from 3% of the rows."""

from modeshift.plants.wind_tunnel import MODES
from modeshift_server.demo.wind_tunnel import MODEL
from modeshift_server.jobs.models import Job
from modeshift_server.runs.matrix import Matrix, modes_for
from modeshift_server.runs.migrating import migrate_to_modes
from modeshift_server.runs.models import Run
from modeshift_server.teams.models import Team, User

NEW_MODES = (4, 6)
SHARE = 0.03


def load(team: Team, by: User) -> None:
    fits = Run.objects.filter(team=team, name=MODEL, plugin="narx-bp")
    Job.objects.filter(run__in=fits).update(payload={"then": f"{__name__}.follow"})


def follow(run: Run) -> None:
    assert run.version and run.created_by
    modes = {mode.conditions.get("Ma"): mode for mode in modes_for([run.version], run.team)}
    for mach, rows in (MODES[number] for number in NEW_MODES):
        if mach in modes:
            params = {"rows": round(SHARE * rows)}
            migrate_to_modes(run.version, team=run.team, by=run.created_by, modes=[modes[mach]], params=params)
    Matrix.of_model(run.version.model, run.team).fill(by=run.created_by)
