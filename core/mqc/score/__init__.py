"""The S-measure and the other benchmark metrics."""
