"""Bringing any web process's copy of a stream's follower up to date."""

from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np

from modeshift.core.modelfile import load
from modeshift.core.profile import stat
from modeshift_server.registry.files import load_model
from modeshift_server.streams.follower import Follower, Status
from modeshift_server.streams.models import Checkpoint, Stream, unpack

EVERY = 1000
"""Samples between checkpoints."""


@lru_cache(maxsize=256)
def _remembered(pk: int, created: datetime) -> list[Follower]:
    """A place for one follower. It may lag, but it has only ever taken committed samples, so it is never wrong."""
    return []


def remember(stream: Stream, follower: Follower) -> None:
    _remembered(stream.pk, stream.created)[:] = [follower]


def recall(stream: Stream) -> Follower:
    """The follower at some point of the stream. Call it before taking the lock: the first call may compile."""
    if kept := _remembered(stream.pk, stream.created):
        return kept[0]
    follower = _restore(stream)
    rows, typical = follower.model.history + 2, stat(follower.model.profile.channels, "mean")
    follower.advance(np.arange(float(rows)), np.tile(typical, (rows, 1)), 1.0)[0].ahead()
    remember(stream, follower)
    return follower


def current(stream: Stream) -> Follower:
    """The follower after every stored sample. The caller holds the stream's lock."""
    follower, taken = recall(stream), stream.received - stream.counts.get(Status.LATE, 0)
    missed = _since(stream, follower) if 0 < taken - follower.taken <= EVERY else []
    if follower.taken + len(missed) != taken:  # It is far behind, or what it missed has been dropped.
        follower = _restore(stream)
        missed = _since(stream, follower)
    if missed:
        times, values = zip(*missed, strict=True)
        width = len(stream.inputs) + len(stream.outputs)
        follower = follower.advance(np.array(times), unpack(values, width), stream.period)[0]
    return follower


def save(stream: Stream, follower: Follower) -> None:
    model = follower.model.to_bytes() if follower.learns else b""
    Checkpoint(stream=stream, model=model, position=follower.position()).save()


def _since(stream: Stream, follower: Follower) -> list[tuple[float, Any]]:
    later = stream.samples.filter(time__gt=follower.time) if follower.taken else stream.samples.all()
    return list(later.exclude(status=Status.LATE).values_list("time", "values"))


def _restore(stream: Stream) -> Follower:
    saved = Checkpoint.objects.get(stream=stream)
    assert stream.parent is not None
    return Follower.at(
        saved.position, load(bytes(saved.model)) if saved.model else load_model(stream.parent), stream.learns
    )
