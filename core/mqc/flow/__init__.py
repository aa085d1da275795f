"""Estimating, resizing and coloring optical flow."""
