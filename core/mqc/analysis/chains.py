"""Where an object turns or changes shape, no flow explains its pixels. The adjacent flows can still confirm one."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from mqc.flow.matching import agrees_with_chain
from mqc.imaging.arrays import Flow
from mqc.pick.records import FlowKind
from mqc.project.results import FlowResult
from mqc.settings import MAX_N

_KEPT_FLOWS = 12


class ChainCheck:
    def __init__(self, adjacent: Callable[[int], Flow]) -> None:
        """`adjacent` gives the flow from a frame to the next."""
        self._adjacent = lru_cache(_KEPT_FLOWS)(adjacent)

    def checked(self, result: FlowResult) -> FlowResult:
        offset, motion_map = result.candidate.offset, result.motion_map
        if result.candidate.kind != FlowKind.MISMATCHED or abs(offset) > MAX_N:
            return result
        if offset == 1:
            return as_real(result)
        chain = map(self._adjacent, range(result.frame + min(offset, 0), result.frame + max(offset, 0)))
        moving = motion_map > motion_map.max() // 2
        return as_real(result) if agrees_with_chain(result.flow, offset, moving, chain) else result


def as_real(result: FlowResult) -> FlowResult:
    """For an adjacent flow too, which is what the others are held against."""
    if result.candidate.kind != FlowKind.MISMATCHED:
        return result
    return replace(result, candidate=replace(result.candidate, kind=FlowKind.MOVING))
