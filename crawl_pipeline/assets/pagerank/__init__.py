"""The pagerank asset."""
