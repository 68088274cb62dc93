"""A module per command, named after it, with its `command`. Each imports its heavy parts only when it is run."""
