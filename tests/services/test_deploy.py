"""deploy/, without a container engine: Compose reads the file, and its commands run here, on loopback."""

import json
import os
import re
import secrets
import shutil
import subprocess
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path

import pytest
import requests
import s3fs
import yaml

from tests.services.cluster import BIN, DEPLOY, Service, postgres
from tests.services.servers import free_ports, program, wait_until
from tests.support import Folder, html, response, small_site

pytestmark = pytest.mark.services

PASSWORDS = ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "S3_SECRET_KEY")
RUNS = "{ runsOrError { ... on Runs { results { status } } } }"


@pytest.fixture
def deploy(tmp_path):
    """A copy of the folder, with passwords of its own."""
    folder = shutil.copytree(DEPLOY, tmp_path / "deploy", ignore=shutil.ignore_patterns(".env"))
    (folder / ".env").write_text("".join(f"{name}={secrets.token_hex(16)}\n" for name in PASSWORDS))
    return folder


def compose_config(deploy, *options):
    command = [program("docker-compose"), *options, "config", "--format", "json"]
    return subprocess.run(command, cwd=deploy, env={"HOME": str(deploy)}, capture_output=True, text=True)


def services(deploy, *options):
    result = compose_config(deploy, *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


def test_workers_are_a_profile_and_every_port_is_on_loopback(deploy):
    everything = services(deploy, "--profile", "workers")
    assert everything.keys() - services(deploy).keys() == {"redis", "worker"}
    assert {port.get("host_ip") for each in everything.values() for port in each.get("ports", ())} == {"127.0.0.1"}


@pytest.mark.parametrize("name", PASSWORDS)
def test_no_password_has_a_default(deploy, name):
    (deploy / ".env").write_text(re.sub(f"{name}=.*", "", (deploy / ".env").read_text()))
    result = compose_config(deploy)
    assert result.returncode != 0
    assert name in result.stderr


class Native:
    """Runs a service's command with its environment and its mounts, moved to this machine's folders and ports."""

    def __init__(self, deploy, stack):
        self._deploy = deploy
        self._stack = stack
        self.services = services(deploy, "--profile", "workers")
        self.ports = dict(zip(("3000", "4000", "5432", "6379", "8333"), free_ports(5), strict=True))
        (deploy / "data").mkdir()
        workspace = yaml.safe_load((deploy / "workspace.yaml").read_text())
        server = workspace["load_from"][0]["grpc_server"]
        assert str(server["port"]) in self.services[server["host"]]["command"]
        server.update(host="127.0.0.1", port=self.ports[str(server["port"])])
        (deploy / "workspace.yaml").write_text(yaml.dump(workspace))

    def _moved(self, text):
        text = re.sub(r"(?<=[@/])(postgres|redis|s3)(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: str(self.ports[port[0]]), text)
        return re.sub(r"(?:^|(?<==))(?=/(dagster|data)\b)", str(self._deploy), text)

    def environment(self, name):
        own = {key: self._moved(value) for key, value in self.services[name].get("environment", {}).items()}
        home = self._deploy / ("worker" if name == "worker" else "dagster")
        for volume in self.services[name].get("volumes", ()):
            if volume["target"].startswith("/dagster/"):
                home.mkdir(exist_ok=True)
                if not (target := home / volume["target"].removeprefix("/dagster/")).exists():
                    shutil.copy(volume["source"], target)
        path = os.pathsep.join([str(BIN), str(Path(program("weed")).parent), os.environ["PATH"]])
        return os.environ | own | {"DAGSTER_HOME": str(home), "PATH": path}

    def start(self, name, before=(), after=()):
        command = [*before, *map(self._moved, self.services[name]["command"]), *after]
        options = {"cwd": self._deploy / "project", "env": self.environment(name)}
        return self._stack.enter_context(Service(command, self._deploy / f"{name}.log", **options))

    def wait_until_healthy(self, name):
        command = list(map(self._moved, self.services[name]["healthcheck"]["test"][1:]))
        env = self.environment(name)
        wait_until(lambda: subprocess.run(command, env=env, capture_output=True).returncode == 0, name)

    def boot(self):
        inner = [f"-{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
        flags = [f"{flag}={port}" for flag, port in zip([*inner, "-s3.port.grpc"], free_ports(7), strict=True)]
        self.start("s3", ["weed"], [*flags, "-s3.localSocket=../s3.sock", "-filer.localSocket=../filer.sock"])
        password = self.services["postgres"]["environment"]["POSTGRES_PASSWORD"]
        self._stack.enter_context(postgres(self.ports["5432"], password))
        assert self.start("migrate").process.wait(180) == 0
        self.wait_until_healthy("s3")
        for _ in ("the first start", "a later one"):
            assert self.start("bucket").process.wait(180) == 0
        self.start("code")
        self.wait_until_healthy("code")
        self.start("webserver")
        self.start("daemon")

    def runs(self):
        """The status of each, as the webserver tells it."""
        try:
            answer = requests.post(f"http://127.0.0.1:{self.ports['3000']}/graphql", json={"query": RUNS}, timeout=60)
        except requests.ConnectionError:
            return []
        statuses = [run["status"] for run in answer.json()["data"]["runsOrError"]["results"]]
        assert "FAILURE" not in statuses
        return statuses


def test_the_stack_builds_a_day_by_itself_and_the_next_on_a_worker(deploy, project):
    deployed = Folder(deploy / "project")
    settings = (deployed.path / "crawl-pipeline.toml").read_text() + '[schedule]\nenabled = false\nquiet_for = "1s"\n'
    deployed.settings(settings)
    with ExitStack() as stack:
        native = Native(deploy, stack)
        native.boot()
        env = native.environment("code")
        keys = {"key": env["AWS_ACCESS_KEY_ID"], "secret": env["AWS_SECRET_ACCESS_KEY"]}
        s3 = s3fs.S3FileSystem(endpoint_url=env["AWS_ENDPOINT_URL"], **keys)

        def build(day, records, runs):
            s3.put_file(project.crawl(day, records), f"crawl-pipeline/crawls/example/{day}/crawl.warc.gz")
            wait_until(lambda: native.runs() == ["SUCCESS"] * runs, f"{day} to be built", 300)

        def query(sql):
            command = [BIN / "crawl-pipeline", "query", "--format", "json", sql]
            return json.loads(subprocess.check_output(command, cwd=deployed.path, env=env))

        assert requests.get(f"{env['AWS_ENDPOINT_URL']}/crawl-pipeline", timeout=60).status_code == 403
        build(days_ago(2), small_site(), runs=1)
        assert query("select count(*) as pages from pages") == [{"pages": 11}]

        deployed.settings(settings.replace('executor = "local"', 'executor = "celery"'))
        native.start("redis", after=["--bind", "127.0.0.1"]).wait_for("Ready to accept connections")
        worker = native.start("worker")
        worker.wait_for("is waiting for steps")
        build(days_ago(1), small_site(p3=response("/p3", html("Renamed", ["/"]))), runs=2)
        assert query("select title_now from diff") == [{"title_now": "Renamed"}]
        assert f"{days_ago(1)}|example: diff ends" in worker.output


def days_ago(count):
    return (date.today() - timedelta(count)).isoformat()
