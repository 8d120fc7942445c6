"""Simulated plants for a new site. Each plant's module has `load(team, by)`, which the `demo` command calls once."""

from modeshift.data.recording import Recording
from modeshift_server.datasets.uploads import store_recording
from modeshift_server.jobs.models import Job
from modeshift_server.modes.drafts import from_stretches
from modeshift_server.modes.models import Mode
from modeshift_server.modes.services import create_modes
from modeshift_server.runs.models import Run
from modeshift_server.teams.models import Team, User

LEADING_RUN = "demo-run"
"""The kind of a job that, once it has made its version, leads on to more."""


def add_mode(recording: Recording, team: Team, by: User, *, dataset: str, description: str) -> Mode:
    """Keep a recording as a simulated dataset, and the whole of it as a mode with its name and conditions."""
    version = store_recording(recording, team=team, by=by, name=dataset, description=description, simulated=True)
    [mode] = create_modes([from_stretches(version, recording.name, None, dict(recording.conditions))], team=team, by=by)
    return mode


def make_leading(run: Run) -> None:
    """Call it in the transaction that queues the run."""
    Job.objects.filter(pk=run.pk).update(kind=LEADING_RUN)
