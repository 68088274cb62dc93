"""Each module here is named after a command, and defines `command`. It imports heavy modules only when it runs."""
