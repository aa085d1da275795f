"""The final maps of a shot whose objects are marked: those objects, as they were followed."""

import time
from collections.abc import Mapping

from mqc.errors import ProjectError
from mqc.imaging.picture_files import encode_image
from mqc.progress import Job, Progress
from mqc.project.segment_plan import ShotPlan
from mqc.project.sequence import OpenSequence
from mqc.reference.plan import group_of
from mqc.segment.cues import Outcome
from mqc.segment.key_frames import key_frames, pseudo_label


def marked_steps(sequence: OpenSequence, runs: Mapping[str, ShotPlan]) -> Job[None]:
    segments, survey, groups = sequence.segments, sequence.clip.survey, sequence.reference_groups()
    sureness = sequence.sureness()
    for run, plan in runs.items():
        start = time.perf_counter()
        segments.begin(run, plan.inputs, plan.shot)
        keys = {key.frame: key for key in key_frames({frame: sureness.get(frame, 0) for frame in plan.offsets})}
        for done, frame in enumerate(plan.shot):
            yield Progress("Drawing the marked objects", done, len(plan.shot))
            group = group_of(frame, groups)
            final = group.map_of(frame, survey.crop.size) if group and group.key == plan.references[frame] else None
            if final is None:
                raise ProjectError(f"The marks of {sequence.name} aren't followed to frame {frame}. Run it again.")
            segments.add_maps(run, {frame: encode_image(survey.with_bars(final), ".png")})
            if frame in keys and final.any():
                segments.add_label(run, keys[frame], encode_image(survey.with_bars(pseudo_label(final)), ".png"))
        segments.finish(run, Outcome.MARKED, seconds=time.perf_counter() - start, color_seconds=0)
