"""What motion maps are scored against: a class for each kind, listed in `kinds.py`."""
