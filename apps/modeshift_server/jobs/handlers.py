"""What a kind of job must provide, and what it is given."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from django.core.files import File
from django.core.files.storage import default_storage

from modeshift_server.jobs.models import Job


@dataclass
class Attempt:
    """One try at a job, with a folder of its own on the worker."""

    job: Job
    folder: Path
    kept: list[str] = field(default_factory=list)

    def fetch(self, key: str, name: str) -> Path:
        """Copy a stored file into the folder."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with default_storage.open(key) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
        return path

    def keep(self, name: str) -> str:
        """Store a file of the folder and return its key. It is deleted again unless this attempt succeeds."""
        with (self.folder / name).open("rb") as source:
            key = default_storage.save(f"jobs/{self.job.pk}/{self.job.attempt}/{name}", File(source))
        self.kept.append(key)
        return key


class Handler:
    """One kind of job. An InputError from any step fails the job with that message.

    The child process never opens the database. It appends `{"progress": 0.4, "message": "..."}` lines to
    `progress.jsonl` in the folder and stops when a file `cancel` appears there. What it prints is the job's log. To
    fail with a message for the user, it writes `error.txt` and exits with a status other than 0.
    """

    kind: ClassVar[str]

    def stage(self, attempt: Attempt) -> list[str]:
        """Put the inputs in the attempt's folder, and return the child's command."""
        raise NotImplementedError

    def store(self, attempt: Attempt) -> Any:
        """Keep the child's outputs. Write nothing to the database: another attempt may have taken over."""

    def commit(self, job: Job, stored: Any) -> None:
        """Record what `store` returned. Takes effect at most once, in the transaction that ends the job."""


HANDLERS: dict[str, Handler] = {}
H = TypeVar("H", bound=type[Handler])


def register(handler: H) -> H:
    """A class decorator. Import the handler's module in `modeshift_server.apps`."""
    HANDLERS[handler.kind] = handler()
    return handler
