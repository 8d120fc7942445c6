"""The state of the workers and queues, for operators. It holds counts only, and nothing of what the jobs are."""

from datetime import timedelta
from typing import Any

from django.db.models import Count, Min, Q
from django.db.models.functions import Now

from modeshift_server.jobs import queue
from modeshift_server.jobs.models import BATCH, UNFINISHED, Job, State, Worker
from modeshift_server.teams.access import require_operator
from modeshift_server.teams.models import User


def overview(*, by: User) -> dict[str, Any]:
    require_operator(by)
    busy, alive = queue.count_by("worker", queue.running()), set(queue.live_workers())
    recent = Job.objects.exclude(kind=BATCH).filter(Q(state__in=UNFINISHED) | Q(finished__gt=Now() - timedelta(days=1)))
    teams = recent.values("team__slug", "team__name").annotate(
        **{state: Count("id", filter=Q(state=state)) for state in State.values},
        oldest=Min("created", filter=Q(state=State.QUEUED)),
    )
    return {
        "workers": [{"worker": w, "alive": w in alive, "busy": busy[w.name]} for w in Worker.objects.all()],
        "queues": teams.order_by("team__name"),
    }
