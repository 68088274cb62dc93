"""Where a run's steps are carried out, and how one hands its output to the next."""

import dagster as dg

from crawl_pipeline.project import Project


def executor_for(project: Project) -> tuple[dg.ExecutorDefinition, dg.IOManagerDefinition]:
    # The stages use every core themselves, and a process per step would cost seconds.
    return dg.in_process_executor, dg.mem_io_manager
