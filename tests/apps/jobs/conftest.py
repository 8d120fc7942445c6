import sys
import textwrap

import pytest
from django.core.files.storage import default_storage

from modeshift_server.jobs.handlers import HANDLERS, Handler
from modeshift_server.jobs.services import submit_job


class Script(Handler):
    """Runs the payload's Python code, and keeps out.txt if the code writes one."""

    kind = "script"

    def __init__(self):
        self.results = []

    def stage(self, attempt):
        return [sys.executable, "-S", "-c", attempt.job.payload["code"]]

    def store(self, attempt):
        return attempt.keep("out.txt") if (attempt.folder / "out.txt").exists() else None

    def commit(self, job, key):
        self.results.append((job.pk, key and default_storage.open(key).read()))


@pytest.fixture
def handler(monkeypatch):
    monkeypatch.setitem(HANDLERS, "script", Script())
    monkeypatch.setattr("modeshift_server.jobs.supervisor.HEARTBEAT_SECONDS", 0.05)
    return HANDLERS["script"]


@pytest.fixture
def submit(handler, editor):
    def submit(code="", by=editor, **options):
        payload = {"code": textwrap.dedent(code)}
        return submit_job("script", team=by.teams().get(), by=by, title="A script", payload=payload, **options)

    return submit
