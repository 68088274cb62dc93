"""Reads the alerts' own state files. Damage to one of them must never cost an alert."""

from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from pydantic import BaseModel, ValidationError

from crawl_pipeline.errors import PipelineError, explained_failures
from crawl_pipeline.warehouse.records import Record, read_record
from crawl_pipeline.warehouse.storage.location import Location
from crawl_pipeline.warehouse.tolerant import is_outage


class DamagedFileError(PipelineError):
    """The file is there, and cannot be used."""


def read_own(file: Location, shape: type[BaseModel]) -> Record | None:
    """Returns the file's record after checking its shape, or None if there is no such file."""
    try:
        with explained_failures():
            if (record := read_record(file)) is not None:
                shape.model_validate(record)
    except (PipelineError, ValidationError, TypeError) as error:
        if is_outage(error, file):
            raise
        raise DamagedFileError(f"{file} is damaged or unreadable.") from error
    return record


def clear_away(file: Location) -> None:
    """Moves a damaged file or folder aside, or deletes it on S3. If that fails, the next write reports it."""
    with suppress(PipelineError, OSError):
        if file.is_local:
            Path(file.url).rename(f"{file.parent}/.damaged-{uuid4().hex[:8]}-{file.name}")
        else:
            file.delete()
