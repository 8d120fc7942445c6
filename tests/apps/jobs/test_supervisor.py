import psutil
import pytest
from django.db import OperationalError

from modeshift.errors import InputError
from modeshift_server.jobs import lifecycle, supervisor
from modeshift_server.jobs.models import Job
from modeshift_server.jobs.services import cancel_job
from modeshift_server.upkeep.files import stored_keys

WRITES = "open('out.txt', 'w').write('42')"
STARTS = "import os, time; print(os.getpid()); "


def when(condition):
    """A `stopping` callback for the supervisor's loop, which calls `condition` once the child has printed."""
    return lambda: bool((job := Job.objects.filter(state="running").exclude(log="").first()) and condition(job))


def test_a_job_gives_its_result_and_log(submit, handler, work):
    job = submit(f"print('hello'); {WRITES}")
    work()
    job.refresh_from_db()
    assert (job.state, job.progress, job.log, job.attempt) == ("succeeded", 1, "hello\n", 1)
    assert handler.results == [(job.pk, b"42")]
    assert not list(supervisor.scratch().iterdir())


def test_progress_is_the_last_whole_line(submit, work):
    job = submit(
        r"""
        open('progress.jsonl', 'w').write('{"progress": 0.1}\n{"progress": 0.4, "message": "Fit\\u0000ting"}\n{"prog')
        raise SystemExit(1)
        """
    )
    work()
    job.refresh_from_db()
    assert (job.progress, job.message) == (0.4, "Fitting")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("open('error.txt', 'w').write('No column °C.'); raise SystemExit(2)", "No column °C."),
        ("1 / 0", "ZeroDivisionError"),
        ("import os; os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("import time; hoard = b'x' * 150_000_000; time.sleep(600)", "memory limit of 100 MB"),
    ],
)
def test_a_failure_names_its_cause_and_is_not_retried(submit, handler, work, settings, code, reason):
    settings.JOB_MEMORY_BYTES = 100 * 2**20
    job = submit(f"{WRITES}; {code}")
    work()
    job.refresh_from_db()
    assert (job.state, job.attempt) == ("failed", 1)
    assert reason in job.error
    assert (handler.results, list(stored_keys())) == ([], [])


def test_time_limit(submit, work, settings):
    settings.JOB_SECONDS = 0.2
    job = submit("import time; time.sleep(600)")
    work()
    job.refresh_from_db()
    assert "time limit of 0.2 s" in job.error


def test_a_long_log_keeps_its_end(submit, work):
    job = submit("print('x' * 1_000_000, '\\0end')")
    work()
    job.refresh_from_db()
    assert job.log.endswith("x end\n")
    assert len(job.log) <= 64_000


def test_the_child_is_not_given_the_server_secrets(submit, work, monkeypatch):
    monkeypatch.setenv("MODESHIFT_SECRET_KEY", "hush")
    job = submit("import os; print([name for name in os.environ if name.startswith('MODESHIFT')])")
    work()
    job.refresh_from_db()
    assert job.log == "['MODESHIFT_CORES']\n"


@pytest.mark.parametrize(
    "code",
    ["time.sleep(600)", f"\nwhile not os.path.exists('cancel'): time.sleep(0.01)\n{WRITES}"],
    ids=["deaf", "obeys"],
)
def test_cancel_ends_the_child_and_keeps_nothing(submit, handler, editor, work, monkeypatch, code):
    monkeypatch.setattr(supervisor, "GRACE_SECONDS", 0.2)
    job = submit(STARTS + code)
    work(stopping=when(lambda job: cancel_job(job, by=editor)))
    job.refresh_from_db()
    assert (job.state, handler.results) == ("cancelled", [])
    assert not psutil.pid_exists(int(job.log))


def test_a_cancel_that_comes_while_storing_still_wins(submit, handler, editor, work):
    store = handler.store
    handler.store = lambda attempt: (store(attempt), cancel_job(job, by=editor))[0]
    job = submit(WRITES)
    work()
    job.refresh_from_db()
    assert (job.state, handler.results, list(stored_keys())) == ("cancelled", [], [])


def test_a_stopping_worker_hands_its_job_back(submit):
    job = submit(STARTS + "time.sleep(600)")
    supervisor.work_off(stopping=lambda: Job.objects.exclude(log="").exists())
    job.refresh_from_db()
    assert (job.state, job.lost_attempts) == ("queued", 0)
    assert not psutil.pid_exists(int(job.log))


def test_only_the_latest_attempt_gives_a_result(submit, handler, work):
    def overtaken(attempt, store=handler.store):
        key = store(attempt)
        if attempt.job.attempt == 1:
            lifecycle.requeue(attempt.job, "", lost=True)
            work("another worker")
        return key

    handler.store = overtaken
    job = submit(WRITES)
    work()
    assert handler.results == [(job.pk, b"42")]
    assert list(stored_keys()) == [f"jobs/{job.pk}/2/out.txt"]


def test_a_commit_that_fails_leaves_nothing_half_made(submit, handler, team, work):
    def commit(job, key):
        type(team).objects.update(name="Half made")
        raise InputError("The model is archived.")

    handler.commit = commit
    job = submit(WRITES)
    work()
    job.refresh_from_db()
    team.refresh_from_db()
    assert (job.state, job.error, team.name, list(stored_keys())) == ("failed", "The model is archived.", "Process", [])


@pytest.mark.django_db(transaction=True)
def test_a_commit_whose_answer_is_lost_keeps_its_files(submit, handler, work, monkeypatch):
    errors = [OperationalError("connection lost")]

    def finish(*arguments, finish=lifecycle.finish, **options):
        finish(*arguments, **options)
        if errors:
            raise errors.pop()

    monkeypatch.setattr(lifecycle, "finish", finish)
    job = submit(WRITES)
    work()
    assert handler.results == [(job.pk, b"42")]
    assert list(stored_keys()) == [f"jobs/{job.pk}/1/out.txt"]


def test_a_storage_that_cannot_be_written_fails_the_job(submit, work, settings, tmp_path):
    (tmp_path / "a file").touch()
    settings.MEDIA_ROOT = tmp_path / "a file"
    job = submit(WRITES)
    work()
    job.refresh_from_db()
    assert "while storing its results (Not a directory)" in job.error
