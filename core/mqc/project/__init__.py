"""Results and people's edits on disk."""
