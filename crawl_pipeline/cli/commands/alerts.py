import typer

from crawl_pipeline.cli.options import ProjectOption
from crawl_pipeline.cli.terminal import complain, say
from crawl_pipeline.errors import PipelineError

command = typer.Typer(help="Check where alerts go.", no_args_is_help=True, rich_markup_mode=None)


@command.command()
def test(project: ProjectOption = None) -> None:
    """Send a trial message to every receiver under [alerts]."""
    from crawl_pipeline.alerts.messages import trial_message
    from crawl_pipeline.alerts.receivers import DeliveryError, receivers_of
    from crawl_pipeline.model.settings import SETTINGS_FILE
    from crawl_pipeline.warehouse.project import Project

    opened = Project.open(project)
    receivers = receivers_of(opened.settings.alerts)
    if not receivers:
        raise PipelineError(
            f"{opened.folder / SETTINGS_FILE}: no receiver is set. Add `urls` or `webhook` under [alerts]."
        )
    message, exit_code = trial_message(), 0
    for receiver in receivers:
        try:
            receiver.send(message)
        except DeliveryError as error:
            complain(f"Cannot alert {receiver.name}: {error}")
            exit_code = error.exit_code
        else:
            say(f"Sent a trial to {receiver.name}.")
    raise typer.Exit(exit_code)
