"""Once the wind tunnel's network is fitted: two migrations from 3% of the rows, then scores on every mode."""

from django.db.models import QuerySet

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
    _then_follow(Job.objects.filter(team=team, run__name=MODEL, run__plugin="narx-bp"))


def follow(run: Run) -> None:
    """Queue what comes after a run that has just made a version."""
    assert run.version and run.created_by
    base, team, by = run.version.parent or run.version, run.team, run.created_by
    left = {mode.conditions.get("Ma"): mode for mode in modes_for([base], team) if not base.children.filter(mode=mode)}
    for mach, rows in (MODES[number] for number in NEW_MODES):
        if mach in left:
            batch = migrate_to_modes(base, team=team, by=by, modes=[left[mach]], params={"rows": round(SHARE * rows)})
            _then_follow(batch.children.all())
            return
    Matrix.of_model(base.model, team).fill(by=by)


def _then_follow(jobs: QuerySet[Job]) -> None:
    jobs.update(payload={"then": f"{__name__}.follow"})
