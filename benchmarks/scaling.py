"""The scene's time against the number of objects, and its memory."""

import math
import resource
import time
from collections.abc import Iterator
from statistics import fmean

import click
import numpy as np

from benchmarks.tables import figure, print_table
from olnt_ros.boxes import Box, Detection
from olnt_ros.frames import Frame
from olnt_ros.scene import Scene
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.synthetic import render, sprite, texture
from olnt_ros.threads import limit_threads

WIDTH, HEIGHT, SHRINK = 1920, 1080, 4
COUNTS = (10, 20, 50, 100, 200)
SOURCES = ("blobs", "boxes", "chosen")
SETTLING, TIMED = 15, 78  # frames

View = tuple[Frame, list[Detection], Frame]


def swarm(count: int, frames: int) -> Iterator[View]:
    """Objects that circle on a grid at 1080p, with exact blobs and foreground."""
    random = np.random.default_rng(0)
    ground = texture(WIDTH, HEIGHT, grain=30)
    looks = [sprite(tuple(random.choice([30, 220], 3)), seed) for seed in range(count)]
    for index in range(frames):
        boxes = [
            Box(
                30 + 95 * (k % 20) + round(20 * math.cos(k + index / 8)),
                30 + 105 * (k // 20) + round(20 * math.sin(k + index / 8)),
                32,
                44,
            )
            for k in range(count)
        ]
        foreground = np.zeros((HEIGHT // SHRINK, WIDTH // SHRINK), np.uint8)
        for x, y, w, h in (map(round, box.rescaled(1 / SHRINK, 1 / SHRINK)) for box in boxes):
            foreground[y : y + h, x : x + w] = 255
        yield render(ground, zip(looks, boxes)), [Detection(box) for box in boxes], foreground


def cost(count: int, settings: TrackerSettings, source: str) -> float:
    """Mean CPU milliseconds a frame."""
    scene, times = Scene(settings), []
    for frame, detections, foreground in swarm(count, SETTLING + TIMED):
        given = {"blobs": (detections, foreground), "boxes": (detections,), "chosen": ()}[source]
        start = time.process_time()
        tracks = scene.update(frame, None, *given)
        times.append(time.process_time() - start)
        if source == "chosen" and not tracks:
            for detection in detections:
                scene.select(detection.box)
    if sorted(track.number for track in tracks if track.placed) != list(range(1, count + 1)):
        raise SystemExit(f"the scene did not keep all {count} ids, so its time means nothing")
    return 1000 * fmean(times[SETTLING:])


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def print_memory(settings: TrackerSettings, frames: int) -> None:
    scene = Scene(settings)
    rows = [[0, figure(peak_megabytes(), 0)]]
    for number, (frame, detections, foreground) in enumerate(swarm(20, frames), 1):
        scene.update(frame, None, detections, foreground)
        if number % (frames // 4) == 0:
            rows.append([number, figure(peak_megabytes(), 0)])
    print_table("The scene's process at 1080p with 20 objects", ["Frames", "Peak MB"], rows)


@click.command()
@click.option("--tracker", default="fused", show_default=True)
@click.option("--frames", type=click.IntRange(4), default=1200, help="The memory run's length.")
def main(tracker: str, frames: int) -> None:
    limit_threads(1)
    settings = TrackerSettings(tracker=tracker)
    print_memory(settings, frames)
    rows = [[n, *(figure(cost(n, settings, source), 1) for source in SOURCES)] for n in COUNTS]
    print_table("The scene's ms a frame at 1080p, on one core", ["Objects", *SOURCES], rows)


if __name__ == "__main__":
    main()
