"""The failures that a user can act on. Each is shown as one message, without a traceback."""


class PipelineError(Exception):
    """Unreadable input or bad usage."""

    exit_code = 2


class UnreadableError(PipelineError):
    """Why a crawl file cannot be read, and what to do about it. The caller adds the file's name."""


class InputsChangedError(PipelineError):
    """What a result was made from changed before it could be published."""
