import os
import socket

from crawl_pipeline.cli.options import ProjectOption
from crawl_pipeline.cli.terminal import note
from crawl_pipeline.errors import PipelineError


def command(project: ProjectOption = None) -> None:
    """Carry out the steps of other machines' runs, with executor = "celery"."""
    from crawl_pipeline.model.settings import SETTINGS_FILE
    from crawl_pipeline.orchestration.executor import check_celery
    from crawl_pipeline.orchestration.instance import open_instance
    from crawl_pipeline.warehouse.project import Project

    opened = Project.open(project)
    if opened.settings.executor != "celery":
        raise PipelineError(f'{opened.folder / SETTINGS_FILE}: a worker needs `executor = "celery"` in this file.')
    with open_instance(opened) as instance:
        check_celery(opened, instance)
    from crawl_pipeline.orchestration.worker import Worker  # This needs the celery extra, checked above.

    name = f"{os.getpid()}@{socket.gethostname()}"
    note(f"Worker {name} is waiting for steps.")
    Worker(opened, name).serve()
