"""What `ui` keeps running: Dagster's code server, webserver and daemon.

`dagster dev` starts the same three, but takes telemetry from dagster.yaml alone and leaves runs behind when it stops.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from dagster import serialize_value

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.orchestration.instance import open_instance
from crawl_pipeline.orchestration.runs import LOCATION
from crawl_pipeline.runtime.processes import process_group, stoppable
from crawl_pipeline.warehouse.home import home_folder
from crawl_pipeline.warehouse.project import PROJECT_VARIABLE, Project

_HOST = "127.0.0.1"
_GRACE_SECONDS = 20


def serve(project: Project, port: int, on_ready: Callable[[str], None]) -> None:
    """Starts the services, and returns on Ctrl-C or a signal to stop."""
    if _answers(socket.AF_INET, (_HOST, port)):
        raise PipelineError(f"Port {port} is in use. Choose another with --port.")
    with open_instance(project) as instance:
        common = ["--instance-ref", serialize_value(instance.get_ref()), "--log-level", "warning"]
    environment = os.environ | {
        "DAGSTER_HOME": str(home_folder(project)),
        "DAGSTER_DISABLE_TELEMETRY": "true",
        PROJECT_VARIABLE: str(project.folder),
    }
    services: dict[str, subprocess.Popen[bytes]] = {}

    def watch(until: Callable[[], bool]) -> None:
        while not until():
            for name, process in services.items():
                if process.poll() is not None:
                    raise PipelineError(f"Dagster's {name} stopped with status {process.returncode}.")
            time.sleep(0.5)

    with suppress(KeyboardInterrupt), stoppable(), ExitStack() as stack:
        # The services run in a temporary folder. In the user's, they would load its .env and import its modules.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="crawl-pipeline-")))
        address = str(folder / "code")
        workspace = {"load_from": [{"grpc_server": {"socket": address, "location_name": LOCATION}}]}
        (folder / "workspace.yaml").write_text(json.dumps(workspace))

        def start(name: str, *arguments: str) -> None:
            command = [sys.executable, "-m", *arguments, *common]
            services[name] = stack.enter_context(process_group(command, _GRACE_SECONDS, env=environment, cwd=folder))

        code = ("--module-name", "crawl_pipeline.definitions", "--location-name", LOCATION)
        start("code server", "dagster", "code-server", "start", "--socket", address, *code)
        watch(until=lambda: _answers(socket.AF_UNIX, address))
        start("daemon", "dagster._daemon", "run")
        start("webserver", "dagster_webserver", "--host", _HOST, "--port", str(port))
        watch(until=lambda: _answers(socket.AF_INET, (_HOST, port)))
        on_ready(f"http://{_HOST}:{port}")
        watch(until=lambda: False)


def _answers(family: socket.AddressFamily, address: str | tuple[str, int]) -> bool:
    with socket.socket(family) as client:
        return client.connect_ex(address) == 0
