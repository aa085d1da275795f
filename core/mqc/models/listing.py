"""All that is known of a model without importing it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mqc.models.hub import HubFiles
from mqc.models.published import Download
from mqc.settings import Role, Settings

Function = str | Callable[..., Any]
"""Itself, or "module:name" as in an entry point, which is imported on first use."""


class Extra(NamedTuple):
    name: str
    module: str
    """One that it installs."""


@dataclass(frozen=True)
class Listing:
    role: Role
    name: str
    factory: Function
    """Called with `weights` (a path or None), `device` and the `options`. With a `backbone`, it gets `report` too."""
    terms: str = "unknown"
    """Of the weights."""
    options: Mapping[str, object] = field(default_factory=dict)
    package: str | None = None
    """A plug-in's name and version. Results are reused only while it is the same."""
    extra: Extra | None = None
    check: Callable[[Settings], None] | None = None
    """Refuses settings that don't suit it, before anything is loaded."""

    shipped: Path | None = None
    """The weights that it is given unless the user names others."""
    download: Download | None = None
    """The weights that it fetches if it is given none."""
    supply: str | None = None
    """For weights that the user must bring: what to get, and where."""
    backbone: HubFiles | None = None
    """Files that it fetches, whatever its weights."""

    light: bool = False
    """Small and stateless, so that it can take large batches on a GPU, and several threads at once on a CPU."""
    grid: Function | None = None
    """A flow model's: from a frame's size to the size at which it is given the frame."""
    denoised: bool = False
    """A flow model's: whether it guesses so freely where pixels can't tell that its flows are denoised when stored."""
    wrapper: Function | None = None
    """A flow model's: from the model to the one that an analysis uses. Training takes the bare one."""
