"""Whose turn it is.

Between teams, the one with the fewest running jobs goes first, and among equals the one served longest ago. Within a
team, the job due first goes first; short jobs fall due sooner than long ones, but never pass them for ever.
"""

from collections import Counter
from datetime import UTC, datetime, timedelta
from statistics import median

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Now
from django.utils import timezone

from modeshift_server.jobs.models import BATCH, Job, State, Worker
from modeshift_server.teams.models import Team
from modeshift_server.teams.rows import lock

QUICK_SECONDS, UNKNOWN_SECONDS = 2.0, 30.0  # Assumed of a profile that has never run.
PATIENCE = 10  # A job gives way to shorter ones for about this many times its own length...
LONGEST_WAIT_SECONDS = 3600.0  # ...and for no longer than this.
NEVER = datetime.min.replace(tzinfo=UTC)


def queued() -> QuerySet[Job]:
    return Job.objects.filter(state=State.QUEUED).order_by()


def running() -> QuerySet[Job]:
    """The jobs that hold a slot."""
    return Job.objects.filter(state=State.RUNNING).exclude(kind=BATCH).order_by()


def count_by(field: str, jobs: QuerySet[Job]) -> Counter:
    return Counter(dict(jobs.order_by().values_list(field).annotate(Count("id"))))


def due_time(profile: str, *, quick: bool = False, behind: int = 0) -> datetime:
    """When a job submitted now falls due, with `behind` jobs of its batch before it.

    Spreading a batch over the time that it will take lets a colleague's single job in between.
    """
    recent = Job.objects.filter(profile=profile, state=State.SUCCEEDED).only("started", "finished")[:9]
    expected = median([job.seconds or 0.0 for job in recent] or [QUICK_SECONDS if quick else UNKNOWN_SECONDS])
    return timezone.now() + timedelta(seconds=min(PATIENCE * expected, LONGEST_WAIT_SECONDS) + behind * expected)


def teams_in_turn() -> list[int]:
    """The teams that have a job waiting and are below their limit, most deserving first."""
    starts = Job.objects.filter(team=OuterRef("pk"), started__isnull=False).order_by("-started").values("started")
    waiting = Team.objects.filter(Exists(queued().filter(team=OuterRef("pk")))).annotate(served=Subquery(starts[:1]))
    busy = count_by("team", running())
    turns = sorted((busy[team], served or NEVER, team) for team, served in waiting.values_list("pk", "served"))
    return [team for count, _, team in turns if count < settings.TEAM_RUNNING_JOBS]


def claim(worker: str) -> Job | None:
    """Start a new attempt at the most deserving job, if there is one."""
    for team in teams_in_turn():
        with transaction.atomic():
            # Claims for one team take turns, so that its limit holds exactly.
            lock(Team(pk=team))
            if running().filter(team=team).count() >= settings.TEAM_RUNNING_JOBS:
                continue
            job = queued().filter(team=team).order_by("due", "id").select_for_update(no_key=True).first()
            if job is not None:
                Job.objects.filter(pk=job.pk).update(
                    state=State.RUNNING,
                    attempt=F("attempt") + 1,
                    worker=worker,
                    touched=Now(),
                    started=Now(),
                    message="",
                )
                job.refresh_from_db()
                return job
    return None


def place_in_queue(job: Job) -> int | None:
    """1 for the job that starts next, or None if it is not waiting. An estimate: it takes teams to go in turn."""
    if job.state != State.QUEUED:
        return None
    waiting = count_by("team", queued())
    waiting.pop(job.team_id, None)
    rounds = queued().filter(Q(due__lt=job.due) | Q(due=job.due, pk__lt=job.pk), team=job.team_id).count()
    turns = teams_in_turn()
    sooner = turns[: turns.index(job.team_id)] if job.team_id in turns else turns
    return 1 + rounds + sum(min(count, rounds + (team in sooner)) for team, count in waiting.items())


def lease() -> timedelta:
    """How long a worker or a job may stay silent before it is taken for dead."""
    return timedelta(seconds=settings.JOB_LEASE_SECONDS)


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen__gte=Now() - lease())


def workers_alive() -> bool:
    return live_workers().exists()
