import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from modeshift_server.streams import checkpoints
from modeshift_server.streams.models import Sample, Stream
from modeshift_server.teams import storage
from tests.fitted import add_version, plant
from tests.streaming import field_model, live_data, predictions, samples


def p(y=0.0, u=1.0, **moment):
    return {**moment, "values": {"u": u, "y": y}}


def test_each_reply_has_the_next_prediction_with_inputs_held(monitor):
    assert monitor.send(p(step=0))["next"] == {"y": pytest.approx(0.25)}
    reply = monitor.send(p(0.3, 2, step=1))
    assert reply["samples"] == [{"step": 1, "status": "accepted", "predicted": {"y": pytest.approx(0.25)}}]
    assert reply["next"] == {"y": pytest.approx(0.5 * 0.3 + 0.25 * 2)}


def test_any_batching_and_restarts_equal_one_pass_in_the_library(learner, monkeypatch):
    monkeypatch.setattr(checkpoints, "EVERY", 60)
    posts, outcomes = samples(live_data()), []
    for size in (1, 1, 30, 50, 7, 100, 1, 60):
        outcomes += learner.send({"samples": posts[len(outcomes) :][:size]})["samples"]
        if size != 7:
            checkpoints._remembered.cache_clear()  # As if another process took the next request.
    assert_array_equal(predictions(outcomes)[1:], field_model().predict(live_data(), learn=True).y[1:])


def test_a_retry_gets_the_same_answer_and_teaches_nothing(learner):
    posts = samples(live_data())
    first, again = learner.send(posts[:20]), learner.send(posts[:20])
    assert {outcome["status"] for outcome in again["samples"]} == {"duplicate"}
    assert_array_equal(predictions(again["samples"]), predictions(first["samples"]))
    assert again["next"] == first["next"]
    assert learner.statuses([posts[19], posts[20], posts[20]]) == ["duplicate", "accepted", "duplicate"]
    assert (learner.get()["received"], learner.get()["last"]) == (21, {"step": 20})


def test_a_failed_write_leaves_no_trace(learner, monkeypatch):
    posts = samples(live_data())
    learner.send(posts[:10])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Sample.objects, "bulk_create", lambda rows: 1 / 0)
        learner.send(posts[10:100])
    assert learner.get("alarms/")["count"] == 0
    assert_array_equal(
        predictions(learner.send(posts[10:])["samples"]), field_model().predict(live_data(), learn=True).y[10:]
    )


def test_the_first_of_two_different_samples_stays(monitor):
    monitor.send(p(1, step=0))
    reply = monitor.send(p(9, step=0))
    assert (reply["samples"][0]["status"], reply["next"]) == ("conflict", {"y": pytest.approx(0.75)})
    assert "differed" in reply["warnings"][0]


def test_a_gap_means_a_new_warm_up_and_a_late_sample_is_kept_but_not_followed(monitor):
    assert monitor.statuses([p(step=1), p(step=0), p(4, step=3)]) == ["accepted", "warm_up", "warm_up"]
    reply = monitor.send(p(100, step=2))
    assert (reply["samples"][0]["status"], reply["next"]) == ("late", {"y": pytest.approx(2.25)})
    assert monitor.get()["counts"] == {"accepted": 1, "warm_up": 2, "skipped": 0, "late": 1, "gaps": 1}
    assert [row["values"]["y"] for row in monitor.get("samples/")["results"]] == [0, 0, 100, 4]
    checkpoints._remembered.cache_clear()
    assert_allclose(predictions(monitor.send(p(step=4))["samples"]), 2.25)


def test_a_row_of_nan_is_skipped_and_counted(learner):
    posts = samples(live_data())[:8]
    posts[3]["values"] = dict.fromkeys(posts[3]["values"], float("nan"))
    posts[6]["values"] = {name: posts[6]["values"][name] for name in live_data().inputs}
    del posts[7]["values"]["bed_2"]
    reply = learner.client.post(f"{learner.url}samples/", json.dumps(posts), content_type="application/json").json()
    statuses = [outcome["status"] for outcome in reply["samples"]]
    assert statuses[2:] == ["accepted", "skipped", "warm_up", "accepted", "skipped", "accepted"]
    assert learner.get()["counts"]["skipped"] == 2
    assert None not in reply["next"].values()


def test_names_are_matched_and_extra_ones_reported(monitor):
    reply = monitor.send({"step": 0, "values": {"spare": 7, "y": 2, "u": 4}})
    assert (reply["next"], reply["warnings"]) == ({"y": pytest.approx(2)}, ["The model does not use 'spare'."])


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"step": 1, "values": {"u": 1, "Y": 1}}, "no signal 'Y', and needs 'y'"),
        ({"step": 1, "values": {"y": 1}}, "needs the input 'u'"),
        (p("I/O Timeout", step=1), "Sample 2, 'y'"),
        (p(), "either 'step' or 'time'"),
        (p(step=1.5), "Sample 2, 'step'"),
        (p(time=60), "Keep to one"),
        (p(time="2026-03-01T12:00:00"), "with its offset"),
        (p(time="2999-03-01T12:00:00Z"), "in the future"),
        (7, "Sample 2"),
    ],
)
def test_one_bad_sample_refuses_the_whole_request(monitor, bad, message):
    assert message in monitor.refusal([p(step=0), bad])
    assert monitor.get()["received"] == 0


