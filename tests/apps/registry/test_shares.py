import pytest
from django.core.exceptions import PermissionDenied

from modeshift.errors import InputError
from modeshift_server.registry import services
from modeshift_server.registry.models import ModelVersion
from modeshift_server.runs.services import Order, start_run
from modeshift_server.teams import sharing
from tests.fitted import add_data, add_version

ROWS = {"columns": {"u": [0, 1, 1]}}


def test_a_share_lets_another_team_run_but_not_approve_until_it_is_taken_back(api, admin, outsider):
    ours, theirs = add_version(admin), add_version(outsider)
    a, b, url = api(admin), api(outsider), f"/api/v1/versions/{ours.pk}"
    assert b.get(f"{url}/").status_code == 404

    share = a.post("/api/v1/model-shares/", {"model": ours.model_id, "recipient": "utilities"}).json()
    assert [m["reference"] for m in b.get("/api/v1/models/").json()["results"]] == [
        "process/reactor",
        theirs.model.reference,
    ]
    assert b.post(f"{url}/predict/", ROWS).status_code == 200
    refused = [
        b.post("/api/v1/aliases/", {"version": ours.pk, "reason": "Mine"}),
        b.post("/api/v1/model-shares/", {"model": ours.model_id, "recipient": None}),
        b.get(f"{url}/file/"),
        b.get(f"{url}/onnx/"),
        b.post(f"{url}/reproduce/"),
        b.delete(f"{url}/"),
    ]
    assert {reply.status_code for reply in refused} == {403}

    a.delete(f"/api/v1/model-shares/{share['id']}/")
    assert b.get(f"{url}/").status_code == b.post(f"{url}/predict/", ROWS).status_code == 404
    assert b.get("/api/v1/models/").json()["count"] == 1


def test_what_another_team_derived_stays_theirs_and_protects_nothing(api, admin, outsider):
    base = add_version(admin)
    share = sharing.share(base.model, "utilities", by=admin)
    with pytest.raises(PermissionDenied, match="not to download or migrate"):
        add_version(outsider, name="", parent=base)
    sharing.share(base.model, "utilities", by=admin, download=True)
    derived = add_version(outsider, name="", parent=base)

    sharing.unshare(share, by=admin)
    services.delete_model(base.model, by=admin)

    card = api(outsider).get(f"/api/v1/versions/{derived.pk}/").json()
    assert (card["name"], card["parent"]) == ("reactor (from process)", None)
    assert card["parent_snapshot"] == {"team": "Process", "name": "reactor", "number": 1, "checksum": base.checksum}
    assert api(outsider).post(f"/api/v1/versions/{derived.pk}/predict/", ROWS).status_code == 200


def test_training_rows_leave_only_by_consent_even_in_a_later_version(api, admin, outsider):
    first = add_version(admin)
    sharing.share(first.model, None, by=admin, download=True)
    later = add_version(admin)
    ModelVersion.objects.filter(pk=later.pk).update(contains_rows=True)

    def status(version):
        return api(outsider).get(f"/api/v1/versions/{version.pk}/file/").status_code

    assert (status(first), status(later)) == (200, 403)
    with pytest.raises(InputError, match="'reactor v2' holds rows of its training data"):
        sharing.share(first.model, None, by=admin, download=True)
    sharing.share(first.model, None, by=admin, download=True, include_rows=True)
    assert status(later) == 200


def test_someone_in_both_teams_cannot_carry_a_model_across(admin, outsider, other_team):
    version, data = add_version(admin), add_data(outsider)
    admin.memberships.create(team=other_team, role="editor")

    with pytest.raises(InputError, match="not shared with Utilities"):
        start_run(Order("evaluate", [data], models=[version]), team=other_team, by=admin)


def test_a_waiting_job_loses_a_model_that_is_taken_back(admin, outsider, other_team, work):
    version = add_version(admin)
    share = sharing.share(version.model, "utilities", by=admin)
    run = start_run(Order("evaluate", [add_data(outsider)], models=[version]), team=other_team, by=outsider)
    sharing.unshare(share, by=admin)
    work()

    run.job.refresh_from_db()
    assert run.job.error == "'reactor v1 (process)' has been deleted, or is no longer shared with Utilities."


def test_a_fit_with_no_name_never_joins_a_shared_model(admin, outsider):
    first = add_version(admin, name="")
    sharing.share(first.model, None, by=admin)

    assert [str(add_version(admin, name="")) for _ in range(2)] == ["y from u (2) v1", "y from u (2) v2"]
    assert list(ModelVersion.objects.visible_to(outsider)) == [first]
