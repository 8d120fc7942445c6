"""The server under load, on loopback. Parts, for --only: embedded, browsing, queue, fits."""

import random
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import httpx
import numpy as np
import psutil

from tests.benchmarks.harness import chosen, table, waited
from tests.fits import Gate, fit, install_drill_plugin, plant_csv, upload
from tests.servers import MODESHIFT, PEOPLE, Server, wait_until
from tests.services.programs import S3, Postgres, Redis, production

JOBS, USERS, TEAMS = 1000, 20, 5
BROWSERS, BROWSING_SECONDS, READING_SECONDS = 50, 60, (2, 8)

SESSIONS = """
from django.test import Client
from modeshift_server.teams.models import User
for user in User.objects.filter(username__startswith="user"):
    (client := Client()).force_login(user)
    print(user, client.cookies["sessionid"].value)
"""

# Python runs this as it starts, so the job's process hands back a recorded result before it has imported anything.
INSTANT_FIT = """
import os, shutil, sys
if sys.orig_argv[1:3] == ["-m", "modeshift.work"]:
    shutil.copytree({recorded!r}, "out")
    os._exit(0)
"""


def run(options):
    parts = {part.__name__: part for part in (embedded, browsing, queue, fits)}
    for part in map(parts.get, chosen(options, parts)):
        with tempfile.TemporaryDirectory() as folder:
            table(part.__doc__, ["Measure", "Result"], part(Path(folder)))


def cpu_seconds(process):
    """(its own and its live descendants' CPU seconds, those of descendants that have ended)."""
    own = ended = 0.0
    for member in (family := psutil.Process(process.pid), *family.children(recursive=True)):
        times = member.cpu_times()
        own, ended = own + times.user + times.system, ended + times.children_user + times.children_system
    return own, ended


def embedded(folder):
    """The embedded default"""
    server, gate = Server(folder / "home", env=install_drill_plugin(folder / "plugin")), Gate(folder)
    yield "First start, until /healthz answers (s)", waited(server.start)
    yield "Ctrl-C, until all has stopped (s)", waited(server.stop)
    with server:
        api = server.client()
        dataset = upload(api)
        waits = [waited(lambda: server.finished(fit(api, dataset))) for _ in range(6)]
        yield "Request to result, `arx` on 1,000 rows, first job (s)", waits[0]
        yield "The same, median of the next five (s)", statistics.median(waits[1:])
        job = fit(api, dataset, "drill", gate=str(gate), fault="spin")
        wait_until(gate.arrivals, "the job")
        yield (
            "Cancel inside compiled code (s)",
            waited(lambda: (api.post(f"jobs/{job}/cancel/"), server.finished(job))),
        )


@contextmanager
def site(folder, users, workers, **variables):
    """A production site whose users are spread over the teams, with a dataset for each team."""
    people = PEOPLE | {f"user{n}": (f"team{n % TEAMS}", "editor") for n in range(users)}
    with Postgres() as postgres, Redis() as redis, S3() as s3:
        env = production("load", postgres, redis, s3) | variables
        with Server(folder, "--no-worker", env=env, people=people) as server:
            server.parts = {"web server": server.process, "PostgreSQL": postgres.process, "Redis": redis.process}
            server.parts["S3 server"] = s3.process
            server.datasets = [upload(server.client(f"user{n}")) for n in range(TEAMS)]
            server.workers = [server.spawn("worker", "--slots=1", f"--home={folder / str(n)}") for n in range(workers)]
            yield server


def every(client, path):
    pages = [client.get(path, params={"page_size": 500}).raise_for_status().json()]
    while pages[-1]["next"]:
        pages.append(client.get(pages[-1]["next"].replace("https:", "http:")).raise_for_status().json())
    return [row for page in pages for row in page["results"]]


