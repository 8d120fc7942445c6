import io
import json
import zipfile

import numpy as np
import onnxruntime
import pytest
from django.core.files.storage import default_storage
from numpy.testing import assert_allclose

from modeshift.errors import InputError
from modeshift_server.modes import services as modes
from modeshift_server.registry import aliases, services
from modeshift_server.registry.models import ModelVersion, RegisteredModel
from tests.exports import as_upload
from tests.fitted import add_mode, add_version, plant_model


def publish(client, content, **fields):
    return client.post("/api/v1/versions/", {"file": as_upload(content, "m.msm"), **fields}, format="multipart")


def test_an_uploaded_file_comes_back_unchanged_with_its_card(api, editor):
    content = plant_model().to_bytes()
    card = publish(api(editor), content).json()

    assert card["reference"] == "process/y from u@1"
    assert (card["kind"], card["sample_time"], card["checksum"]) == ("arx", 60, plant_model().checksum)
    assert [(signal["name"], signal["unit"]) for signal in card["inputs"]] == [("u", "kg/h")]
    assert api(editor).get(f"/api/v1/versions/{card['id']}/file/").getvalue() == content


def test_a_damaged_file_is_refused_and_leaves_nothing(api, editor):
    reply = publish(api(editor), plant_model().to_bytes()[:-40])

    assert reply.status_code == 400 and "damaged" in reply.json()["detail"]
    assert not RegisteredModel.objects.exists() and default_storage.listdir("") == ([], [])


def test_the_onnx_download_reproduces_the_plant(api, viewer, editor):
    archive = zipfile.ZipFile(
        io.BytesIO(api(viewer).get(f"/api/v1/versions/{add_version(editor).pk}/onnx/").getvalue())
    )
    session, check = onnxruntime.InferenceSession(archive.read("model.onnx")), json.loads(archive.read("check.json"))
    state, ys = np.array(check["state"]), []
    for u in check["u"][:20]:
        state, y = session.run(None, {"state": state, "u": np.array(u)})
        ys.append(y[0])

    assert_allclose(ys[1:], 0.5 * np.array(ys[:-1]) + 0.25 * np.ravel(check["u"][:19]), atol=1e-9)


def test_a_deleted_number_is_never_given_again(editor):
    add_version(editor)
    services.delete_version(add_version(editor), by=editor)

    assert add_version(editor).number == 3


def test_only_the_note_and_archiving_can_change(api, editor):
    version = add_version(editor)
    card = api(editor).patch(f"/api/v1/versions/{version.pk}/", {"note": "Good", "number": 7, "checksum": "x"}).json()

    assert (card["note"], card["number"], card["checksum"]) == ("Good", 1, version.checksum)


def test_what_a_version_depends_on_can_only_be_archived(editor):
    mode = add_mode(editor, "Grade A")
    parent = add_version(editor)
    child = add_version(editor, name="", parent=parent, mode=mode)

    with pytest.raises(InputError, match="used by model version 'reactor v2'"):
        services.delete_version(parent, by=editor)
    with pytest.raises(InputError, match="reactor v2"):
        modes.delete(mode, by=editor)
    services.update_version(parent, by=editor, archived=True)
    child.refresh_from_db()
    assert child.parent == parent and child.parent_snapshot["checksum"] == parent.checksum


def test_a_model_goes_whole_or_not_at_all(admin):
    first = add_version(admin)
    add_version(admin, parent=first)
    elsewhere = add_version(admin, name="other", parent=first)

    with pytest.raises(InputError, match="other v1"):
        services.delete_model(first.model, by=admin)
    assert first.model.versions.count() == 2
    services.delete_model(elsewhere.model, by=admin)
    services.delete_model(first.model, by=admin)
    assert not ModelVersion.objects.exists()


def test_a_version_that_was_ever_in_use_stays(admin):
    version = add_version(admin)
    entry = aliases.set_alias(version, "production", by=admin, reason="First")

    with pytest.raises(InputError, match="in use"):
        services.update_version(version, by=admin, archived=True)
    aliases.retire(entry, by=admin, reason="Line closed")
    with pytest.raises(InputError, match="history"):
        services.delete_version(version, by=admin)


def test_renaming_refuses_a_clash_and_guards_a_model_in_use(api, admin, editor):
    version, _ = add_version(editor), add_version(editor, name="boiler")
    url = f"/api/v1/models/{version.model_id}/"

    assert "already has" in api(editor).patch(url, {"name": "boiler"}).json()["detail"]
    assert "'@'" in api(editor).patch(url, {"name": "a@b"}).json()["detail"]
    aliases.set_alias(version, "production", by=admin, reason="First")
    assert api(editor).patch(url, {"name": "kiln"}).status_code == 403
    assert api(admin).patch(url, {"name": "kiln"}).json()["reference"] == "process/kiln"


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("search=REACT", ["reactor"]),
        ("search=nord+boil", ["boiler"]),
        ("tag=Nörd", ["boiler"]),
        ("signal=u", ["boiler", "reactor"]),
        ("signal=uu", []),
        ("kind=arx&mode_name=Grade+A", ["reactor"]),
        ("kind=msvr", []),
    ],
)
def test_search(api, editor, outsider, query, found):
    add_version(editor, mode=add_mode(editor, "Grade A"))
    add_version(outsider)
    boiler = add_version(editor, name="boiler").model
    services.update_model(boiler, by=editor, tags=["nörd"], description="Nordic site")

    assert [model["name"] for model in api(editor).get(f"/api/v1/models/?{query}").json()["results"]] == found
