"""From measurements to causes: one for each place where a flow seems wrong, and one for the whole frame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from mqc.diagnosis.regions import Outline
from mqc.diagnosis.symptoms import Disagreement, Region, Symptoms
from mqc.footage.cuts import CUT_MISMATCH
from mqc.pick.records import MaskFault

# Lengths are in pixels at the reference area.
_IDENTICAL = 0.3
_LONGEST_REPEAT = 2
_SOFT = 0.6
_AT_REST = 0.35
_SMALL = 22
_CHANGING = 1.2
_FAST, _BRISK = 18, 8
_SUDDEN = 1.25
_PARTLY_HIDDEN, _TOUCHING = 0.8, 0.15
_APART, _SEPARATE = 0.15, 0.75
_MOSTLY, _MUCH = 0.6, 0.45
_NOTABLE, _NEXT_TO_NOTHING = 0.2, 0.1


class Cause(StrEnum):
    AT_REST = "object at rest"
    REPEATED = "repeated frame"
    TOO_SMALL = "object too small"
    TOO_FAST = "motion too fast"
    FAINT = "faint motion"
    BLUR = "blurred frame"
    OCCLUSION = "occlusion"
    SPILL = "flow spills over"
    PARALLAX = "parallax"
    MOVING_BACKGROUND = "moving background"
    OVERLAY = "overlay"
    TEXTURELESS = "too little texture"
    DOUBTFUL = "reference doubtful"
    CUT = "scene cut"
    MASK_INCOMPLETE = MaskFault.INCOMPLETE.value
    MASK_TOO_LARGE = MaskFault.TOO_LARGE.value
    MASK_UNSURE = MaskFault.UNSURE.value
    UNCLEAR = "unclear"


class Fault(NamedTuple):
    cause: Cause
    outline: Outline


@dataclass(frozen=True, slots=True)
class Diagnosis:
    cause: Cause
    evidence: str
    faults: Sequence[Fault] = ()


_MISSES, _MARKS = "the motion map misses {:.0%} of what is expected", "{:.0%} of the motion map"
_EVIDENCE = {
    Cause.AT_REST: f"{_MISSES}, and that part doesn't move",
    Cause.FAINT: f"{_MISSES}, as that part moves too little against the rest",
    Cause.TOO_SMALL: "the flow can't hold the shape of something so few pixels wide",
    Cause.TOO_FAST: f"{_MISSES}, as that part jumps too far to be matched",
    Cause.SPILL: f"{_MARKS} lies just outside the object, on its shadow or what it uncovers",
    Cause.PARALLAX: f"{_MARKS} is near things that the camera passes",
    Cause.MOVING_BACKGROUND: f"{_MARKS} moves and seems to be no object, such as water or leaves",
    Cause.OVERLAY: f"{_MARKS} stays put while the camera moves, as a watermark does",
    Cause.TEXTURELESS: "the outlined part is too plain to be matched, so its flow is a guess",
    Cause.DOUBTFUL: "the reference and the motion disagree on what the object is, so the score may mislead",
}
_MASK_EVIDENCE = {
    MaskFault.INCOMPLETE: "the final mask seems to leave out an object, or a part of one",
    MaskFault.TOO_LARGE: "the final mask seems to take in what is no object",
    MaskFault.UNSURE: "following isn't sure where a marked object is",
}


def diagnose(seen: Symptoms, *, is_still: bool, is_poor: bool) -> Diagnosis | None:
    """None if nothing stands out in a flow that isn't poor."""
    scenery = [each for each in seen.regions if each.disagreement == Disagreement.SCENERY]
    seen = replace(seen, regions=[each for each in seen.regions if each not in scenery])
    whole = _of_pictures(seen, is_still=is_still)
    if (near := sum(each.share for each in scenery)) > _MUCH and not (whole or _is_too_fast(seen)):
        # It misleads the reference and the expected mask too, on which all other measurements lean.
        evidence = f"{near:.0%} of what moves in the flow is near things that the camera passes, and no object"
        return Diagnosis(Cause.PARALLAX, evidence, [Fault(Cause.PARALLAX, each.outline) for each in scenery])
    causes = [_of_region(each, seen) for each in seen.regions]
    shares = Counter[Cause]()
    for cause, region in zip(causes, seen.regions, strict=True):
        shares[cause] += region.share  # type: ignore[assignment]
    if whole := whole or _of_objects(seen):
        own = (each for each in seen.regions if _is_of_reference(each) == (whole[0] == Cause.DOUBTFUL))
        return Diagnosis(*whole, [Fault(whole[0], each.outline) for each in own])
    faults = [Fault(cause, each.outline) for cause, each in zip(causes, seen.regions, strict=True)]
    cause, share = max(shares.items(), key=lambda item: item[1], default=(Cause.UNCLEAR, 0))
    if faults and (is_poor or share >= _NOTABLE):
        return Diagnosis(cause, _EVIDENCE[cause].format(min(share, 1)), faults)
    return Diagnosis(Cause.UNCLEAR, "the models disagree, but in no one place") if is_poor else None