def queue(folder):
    """1,000 instant jobs from 20 users in 5 teams, on 4 workers"""
    (folder / "plant.csv").write_bytes(plant_csv())
    command = [MODESHIFT, "run", "arx", "plant.csv", "--inputs=u", "--outputs=y", "--out=recorded"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (folder / "recorded" / "report.html").unlink()
    (folder / "sitecustomize.py").write_text(INSTANT_FIT.format(recorded=str(folder / "recorded")))
    return many_jobs(folder, workers=4, PYTHONPATH=str(folder))


def fits(folder):
    """1,000 `arx` fits from 20 users in 5 teams, on 2 workers"""
    return many_jobs(folder, workers=2)


def many_jobs(folder, **setup):
    with site(folder, USERS, **setup) as server:
        teams = [server.client(f"user{n}") for n in range(TEAMS)]
        before = {name: sum(cpu_seconds(process)) for name, process in server.parts.items()}

        def submit(n):
            return [fit(server.client(f"user{n}"), server.datasets[n % TEAMS]) for _ in range(JOBS // USERS)]

        def drained():
            time.sleep(5)
            return not any(
                t.get(f"jobs/?state={s}&page_size=1").json()["count"] for s in ("queued", "running") for t in teams
            )

        start = time.perf_counter()
        with ThreadPoolExecutor(USERS) as pool:
            accepted = {job for batch in pool.map(submit, range(USERS)) for job in batch}
        yield "Accepted", len(accepted)
        yield "Time to accept them all (s)", time.perf_counter() - start
        used = {"web server": sum(cpu_seconds(server.process)) - before.pop("web server")}
        wait_until(drained, "the queue to drain", 3 * 3600)
        yield "Time to finish them all (s)", time.perf_counter() - start
        used |= {name: sum(cpu_seconds(server.parts[name])) - earlier for name, earlier in before.items()}
        used["workers"], used["the job's own process"] = np.sum([cpu_seconds(w) for w in server.workers], axis=0)

        ran = [job for team in teams for job in every(team, "jobs/") if job["id"] in accepted]
        yield "Succeeded", sum(job["state"] == "succeeded" for job in ran)
        yield "Started more than once", sum(job["attempt"] > 1 for job in ran)
        yield "Model versions made", sum(team.get("versions/?page_size=1").json()["count"] for team in teams)
        for name, total in used.items():
            yield f"CPU for each job: {name} (ms)", 1000 * total / JOBS
        ends = {
            job["team"]: datetime.fromisoformat(job["finished"]) for job in sorted(ran, key=lambda j: j["finished"])
        }
        yield (
            "Between the first and the last team finishing (s)",
            (max(ends.values()) - min(ends.values())).total_seconds(),
        )


def browsing(folder):
    """50 users, each opening a page every 2 to 8 s for a minute, while 2 workers fit"""
    with site(folder, BROWSERS, workers=2) as server:
        sessions = dict(line.split() for line in server.shell(SESSIONS).splitlines())
        pages = []
        for n, dataset in enumerate(server.datasets):
            api = server.client(f"user{n}")
            server.finished(job := fit(api, dataset), f"user{n}")
            version = api.get(f"runs/{job}/").json()["version"]
            lists = ["/", "/datasets/", "/modes/", "/models/", "/jobs/", f"/jobs/new/?dataset={dataset}"]
            pages.append([*lists, f"/datasets/{dataset}/", f"/jobs/{job}/", f"/models/versions/{version}/"])
        for n in range(200):
            fit(server.client(f"user{n % TEAMS}"), server.datasets[n % TEAMS])

        def browse(n):
            choose, visits = random.Random(n), []
            headers = {
                "X-Forwarded-Proto": "https",
                "Cookie": f"sessionid={sessions[f'user{n}']}",
                "Connection": "close",
            }
            with httpx.Client(base_url=server.url, headers=headers, timeout=60, verify=False) as browser:
                time.sleep(choose.uniform(0, READING_SECONDS[1]))
                while time.monotonic() < end:
                    page = browser.get(choose.choice(pages[n % TEAMS]))
                    visits.append((1000 * page.elapsed.total_seconds(), page.status_code))
                    time.sleep(choose.uniform(*READING_SECONDS))
            return visits

        end, before = time.monotonic() + BROWSING_SECONDS, sum(cpu_seconds(server.process))
        with ThreadPoolExecutor(BROWSERS) as pool:
            waits, statuses = zip(
                *(visit for visits in pool.map(browse, range(BROWSERS)) for visit in visits), strict=True
            )
        yield "Pages opened", len(waits)
        yield "Errors", sum(status != 200 for status in statuses)
        yield "Median (ms)", float(np.median(waits))
        yield "95th percentile (ms)", float(np.percentile(waits, 95))
        yield "Slowest (ms)", max(waits)
        yield "The web server's CPU for each page (ms)", 1000 * (sum(cpu_seconds(server.process)) - before) / len(waits)
        yield "Fits still waiting in the first team", server.client("user0").get("jobs/?state=queued").json()["count"]
