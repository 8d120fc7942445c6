import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from modeshift_server.settings.home import make_home, stored_secret_key

SAFE = {
    "PRODUCTION": "true",
    "URL": "https://modeshift.example",
    "SECRET_KEY": "0123456789abcdef" * 4,
    "DATABASE_URL": "postgres://127.0.0.1/never-opened",
    "REDIS_URL": "redis://127.0.0.1/0",
    "FILES": "never-written",
}


def refusal(home, **variables):
    env = os.environ | {f"MODESHIFT_{name}": value for name, value in (variables | {"HOME": str(home)}).items()}
    command = [sys.executable, "-c", "import modeshift_server.settings"]
    return subprocess.run(command, env=env, capture_output=True, text=True).stderr.strip().rpartition("\n")[2]


def test_production_names_every_unsafe_setting(tmp_path):
    assert refusal(tmp_path, **SAFE) == ""
    message = refusal(tmp_path, PRODUCTION="true", DEBUG="true", SECRET_KEY="x" * 60, ALLOWED_HOSTS="*")
    for name in ("DEBUG", "SECRET_KEY", "URL", "ALLOWED_HOSTS", "DATABASE_URL", "REDIS_URL", "FILES"):
        assert f"MODESHIFT_{name} must" in message


@pytest.mark.parametrize(
    ("name", "value"), [("JOB_SECONDS", "1h"), ("WORKER_SLOTS", "0"), ("PRODUCTION", "ture"), ("URL", "plant.example")]
)
def test_a_value_that_cannot_be_meant_is_refused_by_name(tmp_path, name, value):
    assert f"MODESHIFT_{name} must" in refusal(tmp_path, **{name: value})


def test_processes_that_start_at_once_share_one_private_secret_key(tmp_path):
    home = make_home(str(tmp_path / "home"))
    with ThreadPoolExecutor(8) as pool:
        [key] = set(pool.map(stored_secret_key, [home] * 8))
    assert len(key) > 50
    assert [path.stat().st_mode & 0o077 for path in (home, *home.iterdir())] == [0, 0]