def mask_diagnosis(fault: MaskFault) -> Diagnosis:
    return Diagnosis(Cause(fault.value), _MASK_EVIDENCE[fault])


def _of_pictures(seen: Symptoms, *, is_still: bool) -> tuple[Cause, str] | None:
    """What is wrong with the pictures explains all their regions."""
    if seen.sharpness < _SOFT:
        return Cause.BLUR, f"it has {seen.sharpness:.0%} of the detail of the frames round it"
    if seen.mismatch > CUT_MISMATCH:
        return Cause.CUT, "the other frame shows another picture altogether"
    is_calm = seen.object_size > 0 and max(seen.object_change, seen.object_speed) < _AT_REST
    if (is_still and seen.difference < _IDENTICAL) or ((is_still or is_calm) and 0 < seen.lull <= _LONGEST_REPEAT):
        against = f"{seen.difference:.1f} gray levels, against {seen.usual_difference:.1f} round it"
        return Cause.REPEATED, f"the next frame is the same picture, up to {against}"
    if is_calm or (is_still and seen.object_change < _CHANGING):
        return Cause.AT_REST, "it doesn't move against the background by more than the noise"
    return None


def _of_objects(seen: Symptoms) -> tuple[Cause, str] | None:
    """The reference comes first, as the other measurements lean on it."""
    doubted = sum(each.share for each in seen.regions if _is_of_reference(each))
    if doubted > (_NOTABLE if seen.visible < _NEXT_TO_NOTHING else _MOSTLY):
        return Cause.DOUBTFUL, _EVIDENCE[Cause.DOUBTFUL]
    if _is_too_fast(seen):
        jumping = "object" if seen.object_speed > seen.camera_speed else "camera"
        return Cause.TOO_FAST, f"the {jumping} jumps far between the frames"
    is_covered = any(_stays_put(each, seen) and each.near > _TOUCHING for each in seen.regions)
    if seen.visible < _PARTLY_HIDDEN and (is_covered or _APART < seen.gap < _SEPARATE):
        return Cause.OCCLUSION, f"the object is cut into, and {seen.visible:.0%} as large as in the frames round it"
    return None


def _of_region(region: Region, seen: Symptoms) -> Cause:
    if _is_of_reference(region):
        return Cause.DOUBTFUL
    is_missed, is_near = region.disagreement == Disagreement.MISSED, region.near > _MOSTLY
    if is_missed and region.change < _AT_REST and region.speed < _AT_REST and region.plain < _MOSTLY:
        return Cause.AT_REST
    if (is_missed or is_near) and region.object_size < _SMALL:
        return Cause.TOO_SMALL
    if region.plain > _MOSTLY:
        return Cause.TEXTURELESS
    if is_missed:
        return Cause.TOO_FAST if seen.object_speed > _BRISK and region.change > 1 else Cause.FAINT
    if _stays_put(region, seen) and not is_near:
        return Cause.OVERLAY
    if is_near:
        return Cause.SPILL
    return Cause.PARALLAX if region.nearer > _MOSTLY else Cause.MOVING_BACKGROUND


def _is_too_fast(seen: Symptoms) -> bool:
    is_sudden = seen.difference > _SUDDEN * seen.usual_difference
    return max(seen.object_speed, seen.camera_speed) > (_BRISK if is_sudden else _FAST)


def _is_of_reference(region: Region) -> bool:
    return region.disagreement not in (Disagreement.MISSED, Disagreement.STRAY)


def _stays_put(region: Region, seen: Symptoms) -> bool:
    return region.speed_in_picture < _AT_REST < seen.camera_speed / 3
