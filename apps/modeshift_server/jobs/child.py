"""A job's process, and the files through which it reports."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from django.conf import settings

from modeshift_server.jobs.tether import tethered

LOG_BYTES = 64_000
ERROR_BYTES = 8_000
PROGRESS_BYTES = 8_000
NICENESS = 5  # Pages stay quick while every core is fitting.


class Child:
    """A fresh process in a group of its own, so that Ctrl-C misses it and a kill takes its helpers too."""

    def __init__(self, command: list[str], folder: Path) -> None:
        self.folder = folder
        self.began = time.monotonic()
        with (folder / "log.txt").open("wb") as log:
            self.process = psutil.Popen(
                tethered(command),
                cwd=folder,
                env=_environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        with suppress(psutil.Error, OSError, ValueError):
            self.process.nice(self.process.nice() + NICENESS)
            # Should the machine run out of memory first, Linux is to kill the job and spare the worker.
            Path(f"/proc/{self.process.pid}/oom_score_adj").write_text("1000")

    def ends_within(self, seconds: float) -> bool:
        with suppress(psutil.TimeoutExpired):
            self.process.wait(seconds)
        return self.process.returncode is not None

    def ask_to_stop(self) -> None:
        (self.folder / "cancel").touch()

    def kill(self) -> None:
        if hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):  # The group is empty already.
                os.killpg(self.process.pid, signal.SIGKILL)
        elif self.process.returncode is None:
            self.process.kill()
        self.process.wait()

    def report(self) -> dict[str, Any]:
        """The job's log, and its latest progress and message if it has given any."""
        fields: dict[str, Any] = {"log": self._tail("log.txt", LOG_BYTES)}
        for line in reversed(self._tail("progress.jsonl", PROGRESS_BYTES).split("\n")):
            with suppress(ValueError, TypeError, KeyError):  # The last line may be half written.
                entry = json.loads(line)
                fields["progress"] = min(1.0, max(0.0, float(entry["progress"])))
                fields["message"] = str(entry.get("message") or "").replace("\0", "")
                break
        return fields

    def broken_limit(self) -> str:
        """Which limit the job has passed, in words for its user; empty if none."""
        if time.monotonic() - self.began > settings.JOB_SECONDS:
            return f"The job ran past its time limit of {settings.JOB_SECONDS:,} s. {_remedy('JOB_SECONDS')}"
        with suppress(psutil.Error):
            family = [self.process, *self.process.children(recursive=True)]
            if sum(process.memory_info().rss for process in family) > settings.JOB_MEMORY_BYTES:
                megabytes = settings.JOB_MEMORY_BYTES // 2**20
                return f"The job used more than its memory limit of {megabytes:,} MB. {_remedy('JOB_MEMORY_MB')}"
        return ""

    def failure(self) -> str:
        """Why the ended process failed, in words for its user; empty if it did not."""
        status = int(self.process.returncode)
        if status == 0:
            return ""
        if status < 0:
            hint = " The machine may have run out of memory." if status == -signal.SIGKILL else ""
            return f"The job's process was killed by signal {-status} ({signal.strsignal(-status)}).{hint}"
        last_words = self._tail("log.txt", 500).strip().rpartition("\n")[2]
        stated = self._tail("error.txt", ERROR_BYTES).strip()
        return stated or f"The job's process crashed with status {status}; see its log. {last_words}".strip()

    def _tail(self, name: str, size: int) -> str:
        path = self.folder / name
        if not path.exists():
            return ""
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - size))
            return file.read(size).decode(errors="replace").replace("\0", "")  # PostgreSQL's text holds no NUL.


def _remedy(variable: str) -> str:
    return f"Give it less data or a smaller search, or ask an operator to raise MODESHIFT_{variable}."


def _environment() -> dict[str, str]:
    """The worker's environment, without the server's settings and secrets."""
    private = ("MODESHIFT_", "DJANGO_", "CELERY_", "AWS_", "PG")
    return {
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        **{name: value for name, value in os.environ.items() if not name.startswith(private)},
        "MODESHIFT_CORES": str(settings.JOB_CORES),
        "PYTHONSAFEPATH": "1",  # Nothing in the job's folder can be imported.
        "PYTHONUNBUFFERED": "1",
        "PYTHONUTF8": "1",
    }
