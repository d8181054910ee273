"""The nodes' start-up time and memory: at 1080p with 20 objects, and over a long run.

After `OLNT_TESTS=1 . scripts/environment.sh`, run `python -m benchmarks.nodes_memory`.
"""

import argparse
import os
import time
from itertools import count
from statistics import median

from benchmarks.nodes_rig import (
    RATE,
    SIZES,
    Camera,
    LoopingScene,
    megabytes,
    on_this_machine,
    robot,
    start_pair,
)
from benchmarks.tables import print_table
from olnt_ros.frames import Frame
from olnt_ros.synthetic import crossing_scene

WARM_STARTS = 9
CROSSING = 60  # frames in which three objects come and go


class Passers(LoopingScene):
    def __init__(self) -> None:
        self._frames = [frame for frame, _ in crossing_scene(CROSSING, 160, 120)]

    def frame(self, index: int) -> Frame:
        return self._frames[index % CROSSING]


def start_up(cold: bool) -> tuple[float, float]:
    """Seconds from starting both processes to their first answer, and to the first track."""
    with robot() as ros:
        camera = Camera(ros, LoopingScene(*SIZES["640x480"], objects=1))
        cache = {"NUMBA_CACHE_DIR": str(ros.folder / "cache")} if cold else {}
        started = time.monotonic()
        for name in ("detector", "tracker"):
            ros.start(name, env={**os.environ, "PYTHONDONTWRITEBYTECODE": "", **cache})
        answered = 0.0
        for tick in count():
            ros.spin_until(started + tick / RATE)
            if camera.latencies and not answered:
                answered = time.monotonic() - started
            if camera.tracks:
                break
            if camera.images.get_subscription_count() < 2:
                camera.sent = 0  # the object appears half a second after both nodes watch
            camera.send()
        return answered, time.monotonic() - started


def start_up_row(cold: bool) -> list[str]:
    """DDS takes up to two seconds longer to match some starts than others."""
    starts = [start_up(cold) for _ in range(1 if cold else WARM_STARTS)]
    spans = (f"{median(t):.1f} ({min(t):.1f} to {max(t):.1f})" for t in zip(*starts))
    return ["cold" if cold else "warm", *spans]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=10_000, help="of the long run")
    frames = parser.parse_args().frames

    with robot() as ros:
        camera = Camera(ros, LoopingScene(*SIZES["1080p"], objects=20))
        programs = start_pair(ros, max_wait=600)
        for _ in range(12 * RATE):  # more than the tracker's history
            camera.step()
        row = [camera.tracks, *(f"{megabytes(program, 'VmHWM'):.0f}" for program in programs)]
    print_table("Peak resident MB at 1080p", ["Tracks", "Detector", "Tracker"], [row])

    print_table(
        "Start-up, in s", ["Cache", "First answer", "First track"], map(start_up_row, (False, True))
    )

    with robot() as ros:
        camera = Camera(ros, Passers())
        programs, rows = start_pair(ros, max_wait=600), []
        for _ in range(5):
            for _ in range(frames // 5):
                camera.step()
            sizes = (f"{megabytes(program):.1f}" for program in programs)
            rows.append([camera.sent, camera.highest_id, *sizes])
    print_table("Resident MB over a long run", ["Frames", "Ids", "Detector", "Tracker"], rows)


if __name__ == "__main__":
    with on_this_machine():
        main()
