"""Changing and deleting datasets, and who may."""

from typing import Any

from django.db import transaction

from modeshift_server.datasets.models import Dataset
from modeshift_server.jobs.services import cancel_job
from modeshift_server.teams.access import audit
from modeshift_server.teams.models import Role, User
from modeshift_server.teams.rows import change, delete_unless_used
from modeshift_server.teams.sharing import require_owner


@transaction.atomic
def update(dataset: Dataset, *, by: User, **values: Any) -> None:
    """Change `name`, `description`, `simulated` or `archived`."""
    require_owner(dataset, by, Role.EDITOR)
    change(dataset, values, "dataset.update", by)


@transaction.atomic
def delete(dataset: Dataset, *, by: User) -> None:
    """With its files, and the team's finished jobs on it, whose results hold its rows."""
    require_owner(dataset, by, Role.EDITOR)
    if reading := dataset.job:
        cancel_job(reading, by=by)
    audit(dataset.team, by, "dataset.delete", dataset)
    delete_unless_used(dataset)
    if reading and reading.done:  # Its error may quote the file.
        reading.delete()
