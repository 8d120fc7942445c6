"""How an attempt ends. Every change is fenced: it applies only if the row is still as the caller last saw it."""

import logging
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from modeshift_server.jobs import queue
from modeshift_server.jobs.broker import wake_worker
from modeshift_server.jobs.handlers import HANDLERS
from modeshift_server.jobs.models import UNFINISHED, Job, State

logger = logging.getLogger(__name__)

MAX_LOST_ATTEMPTS = 3


def fenced(job: Job) -> QuerySet[Job]:
    """The job's row, unless its state or attempt has moved on."""
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, state=job.state)


def lock_batch(job: Job) -> Job | None:
    """Lock a job's batch, if it has one, before the job itself. In that order there is no deadlock."""
    return Job.objects.select_for_update(no_key=True).filter(pk=job.parent_id).first() if job.parent_id else None


@transaction.atomic
def finish(job: Job, state: State, *, stored: Any = None, **fields: Any) -> None:
    """Put the job in a final state, together with its result. A job that was asked to stop ends as cancelled."""
    batch = lock_batch(job)
    row = fenced(job).select_for_update(no_key=True).first()
    if row is None:
        return
    if row.cancel_requested:
        state, fields["error"] = State.CANCELLED, ""
    if state == State.SUCCEEDED:
        fields |= {"progress": 1.0, "message": ""}
    fenced(job).update(state=state, finished=Now(), **fields)
    row.refresh_from_db()
    if state == State.SUCCEEDED:
        HANDLERS[row.kind].commit(row, stored)
    if batch:
        follow_children(batch)
    facts = {"job": row.pk, "attempt": row.attempt, "kind": row.kind, "team": row.team_id, "seconds": row.seconds}
    logger.info("Job %s %s", row.pk, state, extra={**facts, "state": state})


def follow_children(batch: Job) -> None:
    """Bring a locked batch's progress and state in line with its jobs."""
    counts = queue.count_by("state", batch.children.all())
    total, left = counts.total(), sum(counts[state] for state in UNFINISHED)
    batch.progress = 1 - left / total if total else 1.0
    batch.message = f"{total - left} of {total} jobs finished"
    if not left:
        batch.finished = Now()
        if batch.cancel_requested or counts[State.CANCELLED] == total:
            batch.state = State.CANCELLED
        elif counts[State.FAILED]:
            batch.state, batch.error = State.FAILED, f"{counts[State.FAILED]} of {total} jobs failed."
        else:
            batch.state = State.SUCCEEDED
    batch.save(update_fields=["progress", "message", "finished", "state", "error"])


def requeue(job: Job, message: str, *, lost: bool = False) -> None:
    """Give up this attempt, so that any worker can start another."""
    waiting = {"state": State.QUEUED, "started": None, "worker": "", "progress": 0.0, "message": message}
    if fenced(job).filter(cancel_requested=False).update(**waiting, lost_attempts=F("lost_attempts") + int(lost)):
        transaction.on_commit(wake_worker)
    else:
        finish(job, State.CANCELLED)


def reap() -> None:
    """Take back the jobs whose workers have gone silent."""
    for job in queue.running().filter(touched__lt=Now() - queue.lease()):
        logger.warning("Job %s lost worker %s", job.pk, job.worker, extra={"job": job.pk, "attempt": job.attempt})
        if job.lost_attempts + 1 < MAX_LOST_ATTEMPTS:
            requeue(job, "Its worker stopped answering, so it will start again.", lost=True)
        else:
            finish(job, State.FAILED, error=f"The job lost its worker {MAX_LOST_ATTEMPTS} times, and was given up.")
