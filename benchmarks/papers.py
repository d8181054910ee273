"""The two papers' own tables, and the validation policies side by side."""

import os
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

import click
import numpy as np

from benchmarks.clips import clips
from benchmarks.runs import Plan, Run, run_all
from benchmarks.scores import mean, milliseconds, only
from benchmarks.sequences import PAPER_SEQUENCES, data_folder, frames_of
from benchmarks.tables import figure, print_table
from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.synthetic import render, sprite, texture
from olnt_ros.threads import limit_threads
from olnt_ros.trackers import create_tracker
from olnt_ros.trackers.validation.pool import Policy

_TABLES = ("first-box", "paper-sequences", "policies")
_FRAMES = 4
_SEEDS = 5
_PRINTED = {  # centre error and overlap
    "Caviar1": (1.42, 0.89),
    "Caviar2": (2.35, 0.80),
    "DavidIndoor": (3.15, 0.76),
    "Occlusion1": (3.12, 0.86),
}
_SIZES = ((24, 60), (40, 100), (90, 50), (160, 90), (30, 30))
_COLOURS = ((40, 50, 200), (200, 90, 30), (40, 200, 210), (30, 30, 30), (60, 180, 60), (230,) * 3)


class Clip(NamedTuple):
    frames: list[Frame]
    first: Box
    last: Box
    fps: float


@click.command()
@click.argument("tables", nargs=-1, type=click.Choice(_TABLES))
@click.option("--jobs", type=click.IntRange(1), default=min(os.cpu_count() or 1, 4))
def main(tables: tuple[str, ...], jobs: int) -> None:
    """Print these TABLES, by default all."""
    limit_threads(1)
    tables = tables or _TABLES
    if "first-box" in tables:
        _print_first_box({"rendered": list(_rendered()), "PETS walkers": list(_lone_walkers())})
    if "paper-sequences" in tables:
        _print_paper_sequences(_run_paper_sequences("validation", jobs))
    if "policies" in tables:
        _print_policies(jobs)


def _rendered() -> Iterator[Clip]:
    for seed, (size, colour, _) in enumerate(product(_SIZES, _COLOURS, range(2))):
        background, look = texture(480, 360, seed=seed), sprite(colour, seed + 1)
        boxes = [Box(150 + 2 * n, 120 + n, *size) for n in range(_FRAMES + 1)]
        frames = [render(background, [(look, b)], noise=2.0, seed=n) for n, b in enumerate(boxes)]
        yield Clip(frames, boxes[0], boxes[-1], 30.0)


def _lone_walkers() -> Iterator[Clip]:
    """From every 20th frame, each walker with nobody and no image border within twice their box."""
    labels = read_labels(data_folder() / "multi" / "PETS09-S2L1" / "gt.txt")
    video = (frame for frame, _ in frames_of("multi", "PETS09-S2L1"))
    for start in range(1, labels.length - _FRAMES, 20):
        frames = list(islice(video, 20))[: _FRAMES + 1]
        height, width = frames[0].shape[:2]
        lone = []
        for number in (start, start + _FRAMES):
            rows = labels.span(number)
            boxes = {i: Box(*b) for i, b in zip(labels.ids[rows], labels.boxes[rows].tolist())}
            lone.append(
                {
                    person: box
                    for person, box in boxes.items()
                    if box.grown(2).clipped(width, height).area > 3.99 * box.area
                    and sum(other.overlap(box.grown(2)) > 0 for other in boxes.values()) == 1
                }
            )
        for person in sorted(lone[0].keys() & lone[1].keys()):
            yield Clip(frames, lone[0][person], lone[1][person], 7.0)


def _deviation(clip: Clip, short: float) -> tuple[float, float]:
    """OLNT Eq. 20 for width and height, in percent."""
    tracker = create_tracker("olnt", clip.frames[0], clip.first.grown(1 - short), fps=clip.fps)
    for frame in clip.frames[1:]:
        box = tracker.update(frame).box
    return 100 * abs(1 - box.w / clip.last.w), 100 * abs(1 - box.h / clip.last.h)


def _print_first_box(groups: dict[str, list[Clip]]) -> None:
    rows = []
    for (name, group), short in product(groups.items(), (0.0, 0.2, 0.4)):
        errors = np.array([_deviation(clip, short) for clip in group])
        medians = (f"{value:.1f}%" for value in np.median(errors, axis=0))
        within = (f"{(errors.max(axis=1) <= most).sum()} of {len(group)}" for most in (5, 10))
        rows.append([name, f"{short:.0%}", *medians, *within])
    header = [
        "Objects",
        "Sides short by",
        "Width, median",
        "Height, median",
        "Within 5%",
        "Within 10%",
    ]
    print_table(f"OLNT Table I: error in size after {_FRAMES} frames", header, rows)


def _run_paper_sequences(tracker: str, jobs: int) -> list[Run]:
    chosen = (clip for clip in clips("single") if clip.name in PAPER_SEQUENCES)
    return run_all(Plan((tracker,), seeds=_SEEDS), chosen, jobs)


def _cell(runs: list[Run], name: str) -> str:
    error, overlap = (
        mean(only(runs, sequence=name), score) for score in ("centre_error", "overlap")
    )
    return f"{error:.2f} / {overlap:.3f}"


def _print_paper_sequences(runs: list[Run]) -> None:
    rows = [
        ["The paper", *("{:.2f} / {:.2f}".format(*_PRINTED[name]) for name in PAPER_SEQUENCES)],
        ["validation", *(_cell(runs, name) for name in PAPER_SEQUENCES)],
    ]
    title = f"Tables 3 and 4: centre error in pixels / overlap, median of {_SEEDS} seeds"
    print_table(title, ["", *PAPER_SEQUENCES], rows)


def _print_policies(jobs: int) -> None:
    rows = []
    for policy in Policy:
        tracker = f"validation:policy={policy.value}"
        paper = _run_paper_sequences(tracker, jobs)
        every = run_all(Plan((tracker,)), clips("single"), jobs)
        cells = (_cell(paper, name) for name in PAPER_SEQUENCES)
        rows.append(
            [policy.value, *cells, figure(mean(every, "auc")), figure(milliseconds(every), 2)]
        )
    header = ["Policy", *PAPER_SEQUENCES, "AUC", "ms a frame"]
    print_table("Forward, backward and adaptive validation", header, rows)


if __name__ == "__main__":
    main()
