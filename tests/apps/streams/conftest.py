import pytest

from modeshift_server.registry.publishing import register
from tests.fitted import add_version
from tests.streaming import Sender, field_model


@pytest.fixture
def start(api, editor):
    """`start(version, **details)` is a sender for a new stream."""

    def begin(version, by=editor, **details):
        client = api(by)
        reply = client.post("/api/v1/streams/", {"version": version.pk, **details})
        assert reply.status_code == 201, reply.data
        return Sender(client, f"/api/v1/streams/{reply.data['id']}/", format="json")

    return begin


@pytest.fixture
def field_version(editor, team):
    return register(field_model(), team=team, by=editor, name="reactor")


@pytest.fixture
def learner(start, field_version):
    return start(field_version)


@pytest.fixture
def monitor(start, editor):
    """Of plant P, sampled each minute."""
    return start(add_version(editor, "P"))
