"""What can be checked of docker/ with no Docker engine."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import MODESHIFT, Server, wait_until
from tests.services.programs import find_program

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def compose(tmp_path_factory):
    """Run `docker/up` with a `docker` that has Compose check and print the file in place of starting it."""
    folder = tmp_path_factory.mktemp("checkout") / "docker"
    shutil.copytree(Path(__file__).parents[2] / "docker", folder, ignore=shutil.ignore_patterns(".env"))
    (folder / "docker").write_text(f"#!/bin/sh\n{find_program('docker-compose')} config --format json > config.json\n")
    (folder / "docker").chmod(0o755)
    subprocess.run([folder / "up"], env={"PATH": f"{folder}:{os.environ['PATH']}", "HOME": str(folder)}, check=True)
    assert (folder / ".env").stat().st_mode & 0o077 == 0
    return json.loads((folder / "config.json").read_text())["services"]


def test_every_service_has_a_health_check_and_only_the_proxy_a_port(compose):
    assert all("healthcheck" in service for service in compose.values())
    assert [name for name, service in compose.items() if "ports" in service] == ["proxy"]


def test_the_containers_commands_run_with_their_environment(compose, postgres, redis, tmp_path):
    web, worker = compose["web"], compose["worker"]
    env = web["environment"] | {
        "MODESHIFT_DATABASE_URL": postgres.new_database("compose"),
        "MODESHIFT_REDIS_URL": f"redis://127.0.0.1:{redis.port}/1",
        "MODESHIFT_FILES": str(tmp_path / "files"),
    }
    command, *options = [word.replace("0.0.0.0", "127.0.0.1") for word in web["command"]]
    assert command == "serve"
    with Server(tmp_path, *options, env=env, people={}) as server:

        def healthy(service):
            _, program, *words = [word.replace(":8000", f":{server.port}") for word in service["healthcheck"]["test"]]
            program = {"python": sys.executable, "modeshift": MODESHIFT}[program]
            return subprocess.run([program, *words], env=server.env, capture_output=True).returncode == 0

        assert (healthy(web), healthy(worker)) == (True, False)
        server.spawn(*worker["command"])
        wait_until(lambda: healthy(worker), "the worker's health check")
