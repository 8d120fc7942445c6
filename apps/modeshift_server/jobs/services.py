"""What users can do with jobs."""

from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from modeshift.errors import InputError
from modeshift_server.jobs import lifecycle, queue
from modeshift_server.jobs.broker import wake_worker
from modeshift_server.jobs.models import BATCH, UNFINISHED, Job, State
from modeshift_server.teams.access import audit, require_role
from modeshift_server.teams.models import Role, Team, User
from modeshift_server.teams.rows import delete_unless_used, lock


def submit_job(
    kind: str,
    *,
    team: Team,
    by: User,
    title: str,
    payload: dict[str, Any] | None = None,
    parent: Job | None = None,
    profile: str = "",
    quick: bool = False,
    role: Role = Role.EDITOR,
) -> Job:
    """Queue a job. No worker sees it before the surrounding transaction commits.

    `profile` names jobs that take about as long as each other, so that the queue can tell short from long. Until
    one has run, it goes by `quick`.
    """
    require_role(by, team, role)
    if queue.queued().filter(team=team).count() >= settings.TEAM_QUEUED_JOBS:
        raise InputError(
            f"{team} has reached its limit of {settings.TEAM_QUEUED_JOBS:,} waiting jobs. Wait, or cancel some."
        )
    profile = f"{kind}:{profile}"[:100]
    behind = parent.children.count() if parent else 0
    job = Job.objects.create(
        kind=kind,
        team=team,
        created_by=by,
        title=title[:200],
        payload=payload or {},
        parent=parent,
        profile=profile,
        due=queue.due_time(profile, quick=quick, behind=behind),
    )
    if behind < settings.TEAM_RUNNING_JOBS:  # A woken worker goes on to the rest of a batch by itself.
        transaction.on_commit(wake_worker)
    return job


def create_batch(*, team: Team, by: User, title: str) -> Job:
    """Make a parent row. Submit its jobs in the same transaction, or it could end with the first of them."""
    require_role(by, team, Role.EDITOR)
    return Job.objects.create(
        kind=BATCH, team=team, created_by=by, title=title[:200], state=State.RUNNING, started=timezone.now()
    )


@transaction.atomic
def cancel_job(job: Job, *, by: User) -> None:
    """Stop a job, or all of a batch: at once if it waits, within seconds if it runs. A finished one stays as it is."""
    if not _take(job, by).done:
        # Once flagged, the rows are locked, so no worker can claim one before it is finished below.
        affected = Job.objects.filter(pk=job.pk) | job.children.all()
        affected.filter(state__in=UNFINISHED).update(cancel_requested=True)
        for waiting in affected.filter(state=State.QUEUED):
            lifecycle.finish(waiting, State.CANCELLED)
        audit(job.team, by, "job.cancel", job, id=job.pk)
    job.refresh_from_db()


@transaction.atomic
def delete_job(job: Job, *, by: User) -> None:
    """Delete a finished job, or all of a batch, with its results. The job behind a model version stays."""
    if not _take(job, by).done:
        raise InputError(f"'{job}' has not finished. Cancel it first.")
    audit(job.team, by, "job.delete", job, id=job.pk)
    delete_unless_used(job)
    Job.objects.filter(pk=job.parent_id or 0, children=None).delete()


def _take(job: Job, by: User) -> Job:
    """Lock the job for an editor, or for whoever started it."""
    require_role(by, job.team, Role.VIEWER if job.created_by_id == by.pk else Role.EDITOR)
    lifecycle.lock_batch(job)
    return lock(job)
