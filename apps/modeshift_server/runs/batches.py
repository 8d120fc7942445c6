"""Many runs under one parent job."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from modeshift.core.discovery import find_plugin
from modeshift.errors import InputError
from modeshift_server.jobs.models import Job, State
from modeshift_server.jobs.services import create_batch
from modeshift_server.runs.models import Run
from modeshift_server.runs.services import Order, order_of, start_run
from modeshift_server.teams.access import require_role
from modeshift_server.teams.models import Role, Team, User
from modeshift_server.teams.storage import require_room

MAX_RUNS = 500


@transaction.atomic
def start_batch(orders: Sequence[Order], *, team: Team, by: User, title: str = "") -> Job:
    """Queue all of the orders, or none. Cancel the returned job to stop them all."""
    require_role(by, team, Role.EDITOR)
    _check_size(len(orders))
    require_room(team)
    batch = create_batch(team=team, by=by, title=title or f"{find_plugin(orders[0].plugin).title}: {len(orders)} jobs")
    for order in orders:
        try:
            start_run(order, team=team, by=by, parent=batch)
        except InputError as error:
            raise InputError(f"{order.label}: {error}" if order.label else str(error)) from error
    return batch


def expand(order: Order, *, each: bool = False, grid: Mapping[str, Sequence[Any]] | None = None) -> list[Order]:
    """One order for each combination of the values in `grid` and, with `each`, for each mode or dataset."""
    grid = grid or {}
    sources = [[source] for source in order.data] if each and order.data else [list(order.data)]
    _check_size(len(sources) * prod(map(len, grid.values())))
    orders = []
    for data, *values in product(sources, *grid.values()):
        settings = dict(zip(grid, values, strict=True))
        words = [str(source) for source in data if each]
        words += [
            f"{name} = {value if isinstance(value, str) else json.dumps(value)}" for name, value in settings.items()
        ]
        orders.append(replace(order, data=data, params={**order.params, **settings}, label=", ".join(words)))
    return orders


def batch_runs(batch: Job) -> QuerySet[Run]:
    """In the order in which they were given."""
    return Run.objects.filter(job__parent=batch).order_by("job_id").for_list()


def retry(batch: Job, *, by: User) -> Job:
    """A new batch of the runs that failed or were cancelled."""
    require_role(by, batch.team, Role.EDITOR)
    runs = batch_runs(batch).filter(job__state__in=[State.FAILED, State.CANCELLED])
    if not runs:
        raise InputError("No job of this batch has failed or been cancelled.")
    return start_batch([replace(order_of(run), label=run.label) for run in runs], team=batch.team, by=by)


def _check_size(count: int) -> None:
    if not 1 <= count <= MAX_RUNS:
        raise InputError(f"A batch may have from 1 to {MAX_RUNS} jobs; this would have {count:,}.")
