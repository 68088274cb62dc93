"""Processes, and how far their work has come."""
