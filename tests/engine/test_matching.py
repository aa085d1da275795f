"""A flow that marks the object without matching it is never proposed."""

import numpy as np
import pytest
import torch

import kit
from mqc import api
from mqc.api import Settings
from mqc.flow.matching import agrees_with_chain
from mqc.pick.records import FlowKind
from mqc.settings import Policy, Role

POSITIONS = [50, 55, 55, 60, 65]


class TrueOrAstray:
    """The disc's true motion. From a frame with a white corner, a disc that moves is sent upward instead."""

    def encode(self, frames):
        return frames[:, 0].float() - frames[:, 1] > 25, frames[:, 2, 0, 0] == 255

    def estimate(self, first, second):
        flows = torch.zeros(len(first[0]), 2, *first[0].shape[1:])
        for flow, disc, astray, later in zip(flows, *first, second[0], strict=True):
            shift = round(float(later.nonzero()[:, 1].float().mean() - disc.nonzero()[:, 1].float().mean()))
            flow[int(astray)][disc] = -abs(shift) if astray else shift
        return flows


def reviewed(clip, project, **settings):
    model = api.Listing(Role.FLOW, "staged", lambda weights, device: TrueOrAstray())
    with api.registered(model):
        api.run(clip, project, Settings(flow="staged", screening=False, **settings))
    with api.Project(project) as opened, opened.sequence("walk") as sequence:
        return sequence.review().frames


def test_a_failed_match_scores_well_is_marked_and_only_the_paper_takes_it(quick, tmp_path):
    pictures = kit.scene([55, 55, 65], pan=0)[0]
    assert reviewed(kit.write_frames(tmp_path / "real/walk", pictures), tmp_path / "project")[0].proposal == 2
    pictures[0][0, 0] = 255
    clip = kit.write_frames(tmp_path / "walk", pictures)
    frame = reviewed(clip, tmp_path / "guarded")[0]
    assert frame.candidates[2].score > 0.85
    assert (frame.candidates[2].kind, frame.proposal, frame.left_unresolved) == (FlowKind.MISMATCHED, None, True)
    assert reviewed(clip, tmp_path / "paper", policy=Policy.PAPER)[0].proposal == 2


def test_an_object_that_changes_its_look_is_confirmed_by_the_adjacent_flows(quick, tmp_path):
    pictures, masks = kit.scene(POSITIONS, pan=0)
    for seed, (picture, mask) in enumerate(zip(pictures, masks, strict=True)):
        picture[mask] = (60, 10, 10) if seed % 2 else (255, 200, 200)
    kit.write_frames(tmp_path / "walk", pictures)
    frames = reviewed(tmp_path / "walk", tmp_path / "project")
    assert {each.kind for frame in frames for each in frame.candidates.values() if each.moves} == {FlowKind.MOVING}


@pytest.mark.parametrize(
    ("offset", "shift", "agrees"), [(2, 10, True), (2, 5, False), (-2, -10, True), (-2, 10, False)]
)
def test_the_chain_is_followed_from_the_earlier_frame_either_way(offset, shift, agrees):
    masks = kit.scene([50, 55, 60], pan=0)[1]
    chain = [mask[..., None] * np.float32([5, 0]) for mask in masks[:2]]
    start = masks[0 if offset > 0 else 2]
    assert agrees_with_chain(start[..., None] * np.float32([shift, 0]), offset, start, chain) == agrees
