"""The keys of formats 1 to 4. They were digests of reprs, so the classes that they showed are frozen here."""

import hashlib
import json
from collections import namedtuple
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mqc.footage.clip import Clip
from mqc.footage.imports import Imported
from mqc.imaging.stretch import WHOLE_16_BITS
from mqc.keys import file_stamps
from mqc.models.hub import SAM2
from mqc.project.references import References
from mqc.project.results import Results
from mqc.reference.base import Reference
from mqc.stages.following import TrackMasks
from mqc.stages.maps import ReferenceMaps
from mqc.stages.scheme import ShotPlan

Box = namedtuple("Box", "left top width height")
Point = namedtuple("Point", "x y")
Mark = namedtuple("Mark", "object box points not_points corrects gone")
_SCHEME = 2


def analysis_keys(results: Results) -> tuple[str, str]:
    """Of the flows, and of the color maps."""
    survey, models = results.clip.survey, results.models
    pictures = [survey.crop, results.size, *([sorted(survey.decoding.items())] if survey.decoding else [])]
    imported = [_import_stamp(results.imported)] if results.imported else []
    by_name = ("color", "color_package") if "color_package" in models or "color_sha256" not in models else ()
    color = ["2", *(models.get(key) for key in ("color_sha256", *by_name, *["backbone"] * ("backbone" in models)))]
    return _digest(json.dumps([pictures, models, *imported], sort_keys=True)), _digest(json.dumps([pictures, color]))


def pictures_key(clip: Clip) -> str:
    return _digest(json.dumps([clip.survey.crop, clip.survey.decoding or {}], sort_keys=True))


def track_key(track: TrackMasks) -> str:
    clip = track.store.clip
    marked = filter(None, (track.start, track.origin))
    made_from = [(clip.numbers[frame], clip.checksum(frame), _mark(mark)) for frame, mark in marked]
    return _digest(1, SAM2.digest(), clip.numbers.step, made_from)


def reference_key(maps: ReferenceMaps, references: References) -> str:
    clip, group, settings = references.clip, maps.group, references.results.settings
    if group.kind == Reference.MASK and clip.masks:
        files = [file for own in clip.masks.files.values() for file in own]
        return f"mask:{_digest(list(clip.masks.files), 2, files=files)}"
    if group.kind == Reference.IMPORTED and clip.imported_maps:
        return f"imported:{_import_stamp(clip.imported_maps)}"
    if group.kind == Reference.MARKED:
        return f"marked:{_digest([track_key(track) for track in references.tracks if group.frames[0] in track.frames])}"
    if group.kind == Reference.FINAL:
        picking = settings.n, settings.policy.value, settings.screening
        return f"final:{_refined(_digest(_SCHEME, _contents(clip, group.frames), picking))}"
    return str(group.made_from)


def box_keys(references: References) -> dict[range, str]:
    """By shot. Formats 1 and 2 followed a lone box without SAM."""
    marks = {frame: [_mark(mark) for mark in own] for frame, own in references.marks.items()}
    if any(own != [Mark(1, own[0].box, (), (), (), False)] for own in marks.values()):
        return {}
    return {
        shot: f"box:{_digest(_contents(references.clip, shot), boxes)}"
        for shot in references.shots
        if (boxes := {frame: own[0].box for frame, own in marks.items() if frame in shot})
    }


def shot_key(plan: ShotPlan, references: References) -> str:
    used = list(dict.fromkeys(plan.references.values()))
    keys: Mapping[Reference, str] = {
        maps.group.kind: " ".join(reference_key(each, references) for each in used) for maps in used[:1]
    }
    analysis, offsets = analysis_keys(references.results)[0], list(map(plan.offsets.get, plan.shot))
    return _digest(1, analysis, _contents(references.clip, plan.shot), offsets, keys)


def run_key(shot: str, model: str, seed: int | None, *, refined: bool) -> str:
    plain = _digest(_SCHEME, shot, model, seed)
    return _refined(plain) if refined else plain


def _refined(plain: str) -> str:
    return _digest(plain, 1, SAM2.digest())


def _import_stamp(imported: Imported) -> str:
    stamp = _digest(list(imported.files), files=list(imported.files.values()))
    return stamp if imported.stretch in (None, WHOLE_16_BITS) else _digest(stamp, imported.stretch)


def _contents(clip: Clip, shot: Sequence[int]) -> tuple[range, list[int]]:
    return clip.numbers[shot[0] : shot[-1] + 1], [clip.checksum(frame) for frame in shot]


def _mark(mark: Any) -> Mark:
    points, not_points, *corrects = (
        tuple(map(Point._make, each)) for each in (mark.points, mark.not_points, *mark.corrects)
    )
    return Mark(mark.object, mark.box and Box(*mark.box), points, not_points, tuple(corrects), mark.gone)


def _digest(*parts: object, files: list[Path] | None = None) -> str:
    return hashlib.sha256(repr((file_stamps(files or []), parts)).encode()).hexdigest()[:16]
