"""What one object costs each tracker, from QVGA to 4K: time to start, time a frame, and memory."""

import time
import tracemalloc
from collections.abc import Iterator
from statistics import median

import click

from benchmarks.runs import OURS
from benchmarks.tables import figure, print_table
from olnt_ros import create_tracker
from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.synthetic import render, sprite, texture
from olnt_ros.threads import limit_threads

SIZES = {"QVGA": (320, 240), "VGA": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
FRAMES, REPEATS = 60, 5
SHAKE = 0.08  # of the object's size: enough that no frame is an easy one


def scene(width: int, height: int, shake: float, looks: int = 1) -> Iterator[tuple[Frame, Box]]:
    """The same view at any size, with an object that grows with the image."""
    background, side = texture(width, height, grain=height / 30), height / 6
    for index in range(FRAMES * looks):
        look = sprite((40, 50, 200), seed=index // FRAMES)
        step = index % FRAMES if index // FRAMES % 2 == 0 else FRAMES - index % FRAMES
        box = Box(side * (2 + 0.03 * step + shake * (index % 3)), 2 * side, side, 1.5 * side)
        yield render(background, [(look, box)]), box


def times(name: str, views: list[tuple[Frame, Box]]) -> tuple[float, float]:
    """Seconds to start, and for a frame."""
    begun = time.process_time()
    tracker = create_tracker(name, *views[0])
    started = time.process_time()
    for frame, _ in views[1:]:
        tracker.update(frame)
    return started - begun, (time.process_time() - started) / (len(views) - 1)


def megabytes(name: str) -> float:
    """The most that a tracker holds between frames, while its object keeps changing its look."""
    views = list(scene(*SIZES["VGA"], SHAKE, looks=8))
    tracemalloc.start()
    tracker, most = create_tracker(name, *views[0]), 0
    for frame, _ in views[1:]:
        tracker.update(frame)
        most = max(most, tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    return most / 1e6


@click.command(help=__doc__)
def main() -> None:
    limit_threads(1)
    rows: dict[tuple[str, str], list[str]] = {}
    starts = {}
    for label, size in SIZES.items():
        for motion, shake in (("smooth", 0.0), ("shaking", SHAKE)):
            views = list(scene(*size, shake))
            for name in OURS:
                start, frame = map(median, zip(*(times(name, views) for _ in range(REPEATS))))
                rows.setdefault((name, motion), []).append(figure(1000 * frame, 2))
                starts[name, label] = figure(1000 * start, 2)
    frames = ([*key, *row] for key, row in sorted(rows.items()))
    print_table("One object: CPU ms a frame", ["Tracker", "Motion", *SIZES], frames)
    costs = ([n, *(starts[n, label] for label in SIZES), figure(megabytes(n), 2)] for n in OURS)
    print_table("One object: CPU ms to start, and memory", ["Tracker", *SIZES, "MB"], costs)


if __name__ == "__main__":
    main()
