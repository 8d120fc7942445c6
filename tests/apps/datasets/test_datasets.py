import csv
import gzip
import io
import json
from pathlib import Path

import numpy as np
import pytest
from django.core.exceptions import PermissionDenied
from numpy.testing import assert_array_equal

from modeshift.data import limits
from modeshift.data.recipe import Recipe
from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift_server.datasets import services, uploads
from modeshift_server.datasets.models import Dataset
from modeshift_server.jobs.models import Job
from modeshift_server.jobs.services import delete_job
from modeshift_server.modes.drafts import from_stretches
from modeshift_server.modes.services import create_modes
from modeshift_server.teams import sharing
from tests.exports import as_upload, small_log, two_grades


@pytest.fixture
def dataset(team, editor):
    return uploads.upload([as_upload(small_log())], team=team, by=editor)[0]


def stored_files(settings):
    return [path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()]


def test_an_upload_is_read_at_once_and_its_bytes_are_kept(api, editor):
    client = api(editor)
    made = client.post("/api/v1/datasets/", {"file": as_upload(two_grades(), "dryer.csv")}, format="multipart").json()

    assert (made["name"], made["reading"], made["latest"]["sample_time"]) == ("dryer", False, 60)
    assert [signal["unit"] for signal in made["latest"]["summary"]["signals"]] == ["%", "m/min", "%"]
    assert client.get(f"/api/v1/datasets/{made['id']}/original/").getvalue() == two_grades()


def test_one_unreadable_file_leaves_nothing_of_the_whole_upload(team, editor, settings):
    with pytest.raises(InputError, match=r"nothing\.csv"):
        uploads.upload([as_upload(small_log()), as_upload(b"", "nothing.csv")], team=team, by=editor)
    assert not Dataset.objects.exists()
    assert stored_files(settings) == []


def test_an_upload_past_the_limit_is_refused_by_name(team, editor, settings):
    settings.MAX_UPLOAD_BYTES = 2**20
    with pytest.raises(InputError, match=r"big\.csv is larger than the limit of 1 MiB"):
        uploads.upload([as_upload(bytes(2**20 + 1), "big.csv")], team=team, by=editor)


def test_a_large_file_is_read_by_a_job_with_the_same_result(dataset, team, editor, work, monkeypatch):
    monkeypatch.setattr(uploads, "READ_AT_ONCE_BYTES", 0)
    good, bad = uploads.upload([as_upload(small_log()), as_upload(b"no\nnumbers\nhere")], team=team, by=editor)
    assert good.reading
    with pytest.raises(InputError, match="being read"):
        uploads.reread(good, Recipe(), by=editor)

    work()

    good, bad = Dataset.objects.get(pk=good.pk), Dataset.objects.get(pk=bad.pk)
    assert (good.reading, good.error, good.latest.summary) == (False, "", dataset.latest.summary)
    assert_array_equal(good.latest.load()["Flow"], np.arange(60) ** 2)
    assert bad.latest is None
    assert "log.csv" in bad.error


def test_a_correction_is_a_new_version_and_the_old_one_stays(dataset, api, editor):
    first = dataset.latest
    recipe = {"rename": {"Flow": "Feed"}, "units": {"Flow": "t/h"}}
    answer = api(editor).post(f"/api/v1/datasets/{dataset.pk}/reread/", {"recipe": recipe}).json()

    assert (answer["latest"]["number"], answer["latest"]["recipe"]) == (2, recipe)
    assert dataset.latest.load().signal("Feed").unit == "t/h"
    assert first.load().signal("Flow").unit == "kg/h"


def test_a_recipe_goes_with_an_upload_and_a_wrong_one_is_named(api, editor):
    def send(recipe):
        body = {"file": as_upload(small_log()), "recipe": json.dumps(recipe)}
        return api(editor).post("/api/v1/datasets/", body, format="multipart")

    assert [s["name"] for s in send({"drop": ["Level"]}).json()["latest"]["summary"]["signals"]] == ["Flow"]
    for grid in (-1, 5e-324, 1e308):
        assert "grid" in send({"grid": grid}).json()["recipe"][0]


