"""Running trackers of one object over the labelled clips, each on one thread."""

import ast
import multiprocessing
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from benchmarks.clips import group_of, load_clip
from benchmarks.peers import PEERS, create_peer
from benchmarks.sequences import Sequence
from olnt_ros.evaluation.overlap import Numbers, overlaps
from olnt_ros.evaluation.single import HELD_ABOVE, SingleScores
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.threads import limit_threads
from olnt_ros.trackers import create_tracker
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.warmup import warm_up

OURS = TrackerSettings.definitions()["tracker"].choices
Result = TypeVar("Result")


@dataclass(frozen=True)
class Plan:
    trackers: tuple[str, ...]  # a name, then perhaps options: "fused:key=value,key=value"
    variants: tuple[str, ...] = ("plain",)
    seeds: int = 1
    weights: Path | None = None
    parameters: Mapping[str, Parameters] = field(
        default_factory=dict
    )  # of `fused`, by the clip's name


@dataclass(frozen=True)
class Run:
    tracker: str
    group: str
    sequence: str
    variant: str
    seed: int
    scores: SingleScores
    fooled: bool
    has_absences: bool
    confidences: Numbers  # of each labelled frame after the first
    right: Numbers  # whether the box was on the object in those frames
    timed_frames: int
    seconds: float  # CPU time on those frames
    start_seconds: float


def for_each_clip(
    work: Callable[[Path], list[Result]], clips: list[Path], jobs: int
) -> list[Result]:
    with ProcessPoolExecutor(
        jobs, multiprocessing.get_context("spawn"), limit_threads, (1,)
    ) as pool:
        bar = tqdm(
            pool.map(work, clips), total=len(clips), unit=" clips", disable=None, leave=False
        )
        return [result for results in bar for result in results]


def run_all(plan: Plan, clips: Iterable[Path], jobs: int) -> list[Run]:
    """Every tracker meets a sequence in the same process, so that their times compare."""
    return for_each_clip(partial(_run_clip, plan), list(clips), jobs)


def _run_clip(plan: Plan, clip: Path) -> list[Run]:
    runs = []
    for whole in load_clip(clip):
        for variant in plan.variants:
            # An episode played backwards would start on a sliver at the image's edge.
            if (variant, group_of(clip)) == ("reversed", "episodes"):
                continue
            sequence = whole.variant(variant)
            for name in plan.trackers:
                for seed in range(1 if name in PEERS else plan.seeds):
                    runs.append(_run(plan, clip, name, sequence, variant, seed))
    return runs


def _run(plan: Plan, clip: Path, name: str, sequence: Sequence, variant: str, seed: int) -> Run:
    if name not in PEERS:
        warm_up(name.partition(":")[0])  # load the kernels outside the timing
    start = time.process_time()
    tracker = _start(plan, clip, name, sequence, seed)
    start_seconds = time.process_time() - start
    count = len(sequence.frames)
    boxes = np.tile(sequence.first_box, (count, 1))
    visible, confidences, times = np.ones(count, bool), np.ones(count), np.zeros(count)
    for index in range(1, count):
        start = time.process_time()
        estimate = tracker.update(sequence.frames[index])
        times[index] = time.process_time() - start
        boxes[index], visible[index] = estimate.box, estimate.visible
        confidences[index] = estimate.confidence
    # A peer that has given up does little work, so those frames would flatter it. Ours all count.
    timed = times[1:][visible[1:]] if name in PEERS else times[1:]
    scores, labelled = sequence.score(boxes, visible), np.flatnonzero(sequence.labelled)[1:]
    return Run(
        tracker=name,
        group=group_of(clip),
        sequence=sequence.name,
        variant=variant,
        seed=seed,
        scores=scores,
        fooled=sequence.fooled(scores),
        has_absences=bool(sequence.absent.any()),
        confidences=confidences[labelled],
        right=overlaps(boxes, sequence.truth)[labelled] > HELD_ABOVE,
        timed_frames=len(timed),
        seconds=timed.sum(),
        start_seconds=start_seconds,
    )


def _start(plan: Plan, clip: Path, name: str, sequence: Sequence, seed: int) -> Any:
    frame, box = sequence.frames[0], sequence.first_box
    if name in PEERS:
        return create_peer(name, frame, box, plan.weights)
    kind, _, text = name.partition(":")
    pairs = (option.partition("=") for option in text.split(",") if option)
    options = {key: _value(value) for key, _, value in pairs}
    if kind == "fused":
        options = {"parameters": replace(plan.parameters.get(clip.name, Parameters()), **options)}
    return create_tracker(kind, frame, box, fps=sequence.fps, seed=seed, **options)


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
