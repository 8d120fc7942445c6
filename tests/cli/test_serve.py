import re
import socket
import subprocess

import httpx
import psutil
import pytest

from tests.fits import STEP_RESPONSE, Gate, fit, install_drill_plugin, step_response, upload
from tests.servers import MODESHIFT, Server, wait_for_end, wait_until


def test_a_busy_port_is_named_before_anything_is_made(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = str(busy.getsockname()[1])
        done = subprocess.run([MODESHIFT, "serve", "--port", port, "--home", tmp_path / "home"], capture_output=True)
    assert (done.returncode, f"Cannot listen on 127.0.0.1:{port}" in done.stderr.decode()) == (2, True)
    assert not (tmp_path / "home").exists()


@pytest.mark.slow
def test_a_first_start_prints_a_password_once_and_ctrl_c_leaves_nothing_running(tmp_path):
    with (
        Server(tmp_path, env={"MODESHIFT_ADMIN_PASSWORD": ""}, people={}) as server,
        httpx.Client(timeout=120) as browser,
    ):
        [password] = re.findall(r"with the password (\S+)", server.log)
        browser.get(f"{server.url}/accounts/login/")
        form = {"login": "admin", "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        browser.post(f"{server.url}/accounts/login/", data=form)
        wait_until(lambda: browser.get(f"{server.url}/healthz?all").is_success, "the worker")
        family = psutil.Process(server.process.pid).children(recursive=True)
        server.stop()
        assert server.process.returncode == 0
        wait_for_end(process.pid for process in family)

        server.start()
        assert browser.get(f"{server.url}/api/v1/me/").json()["operator"]  # The same secret key.
    assert server.log.count("with the password") == 1
    assert "Traceback" not in server.log


@pytest.mark.slow
def test_a_fit_survives_a_killed_worker_and_a_killed_server(tmp_path):
    env, gate = install_drill_plugin(tmp_path / "plugin") | {"MODESHIFT_JOB_LEASE_SECONDS": "8"}, Gate(tmp_path)
    with Server(tmp_path / "home", env=env) as server:
        job = fit(server.client(), upload(server.client()), "drill", gate=str(gate))
        [child] = wait_until(gate.arrivals, "the first attempt")
        psutil.Process(child).parent().kill()
        wait_until(lambda: len(gate.arrivals()) == 2, "the second attempt")
        server.kill()
        wait_for_end(gate.arrivals())
        gate.open()
        server.start()
        assert server.finished(job)["attempt"] == 3
        assert step_response(server.client(), job) == pytest.approx(STEP_RESPONSE, abs=1e-6)
        wait_until(lambda: not any((server.home / "scratch").iterdir()), "the attempts' folders to go")


@pytest.mark.slow
def test_a_site_that_sends_mail_offers_a_reset_link(tmp_path):
    env = {"MODESHIFT_EMAIL_URL": f"filemail:///{tmp_path}/mail", "MODESHIFT_EMAIL_FROM": "site@plant.example"}
    with (
        Server(tmp_path, "--no-worker", env=env, people={}) as server,
        httpx.Client(base_url=server.url, timeout=120) as browser,
    ):
        server.manage("add_user", "admin", "--email", "admin@plant.example")
        assert "/accounts/password/reset/" in browser.get("/accounts/login/").text
        for address in ("unknown@plant.example", "admin@plant.example"):
            form = {"email": address, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            assert (
                "Look in your mail" in browser.post("/accounts/password/reset/", data=form, follow_redirects=True).text
            )
        [mail] = (tmp_path / "mail").iterdir()
        [link] = re.findall(rf"{server.url}/\S+", mail.read_text())
        assert "Set password" in browser.get(link, follow_redirects=True).text


def test_a_command_in_the_wrong_home_says_so(tmp_path):
    done = subprocess.run([MODESHIFT, "manage", "create_token", "admin", "--home", tmp_path], capture_output=True)
    assert (done.returncode, f"The home is {tmp_path}" in done.stderr.decode()) == (2, True)


@pytest.mark.slow
def test_a_backup_from_before_later_migrations_is_restored_and_migrated(tmp_path):
    old, new = Server(tmp_path / "old"), Server(tmp_path / "new")
    old.manage("migrate", "account")  # With the teams, which it depends on, but no other app.
    old.manage("add_user", "founder", "--team", "kiln")
    old.manage("backup", str(tmp_path / "old.zip"))
    new.manage("restore", str(tmp_path / "old.zip"))
    new.manage("migrate", "--check")
    assert new.manage("add_user", "founder") == "Updated founder."
