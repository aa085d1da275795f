"""Bringing projects of formats 1 to 4 up to date. Nothing else knows of those formats."""
