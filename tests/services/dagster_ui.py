"""`crawl-pipeline ui` as a user starts it, and a browser to look at it with."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import requests

from tests.services.browser import chromium
from tests.services.servers import free_ports, wait_until

_SELECTOR = {"repositoryLocationName": "crawl-pipeline", "repositoryName": "__repository__"}
_RUNS = "{ runsOrError { ... on Runs { results { status jobName tags { key value } } } } }"


class Ui:
    def __init__(self, process, port, log):
        self.process, self.url, self.log = process, f"http://127.0.0.1:{port}", log

    def wait_until(self, condition, what):
        def check():
            assert self.process.poll() is None, self.log.read_text()
            return condition()

        try:
            return wait_until(check, what, 300)
        except AssertionError as error:
            error.add_note(self.log.read_text()[-5000:])
            raise

    def ask(self, query, **variables):
        answer = requests.post(f"{self.url}/graphql", json={"query": query, "variables": variables}, timeout=120).json()
        assert "errors" not in answer, answer
        (value,) = answer["data"].values()
        return value

    def runs(self, tag=None):
        """Each run's tags, with its `status` and `job`; oldest first."""
        runs = [
            {"status": run["status"], "job": run["jobName"], **{each["key"]: each["value"] for each in run["tags"]}}
            for run in reversed(self.ask(_RUNS)["results"])
        ]
        return [run for run in runs if tag is None or tag in run]

    def ticks(self, sensor):
        """How many have come to an end."""
        return len(self._sensor_state(sensor, "ticks(statuses: [SKIPPED, SUCCESS]) { id }")["ticks"])

    def stop_sensor(self, name):
        self.ask("mutation($id: String!) { stopSensor(id: $id) { __typename } }", **self._sensor_state(name, "id"))

    def _sensor_state(self, name, fields):
        query = (
            "query($s: SensorSelector!) { sensorOrError(sensorSelector: $s) { ... on Sensor { sensorState { ? } } } }"
        )
        return self.ask(query.replace("?", fields), s=_SELECTOR | {"sensorName": name})["sensorState"]

    def stop(self, number=signal.SIGTERM):
        """It must end cleanly, and leave no process behind."""
        family = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(number)
        assert self.process.wait(120) == 0, self.log.read_text()
        wait_until(lambda: not any(map(_is_alive, family)), "every process to end", 30)


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def serving(project, **environment):
    (port,) = free_ports(1)
    log = project.path / "ui.log"
    command = [sys.executable, "-m", "crawl_pipeline", "ui", "--port", str(port)]
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=project.path, env=os.environ | environment, stdout=output, stderr=output
        )
    ui = Ui(process, port, log)
    try:
        ui.wait_until(lambda: "Ctrl-C stops it" in log.read_text(), "the UI to start")
        yield ui
    finally:
        process.terminate()
        process.wait(120)


@contextmanager
def browser_page(width=1400, height=900):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(120_000)
        page.route(lambda url: not url.startswith(("http://127.0.0.1:", "blob:")), lambda route: route.abort())
        yield page
