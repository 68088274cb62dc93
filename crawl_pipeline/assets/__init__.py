"""What is built for each site and day, when it is stale, and how it is checked."""
