"""NVIDIA's cards as their driver sees them, and which build of torch can use them."""

import subprocess
from typing import NamedTuple

import torch

_QUERY = ("nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader")
_PATIENCE_SECONDS = 20
# What CUDA 13 needs. Builds for 12.6 cover older cards and drivers, and end with torch 2.14.
_LEAST_CAPABILITY, _LEAST_DRIVER = 7.5, 580
_LEAST_DRIVER_FOR_12 = 525
_MOST_CAPABILITY_FOR_12 = 9.0


class Card(NamedTuple):
    name: str
    capability: float
    driver: int


def find_card() -> Card | None:
    """The first one. None without a card, or without a driver that answers."""
    try:
        answer = subprocess.run(_QUERY, capture_output=True, text=True, check=True, timeout=_PATIENCE_SECONDS).stdout
        name, capability, driver = answer.splitlines()[0].rsplit(", ", 2)
        return Card(name, float(capability), int(driver.partition(".")[0]))
    except (OSError, subprocess.SubprocessError, IndexError, ValueError):
        return None


def remedy(card: Card) -> str:
    """For a card that torch can't use."""
    needs_12 = card.capability < _LEAST_CAPABILITY or card.driver < _LEAST_DRIVER
    build = "cu126" if needs_12 and card.capability <= _MOST_CAPABILITY_FOR_12 else "cu130"
    least_driver = _LEAST_DRIVER_FOR_12 if build == "cu126" else _LEAST_DRIVER
    install = f"pip install --force-reinstall torch==2.13.0 --index-url https://download.pytorch.org/whl/{build}"
    return (
        f"This machine has a GPU ({card.name}) that torch {torch.__version__} can't use. "
        + f"Update its driver to version {least_driver} or later. " * (card.driver < least_driver)
        + f"Install a build that can: {install}"
    )
