"""Large projects for timing the window. Most results are made up or copied, as computing them would take hours."""

import shutil
from itertools import islice, product
from pathlib import Path

import cv2
import numpy as np

from mqc import api
from mqc.cache.series import Stored
from mqc.demo.clip import demo_frames
from mqc.footage.discover import discover
from mqc.footage.source import Selection
from mqc.imaging.geometry import Size, resize
from mqc.imaging.picture_files import write_image
from mqc.marks.model import ObjectMask
from mqc.pick.records import Candidate
from mqc.progress import silent
from mqc.project.overview_cache import read_overview
from mqc.project.project import Project

_SMALL = Size(160, 90)


def long_project(video: Path, folder: Path, *, real: int) -> Path:
    """Of the looped demo. Its first frames are really analyzed, followed and segmented. An existing one is kept."""
    if folder.exists():
        return folder
    api.run(video, folder, selection={"stop": real})
    with Project(folder) as project, project.sequence(project.names[0]) as sequence:
        left, top, width, height = cv2.boundingRect(
            resize(next(demo_frames())[1].astype(np.uint8), sequence.clip.survey.size)
        )
    api.mark(folder, 0, box=(left, top, left + width, top + height))
    api.run(None, folder)
    shutil.rmtree(api.segment(folder, folder.with_suffix(".final")).folder)
    random = np.random.default_rng(0)
    with (
        Project(folder, writable=True) as project,
        project.sequence(project.add(discover(video), Selection())[0]) as sequence,
    ):
        count, (track,) = len(sequence.clip), sequence.references.tracks
        frames, blank = range(count), np.zeros((2, 2), np.uint8)
        scores = [
            (frame, Candidate(offset, score + 0.005 * (offset - 1), 0.8))
            for frame, score in zip(frames, random.uniform(0.6, 0.98, len(frames)).tolist(), strict=True)
            for offset in (-4, -3, -2, -1, 1, 2, 3, 4)
            if frame + offset < count
        ]
        results = sequence.results
        with results.store.cache.transaction():
            for maps in (results.color, sequence.references.of(0)):
                own = results.scores(maps)
                for made in (
                    *(maps.made(frame, blank, 0.1) for frame in frames),
                    *(own.made(*each) for each in scores),
                ):
                    made.series.put(made.place, made.pack())
            for estimates, shot in sequence.references.estimating(frames):
                for frame, offset in product(shot, (-4, -3, -2, -1, 1, 2, 3, 4)):
                    if frame + offset in frames:
                        estimates.put((frame, offset), Stored(0.6 if frame % 200 < 5 else 0.9))
            for frame in frames:
                track.add(frame, ObjectMask(np.ones((2, 2), np.float32), random.uniform(0.65, 1)))
    return folder


def large_project(folder: Path, sequences: int) -> Path:
    """Copies of one analyzed clip of the demo's, with their overviews cached. An existing one is kept."""
    clips, place = folder / "clips", folder / "project"
    if place.exists():
        return place
    for frame, (picture, _) in enumerate(islice(demo_frames(), 8, 20)):
        write_image(clips / f"0000/{frame:05d}.jpg", resize(picture, _SMALL))
    api.run(clips / "0000", place, api.Settings(n=1, repair=False))
    for number in range(1, sequences):
        shutil.copytree(clips / "0000", clips / f"{number:04d}")
    with Project(place, writable=True) as project:
        first, *others = project.add(discover(clips))
        for name in others:
            files, original = project.files(name), project.files(first)
            files.cache.hardlink_to(original.cache)
            for path in (files.edits, files.edits_backup):
                shutil.copyfile(original.edits, path)
        for name in project.names:
            read_overview(project, name, silent)
    return place
