"""The mqc command."""
