"""Running trackers of one object over the labelled sequences, each on one thread."""

import ast
import multiprocessing
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from benchmarks.peers import PEERS, Peer
from benchmarks.sequences import Sequence, load_single
from olnt_ros.boxes import Box
from olnt_ros.evaluation.single import SingleScores, score_single
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.threads import limit_threads
from olnt_ros.trackers import create_tracker
from olnt_ros.trackers.warmup import warm_up

OURS = TrackerSettings.definitions()["tracker"].choices


@dataclass(frozen=True)
class Plan:
    trackers: tuple[str, ...]  # a name, then perhaps options: "fused:key=value,key=value"
    variants: tuple[str, ...] = ("plain",)
    seeds: int = 1
    weights: Path | None = None


@dataclass(frozen=True)
class Run:
    tracker: str
    sequence: str
    variant: str
    seed: int
    scores: SingleScores
    has_absences: bool
    timed_frames: int
    seconds: float  # CPU time on those frames
    start_seconds: float


def run_all(plan: Plan, names: Iterable[str], jobs: int) -> list[Run]:
    """Every tracker meets a sequence in the same process, so that their times compare."""
    names = list(names)
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(jobs, context, limit_threads, (1,)) as pool:
        results = pool.map(partial(_run_sequence, plan), names)
        bar = tqdm(results, total=len(names), unit=" sequences", disable=None, leave=False)
        return [run for runs in bar for run in runs]


def _run_sequence(plan: Plan, name: str) -> list[Run]:
    whole = load_single(name)
    runs = []
    for variant in plan.variants:
        sequence = whole.variant(variant)
        for tracker in plan.trackers:
            for seed in range(1 if tracker in PEERS else plan.seeds):
                runs.append(_run(tracker, sequence, variant, seed, plan.weights))
    return runs


def _run(name: str, sequence: Sequence, variant: str, seed: int, weights: Path | None) -> Run:
    if name not in PEERS:
        warm_up(name.partition(":")[0])  # load the kernels outside the timing
    start = time.process_time()
    tracker = _start(name, sequence, seed, weights)
    start_seconds = time.process_time() - start
    count = len(sequence.frames)
    boxes = np.tile(sequence.truth[0], (count, 1))
    visible, times = np.ones(count, bool), np.zeros(count)
    for index in range(1, count):
        start = time.process_time()
        estimate = tracker.update(sequence.frames[index])
        times[index] = time.process_time() - start
        boxes[index], visible[index] = estimate.box, estimate.visible
    # A peer that has given up does little work, so those frames would flatter it. Ours all count.
    timed = times[1:][visible[1:]] if name in PEERS else times[1:]
    known = np.isfinite(sequence.truth[:, 0]) | sequence.absent
    scores = score_single(boxes[known], sequence.truth[known], visible[known])
    absences = bool(sequence.absent.any())
    return Run(
        name, sequence.name, variant, seed, scores, absences, len(timed), timed.sum(), start_seconds
    )


def _start(name: str, sequence: Sequence, seed: int, weights: Path | None) -> Any:
    frame, box = sequence.frames[0], Box(*sequence.truth[0].tolist())
    if name in PEERS:
        return Peer(name, frame, box, weights)
    kind, _, text = name.partition(":")
    pairs = (option.partition("=") for option in text.split(",") if option)
    options = {key: _value(value) for key, _, value in pairs}
    return create_tracker(kind, frame, box, fps=sequence.fps, seed=seed, **options)


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text
