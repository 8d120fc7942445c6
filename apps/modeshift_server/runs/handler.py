"""A run, as the worker sees it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404
from django.utils.module_loading import import_string

from modeshift.core.result import Notice, Result
from modeshift.core.task import Task
from modeshift.data.recording import quoted
from modeshift.data.storage import from_parquet
from modeshift.errors import InputError
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.jobs.handlers import Attempt, Handler, register
from modeshift_server.jobs.models import Job
from modeshift_server.modes.frozen import frozen_recording
from modeshift_server.registry.files import load_model
from modeshift_server.registry.services import add_version, examine
from modeshift_server.runs.frozen import given_versions, overlap
from modeshift_server.runs.models import Run
from modeshift_server.runs.plugins import DERIVING
from modeshift_server.runs.services import RUN_JOB


@dataclass
class Outcome:
    run: dict[str, Any]
    """Fields of the run."""
    version: dict[str, Any] | None = None
    """Fields of the new version, if there is one."""


@register
class RunPlugin(Handler):
    kind = RUN_JOB

    def stage(self, attempt: Attempt) -> list[str]:
        from modeshift.work import stage

        run = Run.objects.get(job=attempt.job)
        versions = given_versions(run)
        recordings = [frozen_recording(data, run.team) for data in run.data]
        if run.upload:
            recordings.append(from_parquet(attempt.fetch(str(run.upload), "upload")))
        task = Task(
            recordings=tuple(recordings),
            tests=tuple(frozen_recording(data, run.team) for data in run.test),
            inputs=tuple(run.inputs),
            outputs=tuple(run.outputs),
            models=tuple(map(load_model, versions)),
            model_names=tuple(str(v) if v.team == run.team else f"{v} ({v.team})" for v in versions),
        )
        return stage(attempt.folder, run.plugin, task, run.params, run.seed)

    def store(self, attempt: Attempt) -> Outcome:
        run = Run.objects.get(job=attempt.job)
        out = attempt.folder / "out"
        result = Result.model_validate_json((out / "result.json").read_bytes())
        if result.scores:
            result.warnings = [*_seen_data(run), *result.warnings]
        judgement = result.model_dump(mode="json", include={"verdict", "grade", "scores"})
        outcome = Outcome(judgement | {"software": result.run["software"]})

        if (out / "model.msm").exists():
            facts = examine((out / "model.msm").read_bytes())
            if run.reproduces:
                outcome.run["reproduced"] = facts["checksum"] == run.reproduces.checksum
            # Any plugin might hand back the model that it was given, so its role is no guarantee.
            if run.used_versions.usable_by(run.team, download=True).count() < len(run.given_models):
                message = "The model that this job made was not kept: it comes from one that you may not download."
                result.warnings.append(Notice(code="not-kept", message=message))
            elif not outcome.run.get("reproduced"):
                outcome.version = facts | _card(run, result) | {"file": attempt.keep("out/model.msm")}

        (out / "result.json").write_text(result.model_dump_json(), encoding="utf-8")
        outcome.run["result_file"] = attempt.keep("out/result.json")
        if (out / "prediction.csv").exists():
            outcome.run["prediction_file"] = attempt.keep("out/prediction.csv")
        return outcome

    def commit(self, job: Job, stored: Outcome) -> None:
        run = Run.objects.get(job=job)
        if stored.version:
            ids = [part["version"] for data in (*run.data, *run.test) for part in data["parts"]]
            stored.run["version"] = add_version(
                team=run.team,
                by=run.created_by,
                name=run.name,
                mode=run.mode,
                parent=run.used_versions.filter(pk__in=[given["id"] for given in run.given_models[:1]]).first(),
                sources=DatasetVersion.objects.filter(pk__in=ids),
                **stored.version,
            )
        Run.objects.filter(pk=run.pk).update(**stored.run)
        # A function's path, which only server code sets, such as the demo's. Its refusal does not fail this run.
        if then := job.payload.get("then"):
            with suppress(InputError, PermissionDenied, Http404), transaction.atomic():
                import_string(then)(Run.objects.get(job=job))


def _card(run: Run, result: Result) -> dict[str, Any]:
    """What a version keeps of its result. Share holders will read it, so a quoted dataset's name is left out."""
    private = {part["name"] for data in (*run.data, *run.test) for part in data["parts"]} - {*run.inputs, *run.outputs}

    def public(text: str) -> str:
        return reduce(lambda text, name: text.replace(f"'{name}'", "the data"), private, text)

    return {
        "origin": {key: result.run[key] for key in ("plugin", "params", "seed", "software")},
        "verdict": public(result.verdict),
        "grade": result.grade,
        "scores": [score.model_dump(mode="json") for score in result.scores],
        "warnings": [{"code": warning.code, "message": public(warning.message)} for warning in result.warnings],
    }


def _seen_data(run: Run) -> list[Notice]:
    """Only the server knows that a model is being scored on the rows that it was made from."""
    judged_on = run.test if run.role in DERIVING else run.data
    makers = Run.objects.filter(team=run.team, version__in=run.used_versions.all()).select_related("version__model")
    seen = [str(maker.version) for maker in makers if overlap(maker.data, judged_on)]
    message = f"Some of these rows were used to make {quoted(seen, 5)}, so the scores on them may flatter."
    return [Notice(code="seen-data", message=message)] if seen else []
