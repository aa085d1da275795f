"""Choosing and loading models: the registry, weights and devices."""
