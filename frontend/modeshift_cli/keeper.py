"""Keeping a helper process alive for as long as `modeshift serve` runs."""

import logging
import subprocess
import threading
from contextlib import suppress
from typing import Self

from modeshift_server.jobs.tether import tethered

logger = logging.getLogger(__name__)

RESTART_SECONDS = 2.0
STOP_SECONDS = 8.0


class Keeper(threading.Thread):
    """A context manager that starts a command, restarts it whenever it ends, and stops it on the way out."""

    def __init__(self, name: str, command: list[str], pass_fds: tuple[int, ...] = ()) -> None:
        super().__init__(name=name, daemon=True)
        self.command = command
        self.pass_fds = pass_fds
        self.leaving = threading.Event()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.leaving.set()
        self.join()

    def run(self) -> None:
        while not self.leaving.is_set():
            # In its own group, it hears of Ctrl-C only once, from here.
            process = subprocess.Popen(
                tethered(self.command), stdin=subprocess.DEVNULL, pass_fds=self.pass_fds, process_group=0
            )
            while process.poll() is None and not self.leaving.wait(0.2):
                pass
            if process.returncode is not None:
                logger.warning("The %s ended with status %s; starting it again.", self.name, process.returncode)
                self.leaving.wait(RESTART_SECONDS)
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            process.kill()
            process.wait()
