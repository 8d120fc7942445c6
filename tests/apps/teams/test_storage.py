import pytest

from modeshift_server.teams import storage
from modeshift_server.upkeep.files import stored_keys
from tests.exports import as_upload, small_log
from tests.fitted import add_data, add_version, plant_model


@pytest.mark.parametrize("path", ["datasets", "datasets/{dataset}/reread", "versions", "runs", "batches", "streams"])
def test_a_full_team_can_start_nothing_that_stores(path, api, team, editor, settings):
    data, version = add_data(editor), add_version(editor)
    fit = {"plugin": "arx", "datasets": [data.pk], "inputs": ["u"], "outputs": ["y"]}
    files = {"datasets": small_log(), "versions": plant_model().to_bytes()}
    body = {"file": as_upload(files[path])} if path in files else fit | {"version": version.pk, "recipe": {}}
    settings.TEAM_STORAGE_BYTES, before = storage.used(team) - 1, set(stored_keys())

    url = f"/api/v1/{path.format(dataset=data.dataset_id)}/"
    refusal = api(editor).post(url, body, format="multipart" if path in files else "json")
    assert "MODESHIFT_TEAM_STORAGE_GB" in refusal.json()["detail"]
    assert set(stored_keys()) == before


def test_a_team_is_told_its_use_and_goes_on_predicting_when_full(api, editor, outsider, settings):
    version = add_version(editor)
    add_data(outsider)
    settings.TEAM_STORAGE_BYTES = 1

    shown = api(editor).get("/api/v1/teams/process/").json()
    assert (shown["storage_used"], shown["storage_limit"]) == (len(plant_model().to_bytes()), 1)
    assert api(editor).post(f"/api/v1/versions/{version.pk}/predict/", {"columns": {"u": [1, 1]}}).status_code == 200
