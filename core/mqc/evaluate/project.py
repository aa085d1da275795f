"""Evaluating a project, after computing the candidates and final maps that the rows need and it lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from mqc.analysis.engine import Engine
from mqc.analysis.segmenting import segment
from mqc.errors import ModelError, MqcError, ProjectError
from mqc.evaluate.choices import policies_tried
from mqc.evaluate.folder import score_maps
from mqc.evaluate.judges import Judges
from mqc.evaluate.marked import marked_runs, with_marked
from mqc.evaluate.protocol import scored_frames
from mqc.evaluate.records import BEST, FINAL_ROWS, MAPS, Agreement, Evaluation, EvaluationOptions
from mqc.evaluate.scheme import segment_all, with_scheme
from mqc.evaluate.sequence import measure_sequence
from mqc.footage.trained_on import is_listed
from mqc.models.hub import DINOV2
from mqc.models.registry import weights_file
from mqc.pick.policies import POLICIES
from mqc.pick.review import review
from mqc.progress import Job, Progress
from mqc.project.identity import identify
from mqc.project.output import Variant
from mqc.project.project import Project
from mqc.project.review_inputs import review_inputs
from mqc.project.sequence import OpenSequence
from mqc.saliency.recipe import trained_sequences
from mqc.settings import DINO, Policy, Role


def evaluate_project(project: Project, options: EvaluationOptions, engine: Engine) -> Job[Evaluation]:
    """`project` is a reader. Only the thread that owns the device may run this."""
    evaluation = Evaluation(folder=project.folder, settings=project.settings)
    if options.maps and not options.maps.is_dir():
        raise ProjectError(f"The folder {options.maps} doesn't exist.")
    judges = Judges(engine.judge(replace(project.settings, motion_weights=options.judge)) if options.judge else None)
    own = [file for role in (Role.COLOR, Role.MOTION) if (file := weights_file(project.settings, role))]
    if not _has_its_models(project):
        options = replace(options, stored_only=True, seeds=options.seeds * all(file.exists() for file in own))
        evaluation.notes.append("The project's weights have changed or gone, so trained-on sequences may be unmarked.")
    if options.seeds and project.settings.color_model != DINO and not DINOV2.is_present():
        options = replace(options, seeds=0)
        evaluation.notes.append(f"The LIMS scheme's rows need DINOv2. Get it with `mqc models download {DINO}`.")
    trained = [trained_sequences(file) for file in (*own, options.judge) if file and file.exists()]
    for name in project.names:
        try:
            with project.sequence(name, engine.report) as sequence:
                alone = len(project.names) == 1
                trained_on = is_listed(sequence.clip.source, trained)
                yield from _add(evaluation, sequence, options, engine, judges, trained_on=trained_on, alone=alone)
        except ModelError:
            raise
        except MqcError as error:
            evaluation.notes.append(f"Left out: {error}")
    if not evaluation.sequences and not evaluation.unmasked:
        raise ProjectError(" ".join([f"Nothing in {project.folder} can be evaluated.", *evaluation.notes[:3]]))
    if any(BEST not in each.metrics for each in evaluation.sequences):
        evaluation.notes.append("Rows are missing where they need candidates that the project doesn't hold.")
    if options.seeds and any(row not in each.metrics for each in evaluation.sequences for row in FINAL_ROWS):
        evaluation.notes.append("Rows are missing where they need final masks that the project doesn't hold.")
    return evaluation


def _has_its_models(project: Project) -> bool:
    try:
        return identify(project.settings) == project.catalog.models
    except ModelError:
        return False


def _add(
    evaluation: Evaluation,
    sequence: OpenSequence,
    options: EvaluationOptions,
    engine: Engine,
    judges: Judges,
    *,
    trained_on: bool,
    alone: bool,
) -> Job[None]:
    clip, frames = sequence.clip, sequence.unaided().finished_review().frames
    if clip.masks is None or not clip.masked_frames():
        offsets = [(frame.adjacent_offset, frame.automatic_offset) for frame in frames]
        scores = [
            [frame.candidates[offset].score for offset in pair] for frame, pair in zip(frames, offsets, strict=True)
        ]
        evaluation.unmasked.append(Agreement(sequence.name, len(frames), *map(fmean, zip(*scores, strict=True))))
        return
    masked = [frame for frame in clip.masked_frames() if not clip.masks.is_all_void(clip.numbers[frame])]
    scored = scored_frames(clip.source, masked)
    if not options.stored_only:
        try:
            for progress in _complete(sequence, scored, engine, sweep=options.sweep):
                yield replace(progress, stage=f"{sequence.name}: {progress.stage}")
            if options.seeds:
                yield from segment_all(sequence, options.seeds, engine.tools(sequence))
            yield from segment(marked_runs(sequence), engine.tools(sequence))
        except ProjectError as error:  # Such as a project on a read-only disk.
            evaluation.notes.append(str(error))
    if options.picture_judge and not options.stored_only:
        judges = replace(judges, picture=engine.tools(sequence).scorer.color_maps)
    result = yield from measure_sequence(sequence, scored, sweep=options.sweep, judges=judges, trained_on=trained_on)
    if options.seeds:
        result = yield from with_scheme(result, sequence, options.seeds)
    result = yield from with_marked(result, sequence)
    if options.maps:
        numbers = [clip.numbers[frame] for frame in scored]
        given = yield from score_maps(options.maps, sequence.name, clip.masks, numbers, clip.stems, alone=alone)
        result = replace(result, metrics={**result.metrics, MAPS: given})
    if sequence.edits.cuts():
        evaluation.notes.append(f"{sequence.name} has scene cuts set by hand, which every row follows.")
    if sequence.results.store.ignored:
        evaluation.notes.append(f"{sequence.name} has ignored regions, which every row follows.")
    evaluation.sequences.append(result)


def _complete(sequence: OpenSequence, scored: Sequence[int], engine: Engine, *, sweep: bool) -> Iterator[Progress]:
    """The models load only if something is lacking."""
    analysis = engine.analysis(unaided := sequence.unaided())
    frames = unaided.review().frames
    needed = [frames[number] for number in scored]
    yield from analysis.filling_steps(needed)
    yield from analysis.picked_steps(needed)
    yield from analysis.verdict_steps(needed, Variant.PROPOSED)
    for policy, n in policies_tried(sequence.settings, sweep=sweep):
        frames = review(review_inputs(unaided.references), n, POLICIES[policy]).frames
        yield from analysis.candidate_steps([frames[number] for number in scored], keeps_flows=False)
        frames = review(review_inputs(unaided.references), n, POLICIES[policy]).frames
        yield from analysis.weighing_steps(frames[number] for number in scored if policy == Policy.GUARDED)
