from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.utils import timezone

from modeshift.errors import InputError
from modeshift_server.jobs import lifecycle, queue, worker
from modeshift_server.jobs.models import Job, State
from modeshift_server.jobs.services import cancel_job, create_batch

HOUR = timedelta(hours=1)


def start_all():
    return list(iter(lambda: queue.claim("w"), None))


def has_run(job, seconds):
    now = timezone.now()
    Job.objects.filter(pk=job.pk).update(state="succeeded", started=now - timedelta(seconds=seconds), finished=now)


def test_a_hundred_jobs_do_not_starve_another_team_on_one_slot(submit, outsider):
    for _ in range(100):
        submit()
    first = queue.claim("w")
    single = submit(by=outsider)
    assert queue.place_in_queue(single) == 1
    lifecycle.finish(first, State.SUCCEEDED)
    assert queue.claim("w") == single


def test_places_are_the_order_in_which_jobs_start(submit, outsider):
    jobs = [submit() for _ in range(5)] + [submit(by=outsider) for _ in range(2)]
    places = {job.pk: queue.place_in_queue(job) for job in jobs}
    assert [places[job.pk] for job in start_all()] == [1, 2, 3, 4, 5, 6, 7]


def test_a_short_job_passes_long_ones_but_not_for_ever(submit):
    has_run(submit(profile="long"), 7200)
    has_run(submit(profile="short"), 1)
    old, long, short = submit(profile="long"), submit(profile="long"), submit(profile="short")
    Job.objects.filter(pk=old.pk).update(due=F("due") - HOUR)
    assert start_all() == [old, short, long]


def test_a_colleague_gets_in_before_the_rest_of_a_batch(submit, team, editor, admin):
    batch = create_batch(team=team, by=editor, title="Grid")
    for _ in range(20):
        submit(parent=batch)
    single = submit(by=admin)
    assert queue.place_in_queue(single) == 2


def test_limits_of_a_team(submit, outsider, settings):
    settings.TEAM_RUNNING_JOBS, settings.TEAM_QUEUED_JOBS = 2, 3
    ours, theirs = [submit() for _ in range(3)], submit(by=outsider)
    with pytest.raises(InputError, match="limit of 3 waiting"):
        submit()
    assert set(start_all()) == {*ours[:2], theirs}


@pytest.mark.django_db(transaction=True)
def test_racing_workers_share_no_job_and_keep_the_limit(submit, settings):
    def race(_):
        try:
            return [job.pk for job in start_all()]
        finally:
            connection.close()

    settings.TEAM_RUNNING_JOBS = 20
    jobs = [submit().pk for _ in range(30)]
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pk for claimed in pool.map(race, range(6)) for pk in claimed) == jobs[:20]


def test_a_job_is_given_up_at_its_third_lost_worker(submit, handler):
    job, states = submit(), []
    for _ in range(3):
        queue.claim("w")
        lifecycle.reap()
        assert queue.running().count() == 1
        Job.objects.update(touched=timezone.now() - HOUR)
        lifecycle.reap()
        job.refresh_from_db()
        states.append(job.state)
    assert states == ["queued", "queued", "failed"]
    assert "lost its worker 3 times" in job.error


def test_a_cancelled_job_whose_worker_died_does_not_start_again(submit, editor):
    job = submit()
    cancel_job(queue.claim("w"), by=editor)
    Job.objects.update(touched=timezone.now() - HOUR)
    lifecycle.reap()
    job.refresh_from_db()
    assert job.state == "cancelled"


def test_a_worker_back_from_sleep_waits_a_lease_before_reaping(submit):
    submit()
    queue.claim("w")
    Job.objects.update(touched=timezone.now() - HOUR)
    caretaker = worker.Caretaker("w", slots=1)
    caretaker.last_round = caretaker.watching_since = caretaker.last_round - 3600
    caretaker.make_round()
    assert queue.running().count() == 1
    caretaker.watching_since -= 3600
    caretaker.make_round()
    assert queue.running().count() == 0


@pytest.mark.parametrize(
    ("codes", "state", "error"), [(["", ""], "succeeded", ""), (["", "1/0"], "failed", "1 of 2 jobs failed.")]
)
def test_a_batch_follows_its_jobs_and_holds_no_slot(submit, team, editor, work, settings, codes, state, error):
    settings.TEAM_RUNNING_JOBS = 1
    batch = create_batch(team=team, by=editor, title="Grid")
    for code in codes:
        submit(code, parent=batch)
    work()
    batch.refresh_from_db()
    assert (batch.state, batch.error, batch.progress, batch.message) == (state, error, 1, "2 of 2 jobs finished")


def test_cancelling_a_batch_keeps_finished_results(submit, team, editor):
    batch = create_batch(team=team, by=editor, title="Grid")
    for _ in range(4):
        submit(parent=batch)
    lifecycle.finish(queue.claim("w"), State.SUCCEEDED)
    running = queue.claim("w")
    cancel_job(batch, by=editor)
    assert (batch.state, batch.progress) == ("running", 0.75)
    lifecycle.finish(running, State.SUCCEEDED)
    batch.refresh_from_db()
    assert batch.state == "cancelled"
    assert [job.state for job in batch.children.order_by("id")] == ["succeeded", *["cancelled"] * 3]
