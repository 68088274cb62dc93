"""The views of a day, and asking them questions."""
