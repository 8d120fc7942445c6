"""Running claimed jobs: stage the inputs, watch the child, store the outputs, commit."""

import logging
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError, connection
from django.db.models.functions import Now

from modeshift.errors import Cancelled, InputError
from modeshift_server.jobs import lifecycle, queue
from modeshift_server.jobs.child import Child
from modeshift_server.jobs.handlers import HANDLERS, Attempt
from modeshift_server.jobs.models import Job, State

logger = logging.getLogger(__name__)
T = TypeVar("T")

HEARTBEAT_SECONDS = 0.5
GRACE_SECONDS = 2.0  # For a cancelled child to stop by itself, which compiled code cannot.
DATABASE_AWAY = (OperationalError, InterfaceError)


class Interrupted(Exception):
    """The worker is stopping."""


def work_off(worker: str = "inline", stopping: Callable[[], bool] = lambda: False) -> None:
    """Run jobs, one after another, until none is eligible."""
    while not stopping() and (job := queue.claim(worker)):
        logger.info("Job %s started", job.pk, extra={"job": job.pk, "attempt": job.attempt, "kind": job.kind})
        with tempfile.TemporaryDirectory(prefix=f"{job.pk}-", dir=scratch(), ignore_cleanup_errors=True) as folder:
            Supervisor(Attempt(job, Path(folder)), stopping).run()


def scratch() -> Path:
    """Where the attempts' folders go. Each folder's name begins with its job's id."""
    folder = settings.HOME / "scratch"
    folder.mkdir(exist_ok=True)
    return folder


class Supervisor:
    """Sees one attempt through to a final state, or back into the queue."""

    def __init__(self, attempt: Attempt, stopping: Callable[[], bool]) -> None:
        self.attempt = attempt
        self.job = attempt.job
        self.stopping = stopping
        self.step = "preparing its inputs"
        self.report: dict[str, Any] = {}

    def run(self) -> None:
        try:
            self._succeed()
        except Interrupted:
            lifecycle.requeue(self.job, "Its worker was stopped, so it will start again.")
        except Cancelled:  # Or taken over by another attempt, in which case the fence makes this do nothing.
            self._finish(State.CANCELLED)
        except InputError as error:
            self._finish(State.FAILED, error=str(error))
        except Exception as error:
            logger.exception("Job %s failed while %s", self.job.pk, self.step, extra={"job": self.job.pk})
            cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
            reason = f"The job failed while {self.step} ({cause}). The worker's log has the details for an operator."
            self._finish(State.FAILED, error=reason)
        self._discard_unless_committed()

    def _succeed(self) -> None:
        if self.job.kind not in HANDLERS:
            raise InputError(f"This worker does not know jobs of the kind {self.job.kind!r}.")
        handler = HANDLERS[self.job.kind]
        with self._lease_renewed():
            command = self._persist(lambda: handler.stage(self.attempt))
        self.step = "running"
        child = Child(command, self.attempt.folder)
        try:
            self._watch(child)
        finally:
            child.kill()
            self.report = child.report()
        self.step = "storing its results"
        with self._lease_renewed():
            stored = self._persist(lambda: handler.store(self.attempt))
        self._finish(State.SUCCEEDED, stored=stored)

    def _watch(self, child: Child) -> None:
        while not child.ends_within(HEARTBEAT_SECONDS):
            if self.stopping():
                raise Interrupted
            if limit := child.broken_limit():
                raise InputError(limit)
            if not self._beat(child.report()):
                child.ask_to_stop()
                child.ends_within(GRACE_SECONDS)
                raise Cancelled
        if failure := child.failure():
            # A service manager signals the worker and its children together.
            raise Interrupted if self.stopping() else InputError(failure)

    def _beat(self, report: dict[str, Any]) -> bool:
        """Renew the lease and pass on what is new. False if the job is no longer wanted from this attempt."""
        news = {name: value for name, value in report.items() if self.report.get(name) != value}
        try:
            wanted = lifecycle.fenced(self.job).filter(cancel_requested=False).update(touched=Now(), **news)
        except DATABASE_AWAY:  # The child needs no database, so it carries on.
            connection.close()
            return True
        self.report |= news
        return bool(wanted)

    @contextmanager
    def _lease_renewed(self) -> Iterator[None]:
        """Keep the lease during a transfer, which can take longer than the lease."""
        over = threading.Event()

        def renew() -> None:
            while not over.wait(settings.JOB_LEASE_SECONDS / 3):
                self._beat({})
                connection.close()

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def _finish(self, state: State, **fields: Any) -> None:
        self._persist(lambda: lifecycle.finish(self.job, state, **self.report, **fields))

    def _persist(self, action: Callable[[], T]) -> T:
        """Wait out a database that is away, but not one that refuses this very action."""
        patience = time.monotonic() + 10 * settings.JOB_LEASE_SECONDS
        while True:
            try:
                return action()
            except DATABASE_AWAY as error:
                if self.stopping() or connection.in_atomic_block or time.monotonic() > patience:
                    raise
                logger.warning("Job %s waits for the database: %s", self.job.pk, error, extra={"job": self.job.pk})
                connection.close()
                time.sleep(1)

    def _discard_unless_committed(self) -> None:
        # Only the row can tell: a commit may have gone through although its answer was lost.
        committed = Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=State.SUCCEEDED)
        if self.attempt.kept and not self._persist(committed.exists):
            for key in self.attempt.kept:
                with suppress(Exception):  # What stays behind is an orphan, for `clean_up`.
                    default_storage.delete(key)
