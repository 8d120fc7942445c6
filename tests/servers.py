"""A real `modeshift serve`, on a free loopback port, with a home of its own and known users."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil

from tests.people import PASSWORD

MODESHIFT = str(Path(sys.executable).with_name("modeshift"))

# `admin` is also the site's operator. Everyone's password is PASSWORD.
PEOPLE = {
    "admin": ("main", "admin"),
    "editor": ("main", "editor"),
    "viewer": ("main", "viewer"),
    "outsider": ("other", "admin"),
}

ADD_PEOPLE = """
import json
from modeshift_server.teams.models import Team, User
from modeshift_server.teams.tokens import create_token
hashed, tokens = User.objects.get(username="admin").password, {{}}
for name, (slug, role) in {people!r}.items():
    user, _ = User.objects.get_or_create(username=name, defaults={{"password": hashed}})
    team, _ = Team.objects.get_or_create(slug=slug, defaults={{"name": slug.title()}})
    user.memberships.get_or_create(team=team, defaults={{"role": role}})
    tokens[name] = create_token(user, "tests")[1]
print(json.dumps(tokens))
"""


_reserved = []


def free_port():
    """A port that stays ours until this process ends, even while its server is down.

    It lies below those that the system gives to connections. Holding its UDP twin keeps other test runs off it.
    """
    for port in range(20_000 + os.getpid() % 100 * 100, 32_000):
        with ExitStack() as trial, suppress(OSError):
            trial.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", port))
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
            _reserved.append(trial.pop_all())
            return port
    raise OSError("No port is free.")


def wait_until(condition, what, seconds=120):
    """Return the first true value of `condition()`. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}.")
        time.sleep(0.05)
    return value


def has_ended(pid):
    """A killed process shows as a zombie while its other threads still hold its files and ports."""
    try:
        process = psutil.Process(pid)
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


def wait_for_end(pids):
    pids = list(pids)
    wait_until(lambda: all(map(has_ended, pids)), f"the processes {pids} to end")


class Server:
    """Use as a context manager. `options` go to `modeshift serve`; `env` adds environment variables."""

    def __init__(self, home, *options, env=None, people=PEOPLE, program=MODESHIFT):
        self.home, self.options, self.people, self.program = Path(home), options, people, program
        self.home.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {
            **{name: value for name, value in os.environ.items() if not name.startswith("MODESHIFT_")},
            "MODESHIFT_HOME": str(self.home),
            "MODESHIFT_ADMIN_PASSWORD": PASSWORD,
            **(env or {}),
        }
        self.tokens = {}
        self.processes = []
        self.clients = {}

    def __enter__(self):
        try:
            self.start()
            if self.people:
                self.tokens = json.loads(self.shell(ADD_PEOPLE.format(people=self.people)))
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *exception):
        self.stop()
        for client in self.clients.values():
            client.close()

    def start(self):
        """Start the server, or start it again on the same port and home."""
        self.process = self.spawn("serve", "--port", str(self.port), *self.options)
        wait_until(self._answers, "the server")

    def spawn(self, *arguments, env=None):
        """Start a `modeshift` command that stops with the server."""
        with (self.home / "output.log").open("a") as log:
            command = [self.program, *arguments]
            self.processes.append(subprocess.Popen(command, env=self.env | (env or {}), stdout=log, stderr=log))
        return self.processes[-1]

    def stop(self):
        """Press Ctrl-C."""
        for process in self.processes:
            process.send_signal(signal.SIGCONT)
            process.send_signal(signal.SIGINT)
        for process in self.processes:
            try:
                process.wait(120)
            finally:
                process.kill()

    def kill(self):
        """kill -9, of the first process alone."""
        self.process.kill()
        self.process.wait()

    def crash(self):
        """kill -9 of all its processes. Returns once they have let go of the port."""
        psutil.Process(self.process.pid).suspend()  # So that it starts no more.
        family = psutil.Process(self.process.pid).children(recursive=True)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.kill()
        wait_for_end(process.pid for process in family)

    def health(self, query=""):
        return httpx.get(f"{self.url}/healthz{query}", timeout=120, trust_env=False, verify=False)

    @property
    def log(self):
        return (self.home / "output.log").read_text()

    def manage(self, *arguments):
        done = subprocess.run([self.program, "manage", *arguments], env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def shell(self, code):
        """Run Python with Django set up, and return what it prints."""
        return self.manage("shell", "--no-imports", "--command", code)

    def client(self, name="editor"):
        """An httpx client for paths below /api/v1/, with that user's token."""
        if name not in self.clients:
            headers = {"Authorization": f"Bearer {self.tokens[name]}", "X-Forwarded-Proto": "https"}
            self.clients[name] = httpx.Client(
                base_url=f"{self.url}/api/v1/", headers=headers, timeout=120, trust_env=False
            )
        return self.clients[name]

    def finished(self, job_id, name="editor"):
        """Wait for a job to end, and return it."""

        def ended():
            job = self.client(name).get(f"jobs/{job_id}/").raise_for_status().json()
            return job["done"] and job

        return wait_until(ended, f"job {job_id}", 300)

    def _answers(self):
        assert self.process.poll() is None, self.log
        try:
            return self.health().is_success
        except httpx.TransportError:
            return False
