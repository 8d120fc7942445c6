"""PostgreSQL, Redis and an S3 server, each on a free loopback port with its data in a temporary folder."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.servers import free_port, wait_until

TOOLS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "modeshift-test-tools", "bin")


def find_program(name):
    folders = [os.environ["PATH"], TOOLS, *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    path = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            f"{name} is missing; .ci/services installs it."
        )
    return path


class Program:
    """A context manager. `stop` and `start` restart it on the same port."""

    user = None
    stop_signal = signal.SIGKILL

    def __enter__(self):
        self.port = free_port()
        self.temporary = tempfile.TemporaryDirectory(prefix="modeshift-services-")
        self.folder = Path(self.temporary.name)
        self.command = [str(word) for word in self.prepare()]
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        self.temporary.cleanup()

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, user=self.user, stdout=log, stderr=log)

        def answers():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            return self.ready()

        try:
            wait_until(answers, type(self).__name__)
        except TimeoutError:
            self.stop()
            raise

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Postgres(Program):
    user = "postgres" if os.getuid() == 0 else None  # It refuses to run as root.
    stop_signal = signal.SIGQUIT  # As in a crash: it must recover from its log.

    def prepare(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        initdb = [find_program("initdb"), "data", "--auth=trust", "--username=tests", "--encoding=UTF8", "--no-sync"]
        subprocess.run(initdb, cwd=self.folder, user=self.user, check=True, capture_output=True)
        # With -F it never waits for the disk, which only a power cut would show.
        return [find_program("postgres"), "-F", "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""]

    def ready(self):
        return subprocess.run([find_program("pg_isready"), "-q", *self._address()]).returncode == 0

    def new_database(self, name):
        """Make an empty database and return its URL."""
        subprocess.run([find_program("createdb"), *self._address(), name], check=True)
        return f"postgres://tests@127.0.0.1:{self.port}/{name}"

    def _address(self):
        return ["-h", "127.0.0.1", "-p", str(self.port), "-U", "tests"]


class Redis(Program):
    """It saves nothing, so it restarts empty."""

    def prepare(self):
        return [find_program("redis-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", ""]


class S3(Program):
    """SeaweedFS. The key `writer` may do anything, and `reader` may only read."""

    SECRET = "not-a-real-secret"

    def prepare(self):
        rights = {"writer": ["Admin", "Read", "List", "Write"], "reader": ["Read", "List"]}
        identities = [
            {"name": key, "credentials": [{"accessKey": key, "secretKey": self.SECRET}], "actions": actions}
            for key, actions in rights.items()
        ]
        (self.folder / "s3.json").write_text(json.dumps({"identities": identities}))
        ports = ["master.port", "volume.port", "filer.port"]
        return [
            *(find_program("weed"), "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-master.electionTimeout=1s"),
            *("-volume.max=100", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *("-s3", "-s3.config=s3.json", "-s3.ip.bind=127.0.0.1", f"-s3.port={self.port}", "-s3.port.iceberg=0"),
            *(f"-{name}={free_port()}" for name in (*ports, *(f"{port}.grpc" for port in (*ports, "s3.port")))),
        ]

    def new_bucket(self, name):
        """Make an empty bucket and return the variables that lead Modeshift to it."""
        import boto3
        from botocore.exceptions import BotoCoreError, ClientError

        endpoint = f"http://127.0.0.1:{self.port}"
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
            keys = {"aws_access_key_id": "writer", "aws_secret_access_key": self.SECRET}
            client = boto3.client("s3", endpoint_url=endpoint, region_name="us-east-1", **keys)

        def takes_files():
            """Its port opens before its volumes are there."""
            with suppress(BotoCoreError, ClientError):
                if name not in [bucket["Name"] for bucket in client.list_buckets()["Buckets"]]:
                    client.create_bucket(Bucket=name)
                client.put_object(Bucket=name, Key="trial", Body=bytes(100_000))
                return client.delete_object(Bucket=name, Key="trial")

        wait_until(takes_files, "the bucket")
        return {
            "AWS_EC2_METADATA_DISABLED": "true",
            "MODESHIFT_S3_BUCKET": name,
            "MODESHIFT_S3_ENDPOINT": endpoint,
            "MODESHIFT_S3_REGION": "us-east-1",
            "MODESHIFT_S3_ACCESS_KEY": "writer",
            "MODESHIFT_S3_SECRET_KEY": self.SECRET,
        }


def production(name, postgres, redis, s3):
    """The variables of a production site, with a new database and bucket."""
    return {
        "MODESHIFT_PRODUCTION": "true",
        "MODESHIFT_URL": "https://localhost",
        "MODESHIFT_SECRET_KEY": "only-for-tests-" + "0123456789abcdef" * 3,
        "MODESHIFT_DATABASE_URL": postgres.new_database(name),
        "MODESHIFT_REDIS_URL": f"redis://127.0.0.1:{redis.port}/0",
        "MODESHIFT_WEB_PROCESSES": "2",
        **s3.new_bucket(name),
    }
