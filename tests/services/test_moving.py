"""Backup and restore, between the embedded default and production, in both directions."""

import subprocess

import pytest

from tests.fits import STEP_RESPONSE, fit, step_response, upload
from tests.servers import Server
from tests.services.programs import production

pytestmark = pytest.mark.services


def holdings(server, job):
    api = server.client()
    lists = {name: api.get(f"{name}/").raise_for_status().json() for name in ("datasets", "versions", "runs")}
    return lists, step_response(api, job), api.get("datasets/1/original/").raise_for_status().content


def restored(backup, home, tokens, env=None):
    server = Server(home, env=env, people={})
    server.tokens = tokens
    server.manage("restore", str(backup))
    return server


def test_a_site_moves_to_postgresql_and_back_with_the_same_predictions(postgres, redis, s3, tmp_path):
    with Server(tmp_path / "first") as first:
        dataset = upload(first.client())
        first.finished(job := fit(first.client(), dataset))
        before = holdings(first, job)
        first.manage("backup", str(tmp_path / "1.zip"))
    assert before[1] == pytest.approx(STEP_RESPONSE, abs=1e-6)

    with restored(tmp_path / "1.zip", tmp_path / "big", first.tokens, production("moved", postgres, redis, s3)) as big:
        assert holdings(big, job) == before
        later = fit(big.client(), dataset)
        assert big.finished(later)["state"] == "succeeded"
        after = holdings(big, later)
        big.manage("backup", str(tmp_path / "2.zip"))
        assert "Unused files: 0" in big.manage("clean_up")
        big.manage("check", "--deploy", "--fail-level=WARNING")
        again = subprocess.run([big.program, "manage", "restore", tmp_path / "1.zip"], env=big.env, capture_output=True)
        assert (again.returncode, b"has data already" in again.stderr) == (2, True)

    with restored(tmp_path / "2.zip", tmp_path / "last", first.tokens) as last:
        assert holdings(last, later) == after
