"""Break one part of a production site in the middle of real fits. No two processes share a folder."""

import json
import os
import signal
import socket
import time

import psutil
import pytest

from tests.fits import STEP_RESPONSE, Gate, fit, install_drill_plugin, plant_csv, step_response, upload
from tests.servers import Server, wait_for_end, wait_until
from tests.services.programs import production

pytestmark = pytest.mark.services

LEASE = 10
"""In seconds; also the broker's visibility timeout. It is twenty heartbeats, so that a busy machine loses no job."""


@pytest.fixture(scope="module")
def site(postgres, redis, s3, tmp_path_factory):
    env = production("drills", postgres, redis, s3) | install_drill_plugin(tmp_path_factory.mktemp("plugin"))
    with Server(
        tmp_path_factory.mktemp("web"), "--no-worker", env=env | {"MODESHIFT_JOB_LEASE_SECONDS": str(LEASE)}
    ) as s:
        s.dataset = upload(s.client())
        yield s


class Drill:
    def __init__(self, site, folder):
        self.site, self.api, self.folder = site, site.client(), folder
        self.gate, self.workers, self.jobs = Gate(folder), [], []
        self.versions_before = self.versions()

    def versions(self):
        return self.api.get("versions/").json()["count"]

    def start_worker(self, slots=1, **env):
        home = self.folder / f"worker-{len(self.workers)}"
        self.workers.append(self.site.spawn("worker", f"--slots={slots}", f"--home={home}", env=env))
        return self.workers[-1]

    def submit(self, **params):
        self.jobs.append(fit(self.api, self.site.dataset, "drill", gate=str(self.gate), **params))
        return self.jobs[-1]

    def arrived(self, count):
        return wait_until(lambda: len(self.gate.arrivals()) >= count and self.gate.arrivals(), "the fit to start")

    def succeeds(self, job, attempts=1):
        self.gate.open()
        ended = self.site.finished(job)
        assert (ended["state"], ended["attempt"]) == ("succeeded", attempts), ended["error"]
        assert step_response(self.api, job) == pytest.approx(STEP_RESPONSE, abs=1e-6)

    def fails(self, job, reason):
        ended = self.site.finished(job)
        assert (ended["state"], ended["attempt"]) == ("failed", 1)
        assert reason in ended["error"]

    def stop_workers(self):
        for worker in self.workers:
            worker.terminate()
        for worker in self.workers:
            worker.wait(120)


@pytest.fixture
def drill(site, tmp_path):
    """After every drill, each job has ended, and there is one new version for each that succeeded."""
    drill = Drill(site, tmp_path)
    yield drill
    drill.stop_workers()
    jobs = [drill.api.get(f"runs/{job}/").json() for job in drill.jobs]
    for job in drill.jobs:
        drill.api.post(f"jobs/{job}/cancel/")  # So that one failed drill does not spoil the next.
    assert all(job["done"] and bool(job["version"]) == (job["state"] == "succeeded") for job in jobs)
    assert drill.versions() - drill.versions_before == sum(job["state"] == "succeeded" for job in jobs)
    wait_for_end(drill.gate.arrivals())


def test_with_no_worker_a_job_waits_and_its_user_is_told(drill):
    job = drill.submit()
    wait_until(lambda: not drill.site.health("?all").json()["workers"], "earlier drills' workers to lapse")
    waiting = drill.api.get(f"jobs/{job}/").json()
    assert (waiting["place"], waiting["workers_alive"]) == (1, False)
    assert drill.site.health("?all").json() == {
        **dict.fromkeys(("database", "broker", "storage"), True),
        **dict.fromkeys(("ready", "workers"), False),
    }
    drill.start_worker()
    drill.succeeds(job)
    wait_until(lambda: drill.site.health("?all").is_success, "the worker to report in")
    drill.site.manage("worker_alive")
    entries = [json.loads(line) for line in drill.site.log.splitlines() if line.startswith("{")]
    assert any(entry.get("job") == job and entry.get("state") == "succeeded" for entry in entries)


def test_a_killed_job_fails_and_the_worker_goes_on(drill):
    drill.start_worker()
    job = drill.submit()
    os.kill(drill.arrived(1)[0], signal.SIGKILL)
    drill.fails(job, "killed by signal 9")
    drill.succeeds(drill.submit())


def test_a_killed_worker_takes_its_child_along_and_another_takes_over(drill):
    worker, job = drill.start_worker(), drill.submit()
    [child] = drill.arrived(1)
    worker.kill()
    wait_for_end([child])
    drill.start_worker()
    drill.succeeds(job, attempts=2)


