"""Taking samples in, exactly once.

Senders take turns through a lock on the stream's row. Samples, alarms and checkpoint are written in one transaction,
which commits before the reply is sent. A sample's time is unique in its stream, so a retry finds what it left.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.utils import timezone

from modeshift.core.result import plain
from modeshift.data.recording import Array
from modeshift.errors import InputError
from modeshift_server.registry.models import ModelVersion
from modeshift_server.streams import checkpoints, retention
from modeshift_server.streams.clock import Clock
from modeshift_server.streams.follower import Follower, Outcome, Status
from modeshift_server.streams.models import Alarm, Sample, Stream, pack, unpack
from modeshift_server.streams.posting import Posted
from modeshift_server.teams import rows
from modeshift_server.teams.sharing import require_usable


class Receipt(NamedTuple):
    stream: Stream
    """As it stood afterwards."""
    statuses: list[Status]
    predicted: Array
    """For each posted sample, what was predicted before it was seen."""


def usable_parent(stream: Stream) -> ModelVersion:
    """A stream stops when another team takes its model back."""
    if stream.parent is None:
        raise InputError(f"'{stream.parent_name}' has been deleted by its team, so this stream has stopped.")
    if stream.parent.team_id != stream.team_id:
        require_usable(stream.parent, stream.team)
    return stream.parent


def lock(stream: Stream) -> Stream:
    """The stream as it is now, held until the transaction ends."""
    locked = rows.lock(stream)
    locked.parent = stream.parent if locked.parent_id else None
    return locked


def take(stream: Stream, posted: Posted) -> Receipt:
    """The caller has checked the sender's role."""
    usable_parent(stream)
    checkpoints.recall(stream)
    with transaction.atomic():
        stream = lock(stream)
        if stream.clock and stream.clock != posted.clock:
            raise InputError(f"This stream's samples have {Clock(stream.clock).words}. Keep to that.")
        stream.clock = posted.clock
        stored, statuses, fresh = _sort_out(stream, posted)
        follower = _follow(stream, posted, [stored[time] for time in sorted(fresh)]) if fresh else None
    if follower:
        checkpoints.remember(stream, follower)
    samples = [stored[time] for time in posted.times.tolist()]
    statuses = [status or Status(sample.status) for status, sample in zip(statuses, samples, strict=True)]
    predicted = unpack((sample.predicted for sample in samples), len(stream.outputs))
    return Receipt(stream, statuses, predicted)  # type: ignore[arg-type]


def _sort_out(stream: Stream, posted: Posted) -> tuple[dict[float, Sample], list[Status | None], list[float]]:
    """(a sample for every posted time, the status of each repeat, the times that are new)"""
    old = posted.times[posted.times <= (-np.inf if stream.last_time is None else stream.last_time)]
    stored = {sample.time: sample for sample in stream.samples.filter(time__in=old.tolist())} if len(old) else {}
    statuses: list[Status | None] = []
    fresh, blank = [], pack(np.full(len(stream.outputs), np.nan))
    for time, row in zip(posted.times.tolist(), posted.values, strict=True):
        if time in stored:
            same = np.array_equal(unpack([stored[time].values], len(row))[0], row, equal_nan=True)
            statuses.append(Status.DUPLICATE if same else Status.CONFLICT)
        else:
            stored[time] = Sample(stream_id=stream.pk, time=time, status=Status.LATE, values=pack(row), predicted=blank)
            statuses.append(None)
            fresh.append(time)
    return stored, statuses, fresh


def _follow(stream: Stream, posted: Posted, samples: list[Sample]) -> Follower:
    """Store new samples, given in order of time, and follow those that are not late."""
    follower = before = checkpoints.current(stream)
    counts = Counter(stream.counts)
    if timely := [sample for sample in samples if sample.time > before.time]:
        times = np.array([sample.time for sample in timely])
        posted.clock.check_spacing(np.diff(times, prepend=before.time)[not before.taken :], stream.period)
        values = unpack((sample.values for sample in timely), posted.values.shape[1])
        follower, outcome = before.advance(times, values, stream.period)
        for sample, status, predicted in zip(timely, outcome.statuses, outcome.predicted, strict=True):
            sample.status, sample.predicted = status, pack(predicted)
        counts["gaps"] += outcome.gaps
        stream.last_time, stream.next = follower.time, plain(follower.ahead())
        stream.warning = posted.clock.spacing_fault(follower.intervals, stream.period)
        _record_alarms(stream, times, before, outcome)
        if follower.taken // checkpoints.EVERY > before.taken // checkpoints.EVERY:
            checkpoints.save(stream, follower)
    counts.update(sample.status for sample in samples)
    stream.counts, stream.last_received = dict(counts), timezone.now()
    Sample.objects.bulk_create(samples)
    retention.make_room(stream, follower)
    stream.save(update_fields=["clock", "counts", "dropped", "size", "last_time", "last_received", "next", "warning"])
    return follower


def _record_alarms(stream: Stream, times: Array, before: Follower, outcome: Outcome) -> None:
    """An alarm lasts while any output is in alarm, and names all that have been."""
    flags, names = np.vstack([before.drift.alarmed > 0, outcome.alarms]), np.array(stream.output_names, object)
    if (flags == flags[0]).all():
        return
    alarms = []
    for start, stop in np.flatnonzero(np.diff(flags.any(axis=1), prepend=False, append=False)).reshape(-1, 2):
        alarm = Alarm(stream=stream, began=times[start - 1], outputs=[]) if start else stream.alarms.get(ended=None)
        alarm.outputs = names[flags[start:stop].any(axis=0) | np.isin(names, alarm.outputs)].tolist()
        alarm.ended = times[stop - 1] if stop < len(flags) else None
        alarms.append(alarm)
    if alarms[0].pk:
        alarms.pop(0).save()
    Alarm.objects.bulk_create(alarms)
