"""Whether the same measurements turn up twice, as when a model is scored on rows that it was made from."""

from collections import Counter
from collections.abc import Iterator, Sequence

from modeshift_server.modes.frozen import Marks
from modeshift_server.registry.models import ModelVersion

PARTLY_TRAINING = "partly training"
"""What a score calls its rows if the model was made from some of them."""

Span = tuple[str, int, int]
"""A column of measurements, and a [start, stop) range of its rows."""


def shares_rows(one: Marks, other: Marks, outputs: Sequence[str]) -> bool:
    ours, theirs = _spans(one, outputs), _spans(other, outputs)
    return _count(ours + theirs) < _count(ours) + _count(theirs)


def repeats_rows(marks: Marks, outputs: Sequence[str]) -> bool:
    spans = _spans(marks, outputs)
    return _count(spans) < sum(stop - start for _, start, stop in spans)


def was_made_from(version: ModelVersion, marks: Marks) -> bool:
    """Whether it, or an ancestor, learned from any of these rows. Only its own team's lineage is known."""
    sources = (source for each in _lineage(version) for source in each.sources.select_related("data__dataset"))
    return shares_rows([(source.data, source.stretches) for source in sources], marks, version.output_names)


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