def test_a_killed_slot_of_a_worker_is_replaced(drill):
    drill.start_worker()
    job = drill.submit()
    psutil.Process(drill.arrived(1)[0]).parent().kill()
    drill.succeeds(job, attempts=2)


def test_a_stopped_worker_hands_its_job_back(drill):
    worker, job = drill.start_worker(), drill.submit()
    drill.arrived(1)
    drill.stop_workers()
    assert (worker.returncode, drill.api.get(f"jobs/{job}/").json()["state"]) == (0, "queued")
    drill.start_worker()
    drill.succeeds(job, attempts=2)


def test_a_paused_worker_that_comes_back_adds_no_second_result(drill):
    worker, job = drill.start_worker(), drill.submit()
    [child] = drill.arrived(1)
    paused = [psutil.Process(child).parent(), psutil.Process(worker.pid)]
    for process in paused:
        process.suspend()
    try:
        wait_until(lambda: all(each.status() == psutil.STATUS_STOPPED for each in paused), "the worker to pause")
        drill.gate.open()  # Its child finishes, so it will wake up with a whole result in hand.
        wait_for_end([child])
        other = drill.start_worker()
        drill.succeeds(job, attempts=2)
    finally:
        for process in paused:
            process.resume()
    other.terminate()
    other.wait(120)
    drill.succeeds(drill.submit())  # By the worker that came back, so it is done with the old attempt.
    keys = drill.site.shell("from modeshift_server.upkeep.files import stored_keys; print(*stored_keys())")
    assert f"jobs/{job}/2/" in keys
    assert f"jobs/{job}/1/" not in keys


def test_a_job_longer_than_the_visibility_timeout_runs_once_and_holds_up_no_other(drill):
    drill.start_worker()
    long = drill.submit()
    drill.arrived(1)
    drill.start_worker()
    drill.jobs.append(short := fit(drill.api, drill.site.dataset))
    assert drill.site.finished(short)["state"] == "succeeded"
    time.sleep(2 * LEASE)  # The time itself is the trial.
    drill.succeeds(long)
    assert len(drill.gate.arrivals()) == 1


def test_redis_restarted_empty(drill, redis):
    drill.start_worker()
    running = drill.submit()
    drill.arrived(1)
    message_lost = drill.submit()
    redis.stop()
    never_sent = drill.submit()
    redis.start()
    for job in (running, message_lost, never_sent):
        drill.succeeds(job)
    redis.stop()  # Now with an idle worker, which has to reconnect and to send the message itself.
    never_sent = drill.submit()
    redis.start()
    drill.succeeds(never_sent)


def test_postgres_restarted_after_more_than_a_lease(drill, postgres):
    drill.start_worker(slots=2)
    drill.start_worker()
    running = [drill.submit() for _ in range(3)]
    children = drill.arrived(3)
    waiting = drill.submit()
    postgres.stop()
    try:
        assert drill.site.health().status_code == 503
        drill.gate.open()  # The fits finish while there is nowhere to record it.
        wait_for_end(children)
        time.sleep(LEASE)  # The time itself is the trial.
    finally:
        postgres.start()
    for job in (*running, waiting):
        drill.succeeds(job)


def test_a_job_that_exhausts_its_memory(drill):
    drill.start_worker(MODESHIFT_JOB_MEMORY_MB="800")
    drill.fails(drill.submit(fault="hoard"), "memory limit of 800 MB")
    drill.succeeds(drill.submit())


def test_a_storage_write_that_fails(drill):
    drill.gate.open()
    drill.start_worker(MODESHIFT_S3_ACCESS_KEY="reader")
    drill.fails(drill.submit(), "while storing its results")


def test_cancel_stops_compiled_code(drill):
    drill.start_worker()
    job = drill.submit(fault="spin")
    [child] = drill.arrived(1)
    drill.api.post(f"jobs/{job}/cancel/").raise_for_status()
    assert drill.site.finished(job)["state"] == "cancelled"
    wait_for_end([child])


def test_the_web_server_killed_during_an_upload(drill):
    site, job = drill.site, drill.submit()
    drill.start_worker()
    drill.arrived(1)
    request = drill.api.build_request("POST", "datasets/", files={"file": ("large.csv", plant_csv(200_000))})
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection(("127.0.0.1", site.port)) as sender:
        sender.sendall(f"POST /api/v1/datasets/ HTTP/1.1\r\n{head}\r\n".encode() + request.read()[:-1000])
        site.crash()
    site.start()
    assert [dataset["file_name"] for dataset in drill.api.get("datasets/").json()["results"]] == ["plant.csv"]
    drill.succeeds(job)
