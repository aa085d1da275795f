"""What boxes on the first, middle and last frames do for a sequence's true score. The masks supply the boxes."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import typer

from mqc import api
from mqc.evaluate.tables import main_rows
from mqc.imaging.geometry import Box
from mqc.project.edits import Change
from mqc.reference.base import Reference


def main(footage: Path, slack: float = 0.1) -> None:
    """SLACK widens each box by that share on every side, as a person's would be."""
    with tempfile.TemporaryDirectory() as folder:
        (name,) = api.run(footage, folder).sequences
        with api.Project(folder, writable=True) as project, project.sequence(name) as sequence:
            clip = sequence.clip
            masks = {frame: np.asarray(clip.mask(frame), np.uint8) for frame in (0, len(clip) // 2, len(clip) - 1)}
            boxes = {
                frame: Box(*cv2.boundingRect(mask)).grown(slack).within(clip.survey.size)
                for frame, mask in masks.items()
            }
            sequence.apply(Change(boxes=boxes, reference=Reference.BOX))
        api.run(None, folder)
        evaluation = api.evaluate(folder, api.EvaluationOptions(seeds=0))
    for variant in main_rows(evaluation.groups[0].rows):
        print(f"{name}, {variant}: S-M {evaluation.overall(variant).s_measure:.4f}")


if __name__ == "__main__":
    typer.run(main)
