"""A real server's answers over loopback: predictions, and the lists of a large registry."""

import tempfile
from pathlib import Path

import httpx
import numpy as np
import psutil

from tests import fits
from tests.benchmarks.harness import chosen, table, waited
from tests.people import PASSWORD
from tests.servers import Server

VERSIONS, JOBS, MODELS = 10_000, 100_000, 200
LISTS = [
    *("/models/", "/models/?search=model+y&kind=arx", "/models/{model}/", "/jobs/", "/jobs/?page=2000"),
    *("/jobs/?search=mode+7", "/jobs/new/?role=judge", "/"),
    *(f"/api/v1/{path}" for path in ("models/", "versions/", "versions/?signal=u&page=100", "runs/", "jobs/")),
    "/api/v1/runs/?state=succeeded&page=1000",
]
ROOT = str(Path(__file__).parents[2])


def run(options):
    with tempfile.TemporaryDirectory() as home, Server(home) as server:
        client = server.client("admin")
        dataset = fits.upload(client)
        parts = chosen(options, ["predict", "lists"])
        jobs = {"arx": fits.fit(client, dataset)}
        server.finished(jobs["arx"])  # Compiles.
        if "predict" in parts:
            jobs["narx-bp"] = fits.fit(client, dataset, "narx-bp")
            columns = ["Model", "By", "Median ms", "95% ms", "Server CPU ms"]
            table("Predicting 1,000 rows", columns, predictions(server, jobs))
        if "lists" in parts:
            model = server.shell(f"import sys; sys.path.append({ROOT!r}); from {__name__} import fill; fill()")
            columns = ["Address", "Median ms", "95% ms", "Server CPU ms"]
            table(f"Lists, with {VERSIONS:,} versions and {JOBS:,} jobs", columns, lists(server, model))


def predictions(server, jobs):
    client, rows = server.client("admin"), {"columns": {"u": np.random.default_rng(1).normal(size=1000).tolist()}}
    for plugin, job in jobs.items():
        server.finished(job)
        version = client.get(f"runs/{job}/").json()["version"]
        client.post("aliases/", json={"version": version, "reason": "Benchmark"}).raise_for_status()
        by_alias = rows | {"reference": "main/y from u@production"}
        for by, path, body in (("version", f"versions/{version}/predict/", rows), ("alias", "predict/", by_alias)):
            yield plugin, by, *latency(server, client, client.build_request("POST", path, json=body), 200)


def lists(server, model):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=120) as client:
        form = client.get("/", follow_redirects=True)
        fields = {"login": "admin", "password": PASSWORD, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
        assert client.post(form.url, data=fields).is_redirect
        for path in LISTS:
            yield f"`{path}`", *latency(server, client, client.build_request("GET", path.format(model=model)), 20)


def latency(server, client, request, repeats):
    """The median and 95th percentile by the clock, and the web server's mean CPU time, all in ms."""
    client.send(request).raise_for_status()
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    times = [waited(lambda: client.send(request).raise_for_status()) for _ in range(repeats)]
    cpu = (sum(process.cpu_times()[:2]) - before) / repeats
    return [float(1000 * seconds) for seconds in (*np.percentile(times, [50, 95]), cpu)]


def fill():
    """In the server's shell: copy the first run and its version many times. Half go to one model, which is printed."""
    from copy import copy

    from modeshift_server.jobs.models import Job
    from modeshift_server.registry.models import ModelVersion, RegisteredModel
    from modeshift_server.runs.models import Run

    def like(row, **changes):
        twin = copy(row)
        twin._state = type(row._state)()
        vars(twin).update(changes)
        return twin

    first, start = Run.objects.order_by("pk").first(), 1000
    job, version = first.job, first.version
    models = [like(version.model, id=start + i, name=f"model {i}", last_number=VERSIONS) for i in range(MODELS)]
    RegisteredModel.objects.bulk_create(models)
    ModelVersion.objects.bulk_create(
        like(version, id=start + i, number=i + 1, model_id=start + i % 2 * (i // 2 % MODELS)) for i in range(VERSIONS)
    )
    for block in np.array_split(np.arange(JOBS), 20):
        ids = block.tolist()
        Job.objects.bulk_create(like(job, id=start + i, title=f"Linear ARX: mode {i % 50}") for i in ids)
        Run.objects.bulk_create(
            like(first, job_id=start + i, version_id=None if i % 10 else start + i // 10) for i in ids
        )
    print(start)
