"""Whether the same measurements turn up twice, as when a model is scored on rows that it was made from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC

from modeshift.data.overlap import fingerprints
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.modes.frozen import Marks
from modeshift_server.modes.matching import may_overlap
from modeshift_server.modes.stretches import to_mask
from modeshift_server.registry.models import ModelVersion

Span = tuple[str, int, int]
"""A column of measurements, and a [start, stop) range of its rows."""


def shares_rows(one: Marks, other: Marks, outputs: Sequence[str]) -> bool:
    ours, theirs = _spans(one, outputs), _spans(other, outputs)
    return _count(ours + theirs) < _count(ours) + _count(theirs)


def repeats_rows(marks: Marks, outputs: Sequence[str]) -> bool:
    spans = _spans(marks, outputs)
    return _count(spans) < sum(stop - start for _, start, stop in spans)


def require_distinct_exports(marks: Marks, outputs: Sequence[str]) -> None:
    """Refuse two files that hold the same stretch, as a year's export and its last month's do. This loads rows."""
    timed = [(version, rows) for version, rows in marks if version.period and outputs]
    owners: dict[int, DatasetVersion] = {}
    for version, rows in timed:
        if any(other.source != version.source and may_overlap(version, other) for other, _ in timed):
            for fingerprint in _fingerprints(version.load(outputs).take(to_mask(rows, version.rows))):
                if (other := owners.setdefault(fingerprint, version)).source != version.source:
                    raise InputError(
                        f"'{other}' and '{version}' hold some of the same rows, so the scores would flatter the model. "
                        "Join them in one mode, which holds each row once, or cut the shared stretch out of one."
                    )


def was_made_from(version: ModelVersion, marks: Marks) -> bool:
    """Whether it, or an ancestor, learned from any of these rows. Only its own team's lineage is known."""
    sources = (source for each in _lineage(version) for source in each.sources.select_related("data__dataset"))
    return shares_rows([(source.data, source.stretches) for source in sources], marks, version.output_names)


def _fingerprints(data: Recording) -> list[int]:
    assert data.origin is not None
    times = (data.origin.replace(tzinfo=data.origin.tzinfo or UTC).timestamp() + data.time).round(3)
    hashes = fingerprints(data.values, times)
    return hashes[hashes >> 61 == 0].tolist()  # An eighth of them is as telling, and both files keep the same ones.


def _lineage(version: ModelVersion) -> Iterator[ModelVersion]:
    yield version
    while version.parent and version.parent.team_id == version.team_id:
        yield (version := version.parent)


def _spans(marks: Marks, outputs: Sequence[str]) -> list[Span]:
    """Told by the uploaded bytes, so that another upload or reading of a file is known for the same.

    Each output counts by its column there, since one file may hold several units side by side.
    """
    return [
        (repr((version.source, version.rows, signal["column"])), start, stop)
        for version, stretches in marks
        for signal in version.signals
        if signal["name"] in outputs
        for start, stop in stretches
    ]


def _count(spans: list[Span]) -> int:
    """How many different cells there are."""
    count, reached = 0, Counter[str]()
    for column, start, stop in sorted(spans):
        count += max(stop - max(start, reached[column]), 0)
        reached[column] = max(reached[column], stop)
    return count
