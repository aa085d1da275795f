"""Where an object turns or changes shape, no flow explains its pixels. The adjacent flows can still confirm one."""

from dataclasses import replace
from functools import lru_cache

from mqc.flow.matching import agrees_with_chain
from mqc.pick.records import FlowKind
from mqc.project.results import FlowResult, Results
from mqc.settings import MAX_N

_KEPT_FLOWS = 12


class ChainCheck:
    def __init__(self, results: Results) -> None:
        """The adjacent flows must be stored before any longer flow is checked."""
        self._adjacent = lru_cache(_KEPT_FLOWS)(lambda frame: results.flow(frame, 1))

    def checked(self, result: FlowResult) -> FlowResult:
        offset, motion_map = result.candidate.offset, result.motion_map
        if result.candidate.kind != FlowKind.MISMATCHED or abs(offset) > MAX_N:
            return result
        if offset == 1:
            return as_real(result)
        chain = [self._adjacent(frame) for frame in range(result.frame + min(offset, 0), result.frame + max(offset, 0))]
        flows = [flow for flow in chain if flow is not None]
        moving = motion_map > motion_map.max() // 2
        return as_real(result) if agrees_with_chain(result.flow, offset, moving, flows) else result


def as_real(result: FlowResult) -> FlowResult:
    """For an adjacent flow too, which is what the others are held against."""
    if result.candidate.kind != FlowKind.MISMATCHED:
        return result
    return replace(result, candidate=replace(result.candidate, kind=FlowKind.MOVING))
