import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from numpy.testing import assert_allclose

from modeshift_server.registry import aliases, services
from modeshift_server.registry.models import AliasEntry, AliasRequest
from modeshift_server.runs.services import Order, start_run
from tests.exports import as_upload
from tests.fits import STEP_RESPONSE
from tests.fitted import add_mode, add_version, plant_model


@pytest.mark.parametrize("at", [0, 120])
def test_what_if_gives_the_step_response_from_steady_state(browse, viewer, editor, at):
    url = f"{add_version(editor).get_absolute_url()}what-if/"
    plan = {"length": at + 240, "u0": 0, "s0-input": "u", "s0-at": at, "s0-to": 1, "s1-input": "u"}
    response, _ = browse(viewer).get(url, plan).context["figure"]["data"]

    assert response["x"][-5] == at
    assert_allclose(response["y"][-5:], STEP_RESPONSE, atol=1e-9)


def test_what_if_opens_with_an_example_and_warns_beyond_the_training_range(browse, editor):
    pages, url = browse(editor), f"{add_version(editor).get_absolute_url()}what-if/"

    assert pages.get(url).context["ends"][0][3] != 0 and not pages.get(url).context["warnings"]
    assert "outside its training range" in pages.get(url, {"length": 600, "u0": 50}).text
    assert "needs both" in pages.get(url, {"length": 600, "u0": 1, "s0-input": "u", "s0-at": 5}).text
    assert "after the end" in pages.get(url, {"length": 60, "u0": 1, "s0-input": "u", "s0-at": 600, "s0-to": 2}).text
    assert "figure" not in pages.get(url, {"length": 1e12, "u0": 1}).context


@pytest.mark.parametrize("horizon", [1, "free"])
def test_what_if_says_when_the_verdict_was_not_on_a_free_run(browse, editor, horizon):
    url = f"{add_version(editor, scores=[{'horizon': horizon}]).get_absolute_url()}what-if/"

    assert ("far less accurate" in browse(editor).get(url).text) == (horizon == 1)


def test_ask_approve_roll_back_and_look_up(browse, admin, editor):
    one, two = add_version(editor), add_version(editor)
    url = f"/models/{one.model_id}/approve/"
    first = {"versions": one.pk, "alias": "production", "reason": "First"}
    browse(admin).post(f"{url}?version={one.pk}", first | {"action": "approve"})
    move = {"versions": two.pk, "alias": "production", "reason": "Better"}
    assert browse(editor).post(url, move | {"action": "approve"}).status_code == 403
    assert "editor asks for" in browse(editor).post(url, move | {"action": "request"}, follow=True).text

    browse(admin).post(f"/models/requests/{AliasRequest.objects.get().pk}/", {"action": "approve"})
    entry = AliasEntry.objects.in_use().get()
    assert "Give a reason" in browse(admin).post(f"/models/aliases/{entry.pk}/", follow=True).text
    browse(admin).post(f"/models/aliases/{entry.pk}/", {"reason": "Drifts"})

    history = browse(editor).get(f"/models/{one.model_id}/history/", {"at": entry.created.isoformat()}).context
    assert [entry.version for entry in history["page"]] == [one, two, one]
    assert [entry.version for entry in history["then"]] == [two]


def test_each_modes_newest_version_is_approved_at_once_or_none_is(browse, admin):
    hot, cold, wet = (add_mode(admin, name) for name in ("Hot", "Cold", "Wet"))
    old, new, other = (add_version(admin, mode=mode) for mode in (hot, hot, cold))
    poor = add_version(admin, mode=wet, grade="poor")
    pages, url = browse(admin), f"/models/{new.model_id}/approve/"

    def approve(*versions, query=""):
        body = {"versions": [each.pk for each in versions], "alias": "production", "reason": "Good"}
        return pages.post(url + query, body | {"action": "approve"}).text

    form = pages.get(url).context["form"]
    assert (form.offered, form["versions"].value()) == ([new, other, poor], [new.pk, other.pk])
    assert "same mode" in approve(old, new, query=f"?version={old.pk}&version={new.pk}")
    approve(other)
    assert pages.get(url).context["form"]["versions"].value() == [new.pk]
    assert "already" in approve(new, other)
    assert [entry.version for entry in AliasEntry.objects.in_use()] == [other]
    approve(new, poor)
    assert {entry.mode: entry.version for entry in AliasEntry.objects.in_use()} == {hot: new, cold: other, wet: poor}


def test_an_empty_team_name_does_not_share_with_everyone(browse, admin):
    model = add_version(admin).model

    assert "There is no team" in browse(admin).post(f"/models/{model.pk}/settings/", {"action": "share"}).text
    assert not model.shares.exists()


@pytest.mark.parametrize("download", [False, True])
def test_a_share_has_the_terms_that_were_ticked(browse, admin, other_team, download):
    model = add_version(admin).model
    browse(admin).post(
        f"/models/{model.pk}/settings/", {"action": "share", "recipient": "utilities", "download": download}
    )

    assert [(share.recipient, share.download) for share in model.shares.all()] == [(other_team, download)]


def test_upload_and_compare(browse, editor, team):
    pages, fields = browse(editor), {"team": team.pk, "name": "reactor"}
    assert "damaged" in pages.post("/models/upload/", fields | {"file": as_upload(b"junk", "m.msm")}).text
    ids = [add_version(editor).pk]
    card = pages.post("/models/upload/", fields | {"file": as_upload(plant_model(0.5).to_bytes())}, follow=True)
    ids.append(card.context["version"].pk)

    assert "has not been judged" in card.text
    side_by_side = pages.get("/models/compare/", {"model": ids}).text
    assert f"role=judge&amp;model={ids[0]}&amp;model={ids[1]}" in side_by_side


def test_names_stay_text(browse, admin, team):
    name = "<script>alert(1)</script>"
    mode = add_mode(admin, name)
    version = add_version(admin, name=name, mode=mode, note=name)
    services.update_model(version.model, by=admin, tags=[name], description=name)
    aliases.set_alias(version, "production", by=admin, reason=name)
    run = start_run(Order("evaluate", [mode], models=[version]), team=team, by=admin)
    model, card = version.model.get_absolute_url(), version.get_absolute_url()
    urls = ["/models/", model, f"{model}history/", f"{model}settings/", card, f"{card}what-if/", "/jobs/"]

    for url in [
        *urls,
        run.get_absolute_url(),
        f"/jobs/new/?model={version.pk}",
        f"/models/compare/?model={version.pk}",
    ]:
        page = browse(admin).get(url).text
        assert "&lt;script&gt;alert" in page and name not in page, url


@pytest.mark.parametrize(
    "url", ["/models/", "/models/{}/", "/jobs/", *(f"/api/v1/{x}/" for x in ("models", "versions", "runs"))]
)
def test_a_list_takes_as_many_queries_however_long_it_is(browse, admin, team, url):
    def grow(number):
        mode = add_mode(admin, f"Mode {number}")
        for name in (f"model {number}", "first"):
            version = add_version(admin, name=name, mode=mode)
            aliases.set_alias(version, "production", by=admin, reason="Checked")
        run = start_run(Order("arx", [mode], ["u"], ["y"]), team=team, by=admin)
        run.version = version
        run.save()
        with CaptureQueriesContext(connection) as queries:
            assert pages.get(url.format(version.model_id)).status_code == 200
        return len(queries)

    pages = browse(admin)
    assert grow(1) == grow(2) == grow(3)
