"""The nodes at 30 Hz with five objects: drops, latency and CPU time.

After `OLNT_TESTS=1 . scripts/environment.sh`, run `python -m benchmarks.nodes`.
"""

import argparse
from typing import Any

import numpy as np

from benchmarks.nodes_rig import (
    SIZES,
    WARM_UP,
    Camera,
    LoopingScene,
    cpu_seconds,
    on_this_machine,
    play,
    robot,
    start_pair,
)
from benchmarks.tables import print_table


def milliseconds_each(ros: Any, cameras: list[Camera], programs: list[Any], frames: int) -> Any:
    """Each program's CPU time for a frame, after a warm-up."""
    senders = [camera.send for camera in cameras]
    play(ros, senders, WARM_UP)
    for camera in cameras:
        camera.latencies.clear()
    before = np.array([cpu_seconds(program) for program in programs])
    play(ros, senders, frames)
    return 1000 * (np.array([cpu_seconds(program) for program in programs]) - before) / frames


def live(scene: LoopingScene, one_process: bool, count: int, frames: int) -> list[str]:
    """A row of the table."""
    with robot() as ros:
        spaces = [f"camera{number}" for number in range(count)]
        cameras = [Camera(ros, scene, space) for space in spaces]
        programs = []
        for space in spaces:
            if one_process:
                programs.append(ros.start("detector_and_tracker", inside=space))
                ros.ready(f"{space}/tracker", "image", "tracks")
            else:
                programs += start_pair(ros, space)
        costs = milliseconds_each(ros, cameras, programs, frames)
    latencies = 1000 * np.concatenate([camera.latencies for camera in cameras])
    costs *= count * frames / len(latencies)  # a dropped frame must not lower the mean
    return [
        str(count),
        "one" if one_process else "two",
        str(min(camera.tracks for camera in cameras)),
        f"{count * frames - len(latencies)} of {count * frames}",
        *(f"{value:.1f}" for value in np.percentile(latencies, [50, 99])),
        f"{costs.sum() / count:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["640x480", "1080p"])
    options = parser.parse_args()
    rows = []
    for name in options.sizes:
        scene = LoopingScene(*SIZES[name], objects=5)
        layouts = [(False, 1), (True, 1), *[(True, 4)] * (name == "640x480")]
        rows += [[name, *live(scene, *layout, options.frames)] for layout in layouts]
    columns = ["Image", "Cameras", "Processes each", "Tracks", "Dropped", "Median", "99th", "CPU"]
    print_table("From image to tracks, in ms", columns, rows)


if __name__ == "__main__":
    with on_this_machine():
        main()
