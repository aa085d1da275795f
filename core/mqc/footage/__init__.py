"""Reading videos, frame folders, data sets and masks."""
