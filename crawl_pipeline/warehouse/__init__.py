"""Where crawls and results live, how results are published, and running a SQL file on them."""
