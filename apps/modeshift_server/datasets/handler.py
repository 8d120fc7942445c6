"""Reading a large file, as a job whose payload is the recipe."""

import json
import sys

from modeshift.errors import InputError
from modeshift_server.datasets.conversion import Facts
from modeshift_server.datasets.models import Dataset
from modeshift_server.datasets.uploads import READ_JOB, VersionFile, add_version
from modeshift_server.jobs.handlers import Attempt, Handler, register
from modeshift_server.jobs.models import Job


@register
class ReadDataset(Handler):
    kind = READ_JOB

    def stage(self, attempt: Attempt) -> list[str]:
        dataset = _dataset(attempt.job)
        attempt.fetch(str(dataset.file), "upload")
        request = {"recipe": attempt.job.payload, "name": dataset.file_name}
        (attempt.folder / "request.json").write_text(json.dumps(request))
        return [sys.executable, "-m", "modeshift_server.datasets.conversion", str(attempt.folder)]

    def store(self, attempt: Attempt) -> VersionFile:
        facts = Facts(**json.loads((attempt.folder / "facts.json").read_text()))
        return VersionFile(attempt.keep("version.parquet"), facts)

    def commit(self, job: Job, stored: VersionFile) -> None:
        add_version(_dataset(job), stored, job.payload, by=job.created_by)


def _dataset(job: Job) -> Dataset:
    if dataset := Dataset.objects.filter(job=job).first():
        return dataset
    raise InputError("The dataset has been deleted.")
