"""A worker: Celery's pool runs supervisors, and one more thread reports in and repairs the queue."""

import logging
import secrets
import shutil
import socket
import threading
import time
import warnings
from contextlib import suppress
from importlib.metadata import version
from multiprocessing.sharedctypes import RawValue

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import Error, connection
from django.db.models.functions import Now

from modeshift_server.jobs import lifecycle, queue, supervisor
from modeshift_server.jobs.broker import WAKE, celery_app, wake_worker
from modeshift_server.jobs.models import Worker

logger = logging.getLogger(__name__)

HOST = socket.gethostname()[:80]
ROUND_SECONDS = 2.0


def run_worker(slots: int) -> int:
    """Run jobs until told to stop, then hand the unfinished ones back. Returns the exit status."""
    name = f"{HOST}/{secrets.token_hex(3)}"
    stopping = RawValue("b", 0)  # Shared with the pool's forked processes.
    caretaker = Caretaker(name, slots)
    app = celery_app()

    @app.task(name=WAKE)
    def wake() -> None:
        try:
            supervisor.work_off(name, lambda: bool(stopping.value))
        finally:
            connection.close()

    def stop(**_: object) -> None:
        stopping.value = 1
        caretaker.retired.set()

    if not settings.PRODUCTION:  # Of running as root, as is usual in a container on one's own machine.
        warnings.simplefilter("ignore", SecurityWarning)
    # With a receiver for setup_logging, Celery leaves Django's logging alone.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_ready.connect(lambda **_: caretaker.start(), weak=False)
    signals.worker_shutting_down.connect(stop, weak=False)

    connection.close()  # Forked processes must not share it.
    worker = app.Worker(
        hostname=name,
        concurrency=slots,
        pool_cls=app.conf.worker_pool,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    try:
        worker.start()
    finally:
        caretaker.retire()
    return worker.exitcode or 0


class Caretaker(threading.Thread):
    """Every few seconds: say that this worker lives, take back lost jobs, and replace lost messages."""

    def __init__(self, name: str, slots: int) -> None:
        super().__init__(name=name, daemon=True)
        self.slots = slots
        self.retired = threading.Event()
        self.last_round = self.watching_since = time.time()

    def run(self) -> None:
        while not self.retired.is_set():
            try:
                self.make_round()
            except Exception as error:
                logger.warning("The worker could not look after the queue: %s", error)
                connection.close()
                self.watching_since = time.time()
            self.retired.wait(ROUND_SECONDS)
        with suppress(Error):
            Worker.objects.filter(name=self.name).delete()
        for _ in range(2):  # On SQLite, Celery waits for two more messages, 2 s for each, before it stops.
            wake_worker()

    def retire(self) -> None:
        self.retired.set()
        if self.is_alive():
            self.join(timeout=5)

    def make_round(self) -> None:
        self._report_in()
        # After a suspension or an outage, healthy jobs look silent too: give them one lease to speak up.
        now = time.time()
        if abs(now - self.last_round) > ROUND_SECONDS + settings.JOB_LEASE_SECONDS / 2:
            self.watching_since = now
        self.last_round = now
        if now - self.watching_since > settings.JOB_LEASE_SECONDS:
            lifecycle.reap()
            self._sweep()
        # Only a worker with a free slot resends, so a backlog does not flood the broker.
        free = self.slots - queue.running().filter(worker=self.name).count()
        if free > 0 and queue.teams_in_turn():
            for _ in range(free):
                wake_worker()

    def _report_in(self) -> None:
        if not Worker.objects.filter(name=self.name).update(seen=Now()):
            Worker.objects.create(name=self.name, slots=self.slots, version=version("modeshift"), seen=Now())

    def _sweep(self) -> None:
        """Remove what killed workers left: their rows, and their attempts' folders on this machine."""
        Worker.objects.filter(seen__lt=Now() - 10 * queue.lease()).delete()
        folders = list(supervisor.scratch().iterdir())  # Before the query: a folder is made after its claim.
        in_use = {str(pk) for pk in queue.running().values_list("pk", flat=True)}
        for folder in folders:
            if folder.name.partition("-")[0] not in in_use:
                shutil.rmtree(folder, ignore_errors=True)
