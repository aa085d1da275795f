"""Motion quality compensation."""