def test_too_many_or_too_few_are_refused(monitor):
    assert "at most 5,000" in monitor.refusal([{}] * 5001)
    assert "at least 1" in monitor.refusal([])


def test_dates_may_jitter_and_have_any_offset(monitor):
    start, jitter = datetime(2026, 3, 1, tzinfo=UTC), np.random.default_rng(0).uniform(-12, 12, 30)
    posts = [p(time=(start + timedelta(seconds=60 * k + bit * (k > 0))).isoformat()) for k, bit in enumerate(jitter)]
    reply = monitor.send(posts)
    assert [outcome["status"] for outcome in reply["samples"]] == ["warm_up"] + ["accepted"] * 29
    assert not reply["warnings"]
    assert monitor.statuses(p(time="2026-03-01T01:00:00+01:00")) == ["duplicate"]
    assert "a date" in monitor.refusal(p(step=31))


@pytest.mark.parametrize("seconds", [5, 70, 300])
def test_a_wrong_rate_is_refused_with_both_values(monitor, seconds):
    refusal = monitor.refusal([p(time=seconds * k) for k in range(30)])
    assert f"{seconds} s apart" in refusal and "is 60 s" in refusal


def test_single_samples_at_a_wrong_rate_are_warned_of(monitor):
    replies = [monitor.send(p(time=70 * k)) for k in range(21)]
    assert "70 s apart" in replies[-1]["warnings"][0]


def test_drift_raises_one_alarm_that_ends_with_it_and_a_spike_raises_none(monitor):
    posts = samples(plant(700, noise=0.01))
    posts[200]["values"]["y"] += 0.05
    for post in posts[400:500]:
        post["values"]["y"] += 0.2
    assert monitor.send(posts[:400])["alarm"] is None
    assert monitor.send(posts[400:450])["alarm"] == {"began": {"step": 401}, "ended": None, "outputs": ["y"]}
    assert monitor.send(posts[450:])["alarm"] is None
    [alarm] = monitor.get("alarms/")["results"]
    assert 500 < alarm["ended"]["step"] < 550


def test_a_prediction_that_overflows_is_null(start, editor):
    sender = start(add_version(editor, "steep", gain=50.0))
    assert sender.send([p(u=1e308, step=0), p(u=1e308, step=1)])["next"] == {"y": None}


@pytest.mark.parametrize(
    "body",
    [
        "null",
        '{"samples": 5}',
        '{"sample": []}',
        '{"step": 0, "values": {"u": 1, "\\ud800": 1}}',
        '{"step": 0, "values": {"u": 1%s}}' % ("0" * 400),
        '{"time": NaN, "values": {"u": 1}}',
        '{"time": "0001-01-01T00:00:00+10:00", "values": {"u": 1}}',
    ],
    ids=range(7),
)
def test_a_malformed_body_is_refused(monitor, body):
    assert monitor.client.post(f"{monitor.url}samples/", body, content_type="application/json").status_code == 400


def test_a_full_stream_drops_its_oldest_samples_and_learns_the_same(learner, monkeypatch, settings):
    monkeypatch.setattr(checkpoints, "EVERY", 20)
    stream, posts = Stream.objects.get(), samples(live_data())
    settings.STREAM_BYTES = 5 * stream.sample_bytes
    outcomes = learner.send(posts[:20])["samples"]
    lagging = checkpoints.recall(stream)
    outcomes += learner.send(posts[20:30])["samples"]
    checkpoints.remember(stream, lagging)  # As in a web process that has missed samples, which are gone now.
    for first in range(30, 250, 11):
        outcomes += learner.send(posts[first : first + 11])["samples"]

    assert_array_equal(predictions(outcomes)[1:], field_model().predict(live_data(), learn=True).y[1:])
    shown, kept = learner.get(), [sample["step"] for sample in learner.get("samples/")["results"]]
    assert kept == list(range(shown["dropped"], 250)) and shown["capacity"] == 5 <= len(kept) < 25
    assert storage.used(stream.team) == stream.parent.size + len(kept) * stream.sample_bytes
    assert learner.statuses(posts[0]) == ["late"]  # A retry of a dropped sample is not learned again.


def test_deeply_nested_samples_are_bad_input(monitor):
    assert (
        monitor.client.post(f"{monitor.url}samples/", "[" * 100_000, content_type="application/json").status_code == 400
    )
