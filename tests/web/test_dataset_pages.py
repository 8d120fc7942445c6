from datetime import datetime

import numpy as np
import pytest

from modeshift.data.recording import Recording
from modeshift_server.datasets import uploads
from modeshift_server.datasets.models import Dataset
from modeshift_server.modes.models import Mode
from modeshift_web.views.modes.accepting import mode_names
from tests.exports import START, as_upload, small_log

MARKUP = "<a href=x>%{y}"


@pytest.fixture
def dataset(team, editor):
    return uploads.upload([as_upload(small_log())], team=team, by=editor)[0]


@pytest.fixture
def mark(browse, editor, team):
    def send(version, way, *, cut=False, **fields):
        body = {f"{way}-{name}": value for name, value in {"team": team.pk, **fields}.items()}
        return browse(editor).post(f"/modes/mark/{version.pk}/", body | {"way": way} | ({"cut": 1} if cut else {})).text

    return send


def stretches():
    return {mode.name: [part.stretches for part in mode.readable_parts] for mode in Mode.objects.all()}


def untouched(response):
    """What a browser would send back from the reading page."""
    forms = [response.context["form"], *response.context["columns"]]
    return {field.html_name: field.value() for form in forms for field in form if field.value() not in (None, False)}


def test_corrections_are_kept_and_reused_on_the_next_export(dataset, browse, editor, team):
    client, url = browse(editor), f"/datasets/{dataset.pk}/reading/"
    client.post(url, untouched(client.get(url)))
    assert dataset.versions.count() == 1

    body = untouched(client.get(url)) | {"column0-name": "Feed", "column0-unit": "t/h"}
    del body["column1-keep"]
    client.post(url, body)
    client.post(url, untouched(client.get(url)) | {"recipe-missing_values": "4, 9"})
    corrections = {"rename": {"Flow": "Feed"}, "units": {"Flow": "t/h"}, "drop": ["Level"], "missing_values": [4, 9]}
    assert dataset.latest.recipe == corrections

    files = [as_upload(small_log(40), "monday.csv"), as_upload(small_log(50), "tuesday.csv")]
    client.post("/datasets/upload/", {"files": files, "team": team.pk, "like": dataset.latest.pk})
    newest = Dataset.objects.get(name="tuesday").latest
    assert [(signal["name"], signal["unit"], signal["missing"]) for signal in newest.signals] == [("Feed", "t/h", 2)]


def test_a_refused_upload_says_why(browse, editor, team):
    answer = browse(editor).post("/datasets/upload/", {"files": as_upload(b"", "blank.csv"), "team": team.pk})
    assert "blank.csv" in answer.text
    assert "empty" in answer.text


def test_a_file_that_waits_for_a_worker_keeps_its_corrections(browse, editor, team, monkeypatch):
    monkeypatch.setattr(uploads, "READ_AT_ONCE_BYTES", -1)
    client, files = browse(editor), [as_upload(small_log(), name) for name in ("a.csv", "b.csv")]
    url = client.post("/datasets/upload/", {"files": files, "team": team.pk, "recipe-grid": 120})["HX-Redirect"]

    assert "Reading a.csv" in client.get(url).text
    assert client.get(f"/datasets/{Dataset.objects.first().pk}/reading/").context["form"]["grid"].value() == 120


def test_a_plot_keeps_a_one_row_peak_and_shows_every_row_on_zoom(browse, editor, team):
    flow = np.sin(np.arange(200_000) / 500)
    flow[123_457] = 9
    version = uploads.store_recording(Recording.from_arrays({"Flow": flow}, sample_time=2), team=team, by=editor)

    def trace(**window):
        return browse(editor).get(f"/datasets/versions/{version.pk}/plot/", window).json()["data"][0]

    whole = trace()
    assert len(whole["y"]) < 3100
    assert whole["x"][np.argmax(whole["y"])] == 2 * 123_457
    assert trace(start=2000, end=2200)["y"] == flow[999:1102].tolist()
    assert len(trace(start=1e9, end=2e9)["y"]) <= 1


def test_marking_by_time_and_cutting_out(dataset, mark):
    def at(minute):
        return str(datetime.combine(START, START.time().replace(minute=minute)))

    mark(dataset.latest, "stretch", name="Early", end=at(20), conditions="Load = 0.5")
    mark(dataset.latest, "stretch", name="Late", start=at(15))
    mark(dataset.latest, "stretch", cut=True, start=at(18), end=at(19))
    mark(dataset.latest, "stretch", cut=True, name="Late", start=at(0), end=at(16))
    assert stretches() == {"Early": [[[0, 18], [20, 21]]], "Late": [[[17, 18], [20, 60]]]}
    assert "Write it like 2025-03-03 06:00:00" in mark(dataset.latest, "stretch", name="Early", start="noon")
    assert "say what to cut out" in mark(dataset.latest, "stretch", cut=True)


def test_cutting_from_a_dataset_with_no_mode_makes_one_of_the_rest(dataset, mark):
    mark(dataset.latest, "stretch", cut=True, start="2025-03-03 06:50")
    assert stretches() == {"log": [[[0, 50]]]}


