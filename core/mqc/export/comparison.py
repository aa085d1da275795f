"""A video of the flows before and after picking, side by side."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from mqc.arrays import Map, Picture
from mqc.errors import ExportError
from mqc.export.frames import Compute, candidate_data
from mqc.export.render import velocity_picture
from mqc.files import PARTIAL
from mqc.geometry import Size, resize
from mqc.pick.records import FrameReview
from mqc.pipeline.worker import Job
from mqc.progress import Progress
from mqc.project.sequence import OpenSequence
from mqc.reference.plan import key_of

_PANEL_AREA = 512 * 288
_CAPTION_HEIGHT = 26


def write_comparison(sequence: OpenSequence, path: Path, compute: Compute) -> Job[Path]:
    """The after side shows each frame's hand pick, or else its proposal. `path` is replaced only by a whole video."""
    frames = sequence.finished_review().frames
    panel = sequence.clip.survey.crop.size.with_area(_PANEL_AREA, multiple=2, min_side=16)
    partial = path.with_name(path.name + PARTIAL)
    try:
        with av.open(f"file:{partial}", "w", "mp4") as container:
            rate = Fraction(sequence.clip.rate).limit_denominator(1001)
            stream = container.add_stream("h264", rate, {"crf": "18", "preset": "veryfast"})
            stream.width, stream.height = 3 * panel.width, 2 * (panel.height + _CAPTION_HEIGHT)
            for frame in frames:
                yield Progress("Writing the video", frame.frame, len(frames))
                sheet = _sheet(sequence, frame, panel, compute)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(sheet, "rgb24")))
            container.mux(stream.encode(None))
        return partial.replace(path)
    except (av.FFmpegError, OSError) as error:
        raise ExportError(f"Can't write {path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def _sheet(sequence: OpenSequence, frame: FrameReview, panel: Size, compute: Compute) -> Picture:
    picture = sequence.clip.cropped_picture(frame.frame)
    reference = sequence.results.reference_map(frame.frame, key_of(frame.frame, sequence.reference_groups()))
    columns = [[(picture, f"frame {frame.frame}"), (reference, f"reference: {frame.reference}")]]
    offsets = {"before": frame.adjacent_offset, "after": frame.preferred_offset}
    data = candidate_data(sequence, frame, sorted(set(offsets.values())), compute)
    for label, offset in offsets.items():
        flow, motion_map, score = data[offset]
        columns.append(
            [(velocity_picture(flow(), offset), f"{label}: offset {offset:+d}"), (motion_map, f"S-M {score:.3f}")]
        )
    return np.hstack([np.vstack([_captioned(image, text, panel) for image, text in column]) for column in columns])


def _captioned(image: Picture | Map | None, text: str, panel: Size) -> Picture:
    cell = np.full((panel.height + _CAPTION_HEIGHT, panel.width, 3), 24, np.uint8)
    if image is not None:
        cell[_CAPTION_HEIGHT:] = np.atleast_3d(resize(image, panel))
    cv2.putText(cell, text, (8, _CAPTION_HEIGHT - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (240, 240, 240), 1, cv2.LINE_AA)
    return cell
