"""Postgres, Redis and other long-running programs, on loopback."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.services.servers import free_ports, program, wait_until

DEPLOY = Path(__file__).parents[2] / "deploy"
BIN = Path(sys.executable).parent


class Service:
    """A program that is killed on the way out, with all that it started."""

    def __init__(self, command, log, **options):
        self.log = log
        with log.open("w") as output:
            self.process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(f"--- {self.log}\n{self.output[-3000:]}")  # pytest shows it if the test fails

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            self.process.suspend()
            for each in (*self.process.children(recursive=True), self.process):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        self.process.wait()

    def wait_for(self, text):
        def has_said():
            assert self.process.poll() is None, self.output
            return text in self.output

        wait_until(has_said, f"{text!r} in {self.log}")


@contextmanager
def postgres(port, password):
    """Yields the URL of a database `dagster`."""
    # Postgres refuses to run as root. In a user namespace it has another id, yet can still reach the checkout.
    not_root = ["unshare", "--map-user=65534", "--map-group=65534"] if os.getuid() == 0 else []
    with tempfile.TemporaryDirectory(prefix="postgres-") as name:
        folder = Path(name)
        (folder / "password").write_text(password)
        initdb = ["--username=dagster", "--pwfile=password", "--auth=scram-sha-256", "--no-locale", "-EUTF8", "-N"]
        subprocess.run(
            [*not_root, program("initdb"), *initdb, "data"], check=True, stdout=subprocess.DEVNULL, cwd=folder
        )
        single = [*not_root, program("postgres"), "--single", "-D", "data", "postgres"]
        subprocess.run(single, input=b"create database dagster", check=True, capture_output=True, cwd=folder)
        command = [*not_root, program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        with Service(command, folder / "postgres.log", cwd=folder) as server:
            server.wait_for("ready to accept connections")
            try:
                yield f"postgresql+psycopg2://dagster:{password}@127.0.0.1:{port}/dagster"
            finally:
                server.process.send_signal(signal.SIGQUIT)  # unlike a kill, this frees its shared memory
                server.process.wait(60)


class Redis:
    def __init__(self, folder):
        self._folder = folder
        (self._port,) = free_ports(1)
        self.password = secrets.token_hex(16)
        self.url = f"redis://:{self.password}@127.0.0.1:{self._port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self._port), "--save", "", "--requirepass", self.password]
        self.service = Service([program("redis-server"), *options], self._folder / "redis.log", cwd=self._folder)
        self.service.wait_for("Ready to accept connections")
