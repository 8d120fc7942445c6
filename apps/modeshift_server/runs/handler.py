"""A run, as the worker sees it."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

from modeshift.core.result import PARTLY_TRAINING, Notice, Result
from modeshift.core.task import Task
from modeshift.data.recording import quoted
from modeshift_server.jobs.handlers import Attempt, Handler, register
from modeshift_server.jobs.models import Job
from modeshift_server.modes.frozen import frozen_recording, marks_of
from modeshift_server.registry.files import load_model
from modeshift_server.registry.publishing import add_version, examine
from modeshift_server.runs.models import Run
from modeshift_server.runs.overlap import require_distinct_exports, was_made_from
from modeshift_server.runs.plugins import DERIVING
from modeshift_server.runs.services import RUN_JOB

FILES = {"result_file": "out/result.json", "prediction_file": "out/prediction.csv"}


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
        versions = run.given_versions()
        recordings = [frozen_recording(data, run.team) for data in run.data]
        if run.role in DERIVING or not versions:
            require_distinct_exports(marks_of([*run.data, *run.test]), run.outputs)
        if (rows := run.uploaded_rows()) is not None:
            recordings.append(rows)
        task = Task(
            recordings=tuple(recordings),
            tests=tuple(frozen_recording(data, run.team) for data in run.test),
            inputs=tuple(run.inputs),
            outputs=tuple(run.outputs),
            models=tuple(map(load_model, versions)),
            model_names=tuple(run.model_names.values()),
        )
        return stage(attempt.folder, run.plugin, task, run.params, run.seed)

    def store(self, attempt: Attempt) -> Outcome:
        run = Run.objects.get(job=attempt.job)
        out = attempt.folder / "out"
        result = Result.model_validate_json((out / "result.json").read_bytes())
        if result.scores:
            _flag_seen_rows(run, result)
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
        files = {field: name for field, name in FILES.items() if (attempt.folder / name).exists()}
        outcome.run |= {field: attempt.keep(name) for field, name in files.items()}
        outcome.run["size"] = run.size + sum((attempt.folder / name).stat().st_size for name in files.values())
        return outcome

    def commit(self, job: Job, stored: Outcome) -> None:
        run = Run.objects.get(job=job)
        if stored.version:
            stored.run["version"] = add_version(
                team=run.team,
                by=run.created_by,
                name=run.name,
                mode=run.mode,
                parent=run.used_versions.filter(pk__in=list(run.model_names)[:1]).first(),
                sources=[*marks_of(run.data), *((version, []) for version, _ in marks_of(run.test))],
                **stored.version,
            )
        Run.objects.filter(pk=run.pk).update(**stored.run)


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


def _flag_seen_rows(run: Run, result: Result) -> None:
    """Only the server knows that a model is being scored on the rows that it was made from."""
    judged_on = marks_of(run.test or run.data)
    seen = [run.model_names[v.pk] for v in run.used_versions.filter(team=run.team) if was_made_from(v, judged_on)]
    if seen:
        message = f"Some of these rows were used to make {quoted(seen, 5)}, so the scores on them may flatter."
        result.warnings.insert(0, Notice(code="seen-data", message=message))
    for score in result.scores:
        if score.model in seen and score.rows != "training":
            score.rows = PARTLY_TRAINING
