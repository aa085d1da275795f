"""Choosing and loading models: the registry, weights, devices and identity."""
