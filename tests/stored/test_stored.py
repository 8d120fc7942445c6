"""What each release stored still opens, with the same predictions."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from modeshift import load
from modeshift.core.discovery import catalogue
from modeshift.core.model import KINDS
from tests.servers import Server

RELEASES = {path.parent: json.loads(path.read_text()) for path in Path(__file__).parent.glob("*/expected.json")}
MODELS = [release / name for release, expected in RELEASES.items() for name in expected["models"]]


def test_every_kind_has_a_stored_file():
    catalogue()
    ours = {kind for kind, model in KINDS.items() if model.__module__.startswith("modeshift.")}
    assert ours == {load(path).kind for path in MODELS}


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_model_predicts_as_it_did(path):
    model, expected = load(path), RELEASES[path.parent]
    for horizon in ("free", 1):
        then = np.array(expected["models"][path.name][str(horizon)], float)
        assert_allclose(model.predict(expected["columns"], horizon).y, then, atol=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_stored_home_opens_whole(release, tmp_path):
    expected = RELEASES[release]["home"]
    with zipfile.ZipFile(release / "home.zip") as archive:
        archive.extractall(tmp_path)
    with Server(tmp_path) as server:
        api = server.client("admin")
        for method, path, body, key, then in expected["calls"]:
            assert_allclose(
                api.request(method, path, json=body).raise_for_status().json()[key]["y"], then["y"], atol=1e-8
            )
        assert {path: api.get(path).text for path in expected["files"]} == expected["files"]
        assert {id: api.get(f"runs/{id}/result/").json()["verdict"] for id in expected["verdicts"]} == expected[
            "verdicts"
        ]
