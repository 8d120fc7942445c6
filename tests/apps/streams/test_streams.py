import numpy as np
import pytest
from numpy.testing import assert_array_equal

from modeshift.data.recording import Recording
from modeshift.errors import InputError
from modeshift_server.datasets.uploads import store_recording
from modeshift_server.registry.files import load_model
from modeshift_server.registry.models import ModelShare, ModelVersion
from modeshift_server.registry.services import delete_version
from modeshift_server.streams.drift import Drift
from tests.fitted import add_data, add_mode, add_version, plant
from tests.streaming import Sender, field_model, live_data, predictions, samples


def test_saving_freezes_what_was_learned_with_its_lineage(learner, field_version):
    assert "no sample yet" in learner.post("save").json()["detail"]
    posts = samples(live_data())
    learner.send(posts[:100])
    version = ModelVersion.objects.get(pk=learner.post("save", {"note": "After the upset"}).json()["id"])
    learner.send(posts[100:])

    saved, expected = load_model(version), field_model().predict(live_data().take(slice(100)), learn=True).model
    assert_array_equal(saved.coefficients, expected.coefficients)
    assert (str(version), version.parent, version.note) == ("reactor v2", field_version, "After the upset")
    assert (saved.profile.lineage[-1].parent, version.origin["params"]["samples"]) == (field_version.checksum, 99)
    assert load_model(field_version).tally == field_model().tally


def test_a_learner_may_be_monitored_and_then_has_nothing_to_save(start, field_version):
    sender = start(field_version, following="monitor")
    outcomes = sender.send(samples(live_data()))["samples"]
    assert_array_equal(predictions(outcomes)[1:], field_model().predict(live_data(), 1).y[1:])
    assert "only monitors" in sender.post("save").json()["detail"]


def test_refinement_follows_a_plant_that_a_frozen_model_has_lost(start, editor, api):
    version, data = add_version(editor), plant(600, gain=0.4, noise=0.001)
    senders = [start(version, following=way) for way in ("monitor", "refine")]
    frozen, refined = (np.std((predictions(s.send(samples(data))["samples"]) - data.y)[-200:]) for s in senders)
    assert refined < 0.5 * frozen
    assert senders[1].post("save").json()["parent"] == version.pk
    assert (
        "cannot learn"
        in api(editor).post("/api/v1/streams/", {"version": version.pk, "following": "learn"}).json()["detail"]
    )


def test_a_stated_error_lets_an_alarm_be_raised_from_the_start(start, editor):
    scores = [{"output": "y", "horizon": 1, "baseline": False, "rows": "held-out", "rmse": 0.01}]
    assert start(add_version(editor, scores=scores)).send(samples(plant(10, gain=0.4)))["alarm"]


def test_noise_alone_raises_no_alarm_but_a_jump_of_the_whole_field_does():
    errors = np.random.default_rng(0).standard_normal((20_000, 11))
    errors[5000, 3] = 1e6
    errors[-1] = 10
    alarms = Drift.expecting(np.full(11, np.nan)).watch(errors, np.full(11, 10.0))[1]
    assert not alarms[:-1].any() and alarms[-1].all()


def test_a_replay_plays_each_row_once_and_starts_anew_at_a_break(start, editor):
    version = add_version(editor)
    sender = start(version, mode=add_mode(editor, "two runs", stretches=[[0, 30], [100, 130]]).pk)
    assert [sender.post("play", {"rows": 25}).json()["received"] for _ in range(4)] == [25, 50, 60, 60]
    assert sender.get()["counts"] == {"accepted": 58, "warm_up": 2, "skipped": 0, "late": 0, "gaps": 1}
    assert "replays a dataset" in sender.refusal(samples(plant())[0])


def test_a_replay_in_other_units_is_refused(api, editor, team):
    data = Recording.from_arrays({"u": range(9), "y": range(9)}, sample_time=60, units={"u": "t/h"})
    dataset = store_recording(data, team=team, by=editor, name="tonnes")
    reply = api(editor).post("/api/v1/streams/", {"version": add_version(editor).pk, "dataset": dataset.pk})
    assert "t/h" in reply.json()["detail"] and "kg/h" in reply.json()["detail"]


def test_a_streams_token_opens_nothing_else_and_ends_with_it(learner, monitor, api):
    client = api()
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {monitor.post('token').json()['secret']}")
    own, other = Sender(client, monitor.url, "json"), Sender(client, learner.url, "json")
    assert own.statuses(samples(plant())[0]) == ["warm_up"]
    refused = [other.post("samples"), own.post("token"), own.post("save"), client.delete(own.url)]
    assert {reply.status_code for reply in [*refused, client.get("/api/v1/streams/")]} == {403}
    assert monitor.client.delete(monitor.url).status_code == 204
    assert client.get(own.url).status_code == 401


def test_a_version_in_a_stream_cannot_be_deleted(learner, field_version, editor):
    with pytest.raises(InputError, match="stream 'reactor v1 live'"):
        delete_version(field_version, by=editor)


def test_a_shared_model_runs_until_it_is_taken_back(start, field_version, editor, outsider, team, other_team, browse):
    share = ModelShare.objects.create(team=team, subject=field_version.model, recipient=other_team)
    sender, posts = start(field_version, by=outsider), samples(live_data())
    sender.send(posts[:5])
    assert sender.post("save").status_code == 403
    share.delete()
    assert "not shared" in sender.refusal(posts[5])
    delete_version(field_version, by=editor)
    assert "has stopped" in sender.refusal(posts[5])
    assert sender.get("samples/")["count"] == 5
    assert "has stopped" in browse(outsider).get(sender.url.removeprefix("/api/v1")).text


def test_the_pages_start_play_and_save(browse, editor):
    client, version, data = browse(editor), add_version(editor), add_data(editor)
    assert "Secret campaign" in client.get(f"/streams/new/?version={version.pk}").text
    form = {"version": version.pk, "replay": f"dataset:{data.pk}", "following": "refine", "team": version.team_id}
    url = client.post("/streams/new/", form | {"name": "<b>mine</b>"}).url
    assert "200 of 300" in client.post(f"{url}live/", {"speed": 200}).text
    assert client.get(f"{url}live/", {"shown": "200 0"}).status_code == 204
    assert "<b>mine" not in client.get(url).text + client.get("/streams/").text
    assert "Saved as reactor v2" in client.post(f"{url}save/", follow=True).text
