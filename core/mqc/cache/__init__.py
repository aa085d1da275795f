"""Computed results, each under its key. All of it may be deleted."""
