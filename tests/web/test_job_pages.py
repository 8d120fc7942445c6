import pytest

from modeshift_server.datasets.uploads import upload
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


def test_a_link_to_a_missing_plugin_says_so(browse, editor):
    assert "gone-away" in browse(editor).get("/jobs/new/?plugin=gone-away", follow=True).text


def test_a_model_is_offered_only_data_that_has_its_inputs(browse, editor, team):
    upload([as_upload(small_log())], team=team, by=editor)
    url = f"/jobs/new/?model={add_version(editor).pk}"
    assert "None of yours has them" in browse(editor).get(url).text

    data = add_data(editor)
    assert browse(editor).get(url).context["form"].fields["dataset"].choices == [(str(data.pk), str(data))]


def test_signals_start_as_inputs_and_then_as_in_the_last_job(browse, editor, start):
    data = add_data(editor)

    def ticked(**query):
        form = browse(editor).get("/jobs/new/", {"dataset": data.pk, **query}).context["form"]
        return form["inputs"].value(), form["outputs"].value()

    assert ticked() == (["u", "y"], [])
    start(dataset=data.pk)
    assert ticked() == (["u"], ["y"])
    assert ticked(plugin="propose-modes") == ([], [])


def test_modes_are_fitted_each_by_itself_and_datasets_together(browse, editor):
    modes, datasets = [add_mode(editor, name).pk for name in "AB"], [add_data(editor).pk for _ in range(2)]

    def each(**query):
        return browse(editor).get("/jobs/new/", query).context["form"]["each"].value()

    assert (each(mode=modes), each(dataset=datasets), each(mode=modes, each=False)) == (True, False, False)


def test_a_fit_to_a_dataset_can_be_saved_for_a_mode(browse, editor, start):
    mode, other = add_mode(editor, "A"), add_mode(editor, "B")
    assert "Choose none here" in start(mode=[mode.pk, other.pk], each="True", for_mode=mode.pk).text

    def offered_again(url):
        return browse(editor).post(f"{url}again/", {"edit": ""}, follow=True).context["form"].picked["for_mode"]

    assert offered_again(start(dataset=add_data(editor).pk, for_mode=mode.pk).url) == [mode]
    assert Run.objects.get().mode == mode
    assert offered_again(start(mode=mode.pk).url) == []  # Or it would outlast a change of the data.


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


def test_a_job_can_be_deleted_once_it_has_ended(browse, editor, start):
    pages, url = browse(editor), start(dataset=add_data(editor).pk).url
    assert "delete/" not in pages.get(url).text
    assert "has not finished" in pages.post(f"{url}delete/", follow=True).text

    assert f"{url}delete/" in pages.post(f"{url}cancel/", follow=True).text
    assert "Deleted" in pages.post(f"{url}delete/", follow=True).text
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"outputs": []}, "Choose at least one."),
        ({"inputs": []}, "Choose at least one."),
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
    url = start(mode=[add_mode(editor, name).pk for name in "AB"], each="True", grid="order = 1, 2\n").url

    assert "B, order = 2" in browse(editor).get(url).text
    browse(editor).post(f"{url}cancel/")
    assert set(Job.objects.values_list("state", flat=True)) == {"cancelled"}


def test_other_teams_ids_are_not_found_and_viewers_cannot_start(browse, editor, viewer, outsider, start):
    url = start(dataset=add_data(editor).pk).url

    assert start(dataset=add_data(outsider).pk).status_code == 404
    assert browse(outsider).get(url).status_code == 404
    assert [browse(viewer).post(f"{url}{action}/").status_code for action in ("cancel", "again", "next")] == [403] * 3
    assert browse(viewer).get("/jobs/new/").status_code == 403
