"""Reading a large file, as a job."""

import json
import sys
from typing import Any

from modeshift.errors import InputError
from modeshift_server.datasets import services
from modeshift_server.datasets.conversion import Facts
from modeshift_server.datasets.models import Dataset
from modeshift_server.jobs.handlers import Attempt, Handler, register
from modeshift_server.jobs.models import Job


@register
class ReadDataset(Handler):
    kind = services.READ_JOB

    def stage(self, attempt: Attempt) -> list[str]:
        dataset = _dataset(attempt.job)
        attempt.fetch(str(dataset.file), "upload")
        request = {"recipe": attempt.job.payload["recipe"], "name": dataset.file_name}
        (attempt.folder / "request.json").write_text(json.dumps(request))
        return [sys.executable, "-m", "modeshift_server.datasets.conversion", str(attempt.folder)]

    def store(self, attempt: Attempt) -> tuple[str, Facts]:
        return attempt.keep("version.parquet"), Facts(**json.loads((attempt.folder / "facts.json").read_text()))

    def commit(self, job: Job, stored: Any) -> None:
        key, facts = stored
        services.add_version(_dataset(job), key, facts, job.payload["recipe"], by=job.created_by)


def _dataset(job: Job) -> Dataset:
    if dataset := Dataset.objects.filter(job=job).first():
        return dataset
    raise InputError("The dataset has been deleted.")
