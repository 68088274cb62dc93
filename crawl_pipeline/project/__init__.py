"""A user's folder: its sites, their days, and what is done or stale."""
