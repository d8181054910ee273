"""The merger's cost and accuracy on simulated rigs of growing size."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.tables import figure, print_table
from olnt_ros.evaluation.overlap import Numbers
from olnt_ros.nodes.support.memory import collect_garbage_rarely, settle_memory
from olnt_ros.site.measurement import FloorMeasurement
from olnt_ros.site.merger import Merger
from olnt_ros.threads import limit_threads

RATE = 10  # Hz, of each camera and of the merger
SECONDS = 10
OBJECTS_EACH = 10
PITCH = 12.0  # metres between cameras, on a grid
REACH = 10.0  # each sees a square of twice this side, so up to four see one place
SIGMA = 0.15  # metres
LONGEST_DELAY = 3  # frames


def simulate(columns: int, rows: int) -> Iterator[list[tuple[str, float, list[FloorMeasurement]]]]:
    """For each step, what arrives from each camera. A track has its object's number as its id."""
    random = np.random.default_rng(0)
    centres = (np.mgrid[:columns, :rows].reshape(2, -1).T + 0.5) * PITCH
    extent, count = np.array([columns, rows]) * PITCH, OBJECTS_EACH * len(centres)
    walked = random.uniform(0, extent, (count, 2))
    headings, speeds = random.uniform(0, 2 * math.pi, count), random.uniform(0.5, 1.6, count)
    delays = random.integers(0, LONGEST_DELAY + 1, len(centres))
    past: list[Numbers] = []
    for step in range(SECONDS * RATE):
        headings += random.normal(0, 0.08, count)
        walked += np.column_stack([np.cos(headings), np.sin(headings)]) * speeds[:, None] / RATE
        past.append(extent - np.abs(walked % (2 * extent) - extent))  # they turn at the walls
        reports = []
        for camera, (centre, frame) in enumerate(zip(centres, (step - delays).clip(0))):
            seen = np.flatnonzero((np.abs(past[frame] - centre) < REACH).all(axis=1))
            places = random.normal(past[frame][seen], SIGMA).tolist()
            covariance = SIGMA**2, 0.0, SIGMA**2
            tracks = [
                FloorMeasurement(str(n), *place, covariance) for n, place in zip(seen, places)
            ]
            reports.append((f"camera{camera}", 1 + int(frame) / RATE, tracks))
        yield reports


def measure(columns: int, rows: int) -> list[object]:
    merger, seconds, given = Merger(), 0.0, 0
    settle_memory()  # as the node does once it has started
    ids: dict[str, Counter[int]] = defaultdict(Counter)
    for step, reports in enumerate(simulate(columns, rows)):
        start = time.process_time()
        for report in reports:
            merger.add(*report)
        merged = merger.merge(1 + step / RATE)
        seconds += time.process_time() - start
        given += sum(len(tracks) for _, _, tracks in reports)
        for track in merged:
            ids[track.sources[0][1]][track.id] += 1
    steps = SECONDS * RATE
    kept = sum(max(own.values()) for own in ids.values()) / sum(own.total() for own in ids.values())
    return [
        *(columns * rows, columns * rows * OBJECTS_EACH, round(given / steps)),
        *(figure(1e3 * seconds / steps, 1), figure(1e6 * seconds / given, 1)),
        *(f"{seconds / SECONDS:.0%}", f"{kept:.1%}"),
    ]


def main() -> None:
    limit_threads(1)
    collect_garbage_rarely()
    header = ["Cameras", "Objects", "Tracks in a step", "ms a step", "µs a track", "Of one core"]
    rows = [measure(*grid) for grid in ((4, 3), (5, 5), (10, 5), (10, 10), (20, 10))]
    print_table(f"The merger at {RATE} Hz", [*header, "Time under the object's main id"], rows)


if __name__ == "__main__":
    main()
