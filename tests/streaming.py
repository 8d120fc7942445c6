"""A field model, samples for it, and a sender, for tests and benchmarks of streams."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import httpx
import numpy as np
from numpy.testing import assert_array_equal

import modeshift
from modeshift.data.recording import Recording
from modeshift.msvr.estimator import Msvr
from modeshift.plants import reactor


@cache
def field_model():
    return Msvr().fit(reactor.reactor().take(slice(reactor.OFFLINE))).model_


@cache
def live_data(rows=250):
    """The reactor after the model's rows, over and over. It is upset at row 50."""
    data = reactor.reactor()
    values = np.resize(data.values[reactor.OFFLINE :], (rows, len(data.names)))
    return Recording.from_arrays(dict(zip(data.names, values.T, strict=True))).select(data.inputs, data.outputs)


def samples(data):
    return [
        {"step": k, "values": dict(zip(data.names, row, strict=True))} for k, row in enumerate(data.values.tolist())
    ]


def predictions(outcomes):
    return np.array([list(outcome["predicted"].values()) for outcome in outcomes], float)


class Sender:
    """Works with DRF's test client, given `format`, and with httpx."""

    def __init__(self, client, url, format=None):
        self.client, self.url, self.body = client, url, "data" if format else "json"

    def post(self, action, body=None):
        return self.client.post(f"{self.url}{action}/", **{self.body: {} if body is None else body})

    def get(self, path=""):
        return self.client.get(self.url + path).json()

    def send(self, body):
        reply = self.post("samples", body)
        assert reply.status_code == 200, reply.json()
        return reply.json()

    def statuses(self, body):
        return [outcome["status"] for outcome in self.send(body)["samples"]]

    def refusal(self, body):
        reply = self.post("samples", body)
        assert reply.status_code == 400, reply.json()
        return reply.json()["detail"]


def open_stream(server, model):
    client = server.client()
    version = client.post("versions/", files={"file": ("field.msm", model.to_bytes())}).raise_for_status().json()
    stream = client.post("streams/", json={"version": version["id"]}).raise_for_status().json()
    return Sender(client, f"streams/{stream['id']}/")


def check_exactly_once(server):
    """Two senders post the same samples, cut differently, and retry until each is acknowledged.

    The server is killed in mid-flight. Every reply, and the model at the end, must equal one pass in the library.
    """
    data, sender, midway = live_data(2400), open_stream(server, field_model()), threading.Event()
    posts, restarted = samples(data), threading.Event()

    def feed(size):
        outcomes, failures = [], 0
        while len(outcomes) < len(posts):
            try:
                outcomes += sender.send(posts[len(outcomes) :][:size])["samples"]
            except httpx.TransportError:
                assert (failures := failures + 1) < 10 and restarted.wait(300)
            if len(outcomes) > 1100:  # Past a checkpoint.
                midway.set()
        return outcomes

    with ThreadPoolExecutor() as pool:
        feeds = [pool.submit(feed, size) for size in (17, 23)]
        assert midway.wait(300), [each.result() for each in feeds]
        try:
            server.crash()
            server.start()
        finally:
            restarted.set()
        replies = [each.result() for each in feeds]

    expected = field_model().predict(data, learn=True)
    for outcomes in replies:
        assert_array_equal(predictions(outcomes)[1:], expected.y[1:])
    assert all([a["status"], b["status"]].count("accepted") <= 1 for a, b in zip(*replies, strict=True))
    assert sender.get()["counts"] == {"accepted": 2399, "warm_up": 1, "skipped": 0, "late": 0, "gaps": 0}
    version = sender.post("save").raise_for_status().json()
    saved = modeshift.load(sender.client.get(f"versions/{version['id']}/file/").content)
    assert saved.tally == expected.model.tally
    assert_array_equal(saved.coefficients, expected.model.coefficients)
