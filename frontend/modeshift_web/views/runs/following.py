"""The list of jobs, and the page of a run, a batch or any other job."""

from typing import Any

from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from modeshift.core.discovery import catalogue
from modeshift.core.plugin import Role as PluginRole
from modeshift.core.result import NextStep
from modeshift_server.datasets.models import DatasetVersion
from modeshift_server.jobs.models import Job, State
from modeshift_server.jobs.queue import place_in_queue, workers_alive
from modeshift_server.jobs.services import cancel_job, delete_job
from modeshift_server.paging import IdPaginator
from modeshift_server.registry.models import ModelVersion
from modeshift_server.runs.batches import batch_runs
from modeshift_server.runs.models import Run
from modeshift_server.teams.access import caller
from modeshift_server.teams.models import Visitor
from modeshift_web.views.refusals import refusal_shown
from modeshift_web.views.rights import can_create, rights


def jobs(request: HttpRequest) -> HttpResponse:
    found = Job.objects.visible_to(request.user).defer("log", "payload")
    if (state := request.GET.get("state")) in State.values:
        found = found.filter(state=state)
    if words := request.GET.get("search", ""):
        found = found.filter(title__icontains=words)
    else:
        found = found.filter(parent=None)
    runs = Prefetch("run", Run.objects.only("scores", "grade", "version").prefetch_related("version__model"))
    page = IdPaginator(found.prefetch_related("team", "created_by", runs), 50).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "filters": [("state", state, State.choices)],
        "busy": any(not job.done for job in page),
        "no_worker": not workers_alive(),
        "can_create": can_create(request),
    }
    return render(request, "runs/list.html", context)


def job(request: HttpRequest, pk: int) -> HttpResponse:
    job = _visible(request, pk)
    context = _standing(request, job)
    if run := Run.objects.filter(pk=pk).select_related("version__model").first():
        context |= {"run": run, "result": run.result, **provenance(run, request.user)}
        steps = run.result.next_steps if run.result else []
        # A version's own buttons already offer to check it on other data.
        context["steps"] = [(i, step) for i, step in enumerate(steps) if not (run.version and _is_check(step))]
    elif job.is_batch:
        made = context["made"] = [run.version for run in context["runs"] if run.version]
        # Versions of one model for different modes are a set to approve. Any others are rivals, to compare.
        one_model = len({version.model_id for version in made}) == 1
        context["one_for_each_mode"] = one_model and len({version.mode_id for version in made}) == len(made)
    return render(request, "runs/job.html", context)


def progress(request: HttpRequest, pk: int) -> HttpResponse:
    """Polled until the job ends."""
    job = _visible(request, pk)
    return HttpResponseClientRefresh() if job.done else render(request, "runs/progress.html", _standing(request, job))


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    cancel_job(_visible(request, pk), by=caller(request))
    return redirect("run", pk)


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    job = _visible(request, pk)
    with refusal_shown(request, f"Deleted {job}."):
        delete_job(job, by=caller(request))
        return redirect("runs")
    return redirect("run", pk)


def provenance(run: Run, user: Visitor) -> dict[str, Any]:
    """A run's data and models, each with its row if the user can still see that."""
    ids = [part["version"] for data in (*run.data, *run.test) for part in data["parts"]]
    datasets = DatasetVersion.objects.visible_to(user).defer("summary").in_bulk(ids)
    versions = ModelVersion.objects.visible_to(user).in_bulk([given["id"] for given in run.given_models])

    def linked(side: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [
            data
            | {
                "rows": sum(stop - start for part in data["parts"] for start, stop in part["stretches"]),
                "parts": [part | {"row": datasets.get(part["version"])} for part in data["parts"]],
            }
            for data in side
        ]

    return {
        "data": linked(run.data),
        "test": linked(run.test),
        "given_models": [given | {"row": versions.get(given["id"])} for given in run.given_models],
    }


def _visible(request: HttpRequest, pk: int) -> Job:
    return get_object_or_404(Job.objects.visible_to(request.user).select_related("team", "created_by"), pk=pk)


def _standing(request: HttpRequest, job: Job) -> dict[str, Any]:
    return rights(request, job.team) | {
        "job": job,
        "place": place_in_queue(job),
        "no_worker": not job.done and not workers_alive(),
        "runs": batch_runs(job) if job.is_batch else None,
    }


def _is_check(step: NextStep) -> bool:
    plugin = catalogue().available.get(step.plugin)
    return bool(plugin and plugin.role == PluginRole.JUDGE and not step.same_data)
