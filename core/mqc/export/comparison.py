"""A video of the flows before and after picking and repair, side by side."""

from pathlib import Path

import cv2
import numpy as np

from mqc.analysis.engine import Engine
from mqc.export.video import video_file
from mqc.imaging.arrays import Map, Picture
from mqc.imaging.geometry import Size, resize
from mqc.imaging.render import velocity_picture
from mqc.pick.records import FrameReview
from mqc.progress import Job, Progress
from mqc.project.output import Output, Variant
from mqc.project.sequence import OpenSequence
from mqc.stages.stage import Tools

_PANEL_AREA = 512 * 288
_CAPTION_HEIGHT = 26


def write_comparison(sequence: OpenSequence, path: Path, engine: Engine) -> Job[Path]:
    """The after side shows each frame's hand pick, or else its proposal. `path` is replaced only by a whole video."""
    frames, tools = sequence.finished_review().frames, engine.tools(sequence)
    panel = sequence.clip.survey.crop.size.with_area(_PANEL_AREA, multiple=2, min_side=16)
    size = Size(3 * panel.width, 2 * (panel.height + _CAPTION_HEIGHT))
    with video_file(path, size, sequence.clip.times(), sequence.clip.survey.pixel_aspect) as add_picture:
        for frame in frames:
            yield Progress("Writing the video", frame.frame, len(frames))
            add_picture(_sheet(sequence, frame, panel, tools))
    return path


def _sheet(sequence: OpenSequence, frame: FrameReview, panel: Size, tools: Tools) -> Picture:
    picture = sequence.clip.cropped_picture(frame.frame)
    reference = sequence.references.of(frame.frame).map(frame.frame)
    columns = [[(picture, f"frame {frame.frame}"), (reference, f"reference: {frame.reference}")]]
    for label, variant in (("before", Variant.ADJACENT), ("after", Variant.PROPOSED)):
        output = Output.of(sequence.references, frame, variant)
        data, captions = (
            output.required(tools),
            [f"{label}: offset {output.offset:+d}", f"S-M {output.score(tools) or 0:.3f}"],
        )
        if output.outline:
            captions = [f"{captions[0]}, repaired", f"{captions[1]} before repair"]
        columns.append([(velocity_picture(data.flow(), output.offset), captions[0]), (data.motion_map, captions[1])])
    return np.hstack([np.vstack([_captioned(image, text, panel) for image, text in column]) for column in columns])


def _captioned(image: Picture | Map | None, text: str, panel: Size) -> Picture:
    cell = np.full((panel.height + _CAPTION_HEIGHT, panel.width, 3), 24, np.uint8)
    if image is not None:
        cell[_CAPTION_HEIGHT:] = np.atleast_3d(resize(image, panel))
    cv2.putText(cell, text, (8, _CAPTION_HEIGHT - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (240, 240, 240), 1, cv2.LINE_AA)
    return cell