def test_one_mode_for_each_file(dataset, browse, editor, team):
    uploads.upload([as_upload(small_log(40), "other.csv")], team=team, by=editor)
    [later] = uploads.upload([as_upload(small_log(20, start=START.replace(day=9)))], team=team, by=editor)
    row = {"keep": "on", "name": "Cold", "conditions": "T=5"}
    body = {f"mode{each.latest.pk}-{name}": value for each in (dataset, later) for name, value in row.items()}
    browse(editor).post("/modes/from-files/", body)
    assert (stretches(), Mode.objects.get().conditions) == ({"Cold": [[[0, 20]], [[0, 60]]]}, {"T": 5})


def test_several_files_lead_to_their_modes_and_on_to_a_fit_of_each(dataset, browse, editor, team):
    client = browse(editor)
    names = ["hot run 1", "hot run 2", "cold run 1"]
    files = [as_upload(small_log(start=START.replace(day=day)), f"{name}.csv") for day, name in enumerate(names, 9)]
    url = client.post("/datasets/upload/", {"files": files, "team": team.pk})["HX-Redirect"]
    body = {field.html_name: field.value() for row in client.get(url).context["rows"] for field in row}
    body[f"mode{Dataset.objects.get(name='hot run 2').latest.pk}-conditions"] = "T = 40"
    body = {name: value for name, value in body.items() if value}

    modes = client.post(url, body, follow=True).context["form"].sources
    assert [(mode.name, mode.rows, mode.conditions) for mode in modes] == [("hot", 120, {"T": 40}), ("cold", 60, {})]


@pytest.mark.parametrize(
    ("files", "modes"),
    [
        ("10C_cycle_1 10C_cycle_2 25C_cycle_1 25C_cycle_2", "10C 10C 25C 25C"),
        ("load_1 load_2 load_3", None),
        ("east_load_40 east_load_80 west_load_40", None),
        ("hot_1 cold_1", None),
        ("train test", None),
    ],
)
def test_only_numbered_runs_share_a_mode(files, modes):
    assert mode_names(files.split()) == (modes or files).split()


def test_managing_a_dataset_and_its_mode(dataset, browse, admin, other_team, mark):
    mark(dataset.latest, "stretch", name="All")
    client, mode = browse(admin), Mode.objects.get()
    manage, edit = f"/datasets/{dataset.pk}/settings/", f"/modes/{mode.pk}/edit/"

    client.post(manage, {"action": "save", "name": "Tank", "simulated": "on"})
    client.post(edit, {"action": "save", "name": "Most", "conditions": "Load = 2"})
    client.post(edit, {"action": "cut", "part": mode.parts.get().pk, "stretch": "0-10"})
    assert stretches() == {"Most": [[[10, 60]]]}
    assert all(text in client.get(mode.get_absolute_url()).text for text in ("Tank", "Simulated", "Load = 2"))

    assert "There is no team" in client.post(manage, {"action": "share", "recipient": "nobody"}).text
    assert "<b>Utilities</b>" in client.post(manage, {"action": "share", "recipient": "utilities"}, follow=True).text
    client.post(manage, {"action": "unshare", "share": dataset.shares.get().pk})
    assert not dataset.shares.exists()

    assert "used by mode &#x27;Most&#x27;" in client.post(manage, {"action": "delete"}, follow=True).text
    client.post(edit, {"action": "delete"})
    client.post(manage, {"action": "delete"})
    assert not Dataset.objects.exists()


def test_users_text_stays_text_on_every_page_and_plot(browse, editor, team, mark):
    data = Recording.from_arrays({MARKUP: [1, 1, 2, 2], "items": [1, 2, 3, 4]}, units={MARKUP: MARKUP})
    version = uploads.store_recording(data, team=team, by=editor, name=MARKUP, description=MARKUP)
    assert "<a href=x" not in mark(version, "column", column=MARKUP)
    mode, dataset = f"/modes/{Mode.objects.first().pk}/", f"/datasets/{version.dataset_id}/"

    pages = ["/", "/datasets/", dataset, f"{dataset}reading/", f"{dataset}settings/", "/modes/", "/modes/from-files/"]
    for url in [*pages, mode, f"{mode}edit/", f"/datasets/versions/{version.pk}/plot/"]:
        text = browse(editor).get(url).text
        assert "&lt;a href=x&gt;" in text, url
        assert "<a href=x" not in text, url


def test_lists_take_the_same_queries_however_long(dataset, browse, editor, team, mark, django_assert_max_num_queries):
    client = browse(editor)
    for number in range(12):
        version = uploads.store_recording(Recording.from_arrays({"u": [1, 2]}), team=team, by=editor)
        mark(version, "stretch", name=f"Mode {number}")
    for url in ["/datasets/", "/modes/", "/api/v1/datasets/", "/api/v1/modes/"]:
        with django_assert_max_num_queries(10):
            assert client.get(url).status_code == 200
