"""The keys under which results are stored. A key changes with all that its result depends on, and with nothing else.

They are digests of reprs, so renaming a class or a field that is in one makes every project compute its results anew.
"""

import json
from collections.abc import Mapping
from typing import NamedTuple

from mqc.files import fingerprint
from mqc.footage.clip import Clip
from mqc.models.hub import SAM2
from mqc.models.identity import Identity
from mqc.project.identity import color_part
from mqc.reference.base import Reference
from mqc.settings import Settings

SCHEME = 2
"""Raise it when the same inputs, weights and seed would give other final maps."""
REFINEMENT = 1
"""Likewise for their refinement by SAM 2."""
REPAIR = 1
"""Raise it when the same flow and outline would give another repair."""
COLOR_KEY = Reference.COLOR.value
"""Each other reference's key is its group's."""


class AnalysisKeys(NamedTuple):
    whole: str
    color: str
    """Without the flow and motion models: color maps cost most, and outlive those."""


def pictures_key(clip: Clip) -> str:
    """For what depends on no setting."""
    return fingerprint([], json.dumps([clip.survey.crop, clip.survey.decoding or {}], sort_keys=True))


def analysis_keys(clip: Clip, working_size: int, models: Identity, *, imports: bool) -> AnalysisKeys:
    """`imports` says whether the clip's imported flows, if it has any, take the adjacent flows' place."""
    # Footage that is decoded the plain way adds nothing, so that its keys never change.
    decoding = [sorted(clip.survey.decoding.items())] if clip.survey.decoding else []
    pictures = [clip.survey.crop, clip.working_size(working_size), *decoding, *(clip.survey.field_of_view or ())]
    imported = [flows.stamp] if imports and (flows := clip.imported_flows) else []
    return AnalysisKeys(
        whole=fingerprint([], json.dumps([pictures, models, *imported], sort_keys=True)),
        color=fingerprint([], json.dumps([pictures, color_part(models)])),
    )


def repair_key(outline: str) -> str:
    """From the key of the reference that gives the outline."""
    return f"{REPAIR}:{outline}"


def shot_key(
    clip: Clip, shot: range, analysis: str, offsets: Mapping[int, int], references: Mapping[Reference, str]
) -> str:
    """Of what a shot's final maps are made from. The window calls them outdated once it differs."""
    return fingerprint([], 1, analysis, clip.contents(shot), [offsets.get(frame) for frame in shot], references)


def run_key(shot: str, model: str, seed: int | None) -> str:
    return fingerprint([], SCHEME, shot, model, seed)


def refined_key(plain: str) -> str:
    """From the key of what is refined."""
    return fingerprint([], plain, REFINEMENT, SAM2.digest())


def unaided_final_key(clip: Clip, shot: range, settings: Settings) -> str:
    """Within an analysis, of all that a shot's unaided final maps depend on. Unlike a run's, it needs no review."""
    picking = settings.n, settings.policy.value, settings.screening
    return refined_key(fingerprint([], SCHEME, clip.contents(shot), picking))