def test_a_stored_recording_comes_back_whole(team, editor):
    data = Recording.from_arrays({"u": [1, 2, np.nan, 4]}, sample_time=0.5, units={"u": "V"}, simulated=True)
    version = uploads.store_recording(data.take([0, 2, 3]), team=team, by=editor, name="rig")

    back = version.load()
    assert_array_equal(back["u"], [1, np.nan, 4])
    assert (back.name, back.simulated, back.sample_time, back.breaks.tolist()) == ("rig", True, 0.5, [1])


def test_names_stay_text_in_a_downloaded_csv(team, editor, api):
    data = Recording.from_arrays({"=1+1": [1, 2, 3]})
    version = uploads.store_recording(data, team=team, by=editor, name='a/"b"\r\nSet-Cookie: c')
    answer = api(editor).get(f"/api/v1/dataset-versions/{version.pk}/csv/")

    assert next(csv.reader(io.StringIO(answer.getvalue().decode())))[1] == "'=1+1"
    assert answer["Content-Disposition"] == 'attachment; filename="a_\\"b\\"__Set-Cookie: c.csv"'


def test_deletion_is_refused_by_naming_what_depends_on_the_dataset(
    dataset, team, editor, api, settings, django_capture_on_commit_callbacks
):
    [mode] = create_modes([from_stretches(dataset.latest, "Start-up")], team=team, by=editor)
    client, url = api(editor), f"/api/v1/datasets/{dataset.pk}/"

    assert "used by mode 'Start-up'" in client.delete(url).json()["detail"]
    assert client.patch(url, {"archived": True}).json()["archived"]
    assert len(stored_files(settings)) == 2

    client.delete(f"/api/v1/modes/{mode.pk}/")
    with django_capture_on_commit_callbacks(execute=True):
        assert client.delete(url).status_code == 204
    assert stored_files(settings) == []


@pytest.mark.parametrize("recipient", ["utilities", None])
def test_a_share_lets_another_team_read_until_it_is_taken_back(dataset, api, admin, outsider, recipient):
    owner, guest = api(admin), api(outsider)
    version = f"dataset-versions/{dataset.latest.pk}"
    paths = [f"datasets/{dataset.pk}/", f"datasets/{dataset.pk}/original/", f"{version}/", f"{version}/parquet/"]

    def seen():
        listed = guest.get("/api/v1/datasets/").json()["count"]
        return {guest.get(f"/api/v1/{path}").status_code for path in paths}, listed

    assert seen() == ({404}, 0)
    share = owner.post("/api/v1/dataset-shares/", {"dataset": dataset.pk, "recipient": recipient}).json()
    assert share["recipient"] == recipient
    assert seen() == ({200}, 1)
    assert guest.patch(f"/api/v1/datasets/{dataset.pk}/", {"name": "mine"}).status_code == 403
    assert guest.post("/api/v1/dataset-shares/", {"dataset": dataset.pk, "recipient": None}).status_code == 403
    assert guest.get("/api/v1/dataset-shares/").json()["count"] == 0
    owner.delete(f"/api/v1/dataset-shares/{share['id']}/")
    assert seen() == ({404}, 0)


def test_roles(dataset, team, viewer, editor, other_team):
    with pytest.raises(PermissionDenied):
        uploads.upload([as_upload(small_log())], team=team, by=viewer)
    with pytest.raises(PermissionDenied):
        services.delete(dataset, by=viewer)
    with pytest.raises(PermissionDenied):
        sharing.share(dataset, other_team.slug, by=editor)


@pytest.mark.parametrize(("limit", "value"), [("MAX_CELLS", 1000), ("MAX_UNZIPPED_BYTES", 10_000)])
def test_a_small_file_that_unpacks_to_a_great_deal_is_left_to_a_worker(team, editor, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)  # A request may take a twentieth of it.
    files = [as_upload(gzip.compress(small_log(rows)), "log.csv.gz") for rows in (5, 60)]
    assert [dataset.reading for dataset in uploads.upload(files, team=team, by=editor)] == [False, True]


def test_a_failed_reading_goes_only_with_its_dataset(team, editor, work, monkeypatch):
    monkeypatch.setattr(uploads, "READ_AT_ONCE_BYTES", 0)
    uploads.upload([as_upload(b"no\nnumbers\nhere")], team=team, by=editor)
    work()
    with pytest.raises(InputError, match="used by dataset 'log'"):
        delete_job(Job.objects.get(), by=editor)
    services.delete(Dataset.objects.get(), by=editor)
    assert not Job.objects.exists()
