from modeshift_server.jobs.worker import Caretaker


def test_a_waiting_job_tells_its_place_and_whether_a_worker_lives(submit, api, viewer):
    submit()
    url = f"/api/v1/jobs/{submit().pk}/"
    job = api(viewer).get(url).json()
    assert (job["state"], job["place"], job["workers_alive"]) == ("queued", 2, False)
    Caretaker("w", slots=0).make_round()
    assert api(viewer).get(url).json()["workers_alive"]


def test_cancel_needs_an_editor_and_leaves_a_finished_job_alone(submit, api, work, admin, viewer, outsider):
    finished = submit("print('done')")
    work()
    url = f"/api/v1/jobs/{submit().pk}/cancel/"
    assert [api(user).post(url).status_code for user in (None, outsider, viewer)] == [401, 404, 403]
    assert api(admin).post(url).json()["state"] == "cancelled"
    assert api(admin).post(f"/api/v1/jobs/{finished.pk}/cancel/").json()["state"] == "succeeded"
    assert api(viewer).get(f"/api/v1/jobs/{finished.pk}/log/").json() == {"log": "done\n"}


def test_the_list_is_scoped_and_takes_a_constant_number_of_queries(
    submit, api, viewer, outsider, django_assert_max_num_queries
):
    for _ in range(20):
        submit()
    client = api(viewer)
    with django_assert_max_num_queries(7):
        assert client.get("/api/v1/jobs/?state=queued").json()["count"] == 20
    assert api(outsider).get("/api/v1/jobs/?team=process").json()["count"] == 0
