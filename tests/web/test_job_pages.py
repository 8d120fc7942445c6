import pytest

from modeshift_server.datasets.services import upload
from modeshift_server.jobs.models import Job
from modeshift_server.runs.models import Run
from tests.exports import as_upload, small_log
from tests.fitted import add_data, add_mode, add_version


@pytest.fixture
def start(browse, editor, team):
    fields = {"plugin": "arx", "team": team.pk, "inputs": "u", "outputs": "y"}
    return lambda **more: browse(editor).post("/jobs/new/", fields | more)


def test_the_form_asks_for_what_the_plugin_needs(browse, editor):
    data, version = add_data(editor), add_version(editor)
    fit = browse(editor).get("/jobs/new/", {"dataset": data.pk}).context["form"]
    check = browse(editor).get("/jobs/new/", {"model": version.pk, "dataset": data.pk}).context["form"]

    assert fit.plugin.role == "fit" and "model" not in fit.fields
    assert fit.fields["inputs"].choices == [("u", "u [kg/h]"), ("y", "y [m]")]
    assert check.plugin.role == "judge" and not {"inputs", "test_mode"} & set(check.fields)


def test_a_model_is_offered_only_data_that_has_its_inputs(browse, editor, team):
    upload([as_upload(small_log())], team=team, by=editor)
    url = f"/jobs/new/?model={add_version(editor).pk}"
    assert "None of yours has them" in browse(editor).get(url).text

    data = add_data(editor)
    assert browse(editor).get(url).context["form"].fields["dataset"].choices == [(data.pk, str(data))]


def test_with_no_input_ticked_the_other_signals_are_the_inputs(editor, start):
    start(dataset=add_data(editor).pk, inputs=[])

    assert Run.objects.get().inputs == ["u"]


def test_a_waiting_job_shows_its_place_and_that_no_worker_runs(browse, editor, start):
    data = add_data(editor)
    start(dataset=data.pk)
    page = browse(editor).get(start(dataset=data.pk).url).text

    assert "Number 2 in the queue" in page and "No worker is running" in page


def test_a_cancelled_job_can_be_changed_and_run_again(browse, editor, start):
    pages = browse(editor)
    url = start(mode=add_mode(editor, "A").pk, seed=5, **{"p-order": 2}).url
    assert "Nothing was kept" in pages.post(f"{url}cancel/", follow=True).text

    form = pages.post(f"{url}again/", {"edit": ""}, follow=True).context["form"]
    assert (form["seed"].value(), form["inputs"].value(), form.settings["order"].value()) == ("5", ["u"], 2)
    pages.post(f"{url}again/")
    again, first = Run.objects.all()
    assert (again.job.state, again.params, again.data, again.seed) == ("queued", first.params, first.data, 5)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"outputs": []}, "Choose at least one."),
        ({"outputs": "u"}, "cannot be both"),
        ({"p-order": 0}, "greater than or equal to 1"),
        ({"grid": "order"}, "name = 1, 2, 3"),
        ({"grid": "oder = 1, 2"}, "There is no setting"),
    ],
)
def test_a_wrong_form_names_the_cause_and_starts_nothing(editor, start, fields, cause):
    assert cause in start(dataset=add_data(editor).pk, **fields).text
    assert not Job.objects.exists()


def test_several_modes_and_a_grid_make_a_batch_with_one_page(browse, editor, start):
    url = start(mode=[add_mode(editor, name).pk for name in "AB"], each="on", grid="order = 1, 2\n").url

    assert "B, order = 2" in browse(editor).get(url).text
    browse(editor).post(f"{url}cancel/")
    assert set(Job.objects.values_list("state", flat=True)) == {"cancelled"}


def test_other_teams_ids_are_not_found_and_viewers_cannot_start(browse, editor, viewer, outsider, start):
    url = start(dataset=add_data(editor).pk).url

    assert start(dataset=add_data(outsider).pk).status_code == 404
    assert browse(outsider).get(url).status_code == 404
    assert [browse(viewer).post(f"{url}{action}/").status_code for action in ("cancel", "again", "next")] == [403] * 3
    assert browse(viewer).get("/jobs/new/").status_code == 403
