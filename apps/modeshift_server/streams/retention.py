"""A stream runs for ever in bounded room, by dropping its oldest samples once they have been followed."""

from modeshift_server.streams import checkpoints
from modeshift_server.streams.follower import Follower
from modeshift_server.streams.models import Stream


def make_room(stream: Stream, follower: Follower) -> None:
    """Keep at least the newest `capacity` samples. The caller holds the stream's lock, and saves it."""
    excess = stream.kept - stream.capacity
    if excess >= checkpoints.EVERY:
        checkpoints.save(stream, follower)  # From here on, no stored sample is needed for catching up.
        oldest = stream.samples.values_list("time", flat=True)[excess]
        stream.dropped += stream.samples.filter(time__lt=oldest).delete()[0]
        stream.alarms.filter(ended__lt=oldest).delete()
    stream.size = stream.kept * stream.sample_bytes
