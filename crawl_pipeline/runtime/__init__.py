"""Processes, their temporary folders, and how far their work has come."""
