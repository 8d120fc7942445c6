import json
import logging

import pytest

from modeshift_server.logs import JsonFormatter
from modeshift_server.teams.models import Role
from modeshift_server.teams.services import invite
from tests.fitted import add_data


def test_pages_may_load_nothing_from_other_hosts(browse):
    assert browse().get("/accounts/login/")["Content-Security-Policy"].startswith("default-src 'self';")


def test_the_probe_answers_by_address_and_names_what_is_missing(browse):
    assert browse().get("/healthz", headers={"Host": "unlisted.example"}).status_code == 200
    full = browse().get("/healthz?all")
    assert (full.status_code, [part for part, ready in full.json().items() if not ready]) == (503, ["ready", "workers"])


def test_a_body_past_the_limit_is_refused_with_the_limit(api, editor, settings):
    settings.MAX_UPLOAD_BYTES = 2**20
    refused = api(editor).post("/api/v1/datasets/", {"name": "x" * 2**20})
    assert (refused.status_code, refused.json()["detail"]) == (413, "The request is larger than the limit of 1 MB.")


def test_a_nul_in_the_address_is_bad_input(api, editor):
    assert api(editor).get("/api/v1/teams/a%00/").status_code == 400


def test_an_unknown_address_in_the_api_answers_in_json(api, editor):
    assert api(editor).get("/api/v1/nothing/").json() == {"detail": "Not found."}


def test_deeply_nested_json_is_bad_input(api, editor):
    refused = api(editor).post("/api/v1/runs/", "[" * 100_000, content_type="application/json")
    assert (refused.status_code, "nested" in refused.json()["detail"]) == (400, True)


def test_the_log_names_the_route_and_not_the_secret_in_the_path(browse, team, admin, caplog):
    _, key = invite(team, Role.VIEWER, by=admin)
    with caplog.at_level(logging.INFO):
        browse(admin).get(f"/join/{key}/")
    [line] = map(JsonFormatter().format, caplog.records)
    assert json.loads(line).items() >= {"route": "invitation", "status": 200, "user": admin.pk}.items()
    assert key not in line


def test_json_past_the_limit_is_refused_with_the_limit(api, editor, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    refused = api(editor).post("/api/v1/predict/", {"columns": {"u": [0] * 2**20}})
    assert (refused.status_code, "may have 1 MB" in refused.json()["detail"]) == (413, True)


def test_a_long_list_of_ids_is_refused_before_any_is_looked_up(api, editor, django_assert_max_num_queries):
    client, ids = api(editor), [add_data(editor).pk] * 501
    with django_assert_max_num_queries(5):
        refused = client.post("/api/v1/runs/", {"plugin": "arx", "datasets": ids})
    assert refused.json() == {"datasets": ["Give at most 500; got 501."]}


@pytest.mark.parametrize(("name", "status"), [("\ud83d", 400), ("\0", 400), ("\U0001f525 \\u0000", 201)])
def test_a_name_in_json_must_be_text(api, editor, name, status):
    body = {"name": "Hot", "conditions": {name: 1}, "parts": [{"version": add_data(editor).pk}]}
    assert api(editor).post("/api/v1/modes/", json.dumps(body), content_type="application/json").status_code == status
