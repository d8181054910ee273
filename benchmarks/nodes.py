"""The nodes at 30 Hz with five objects: drops, latency, and CPU time beside the library's own.

After `OLNT_TESTS=1 . scripts/environment.sh`, run `python -m benchmarks.nodes`.
"""

import argparse
import sys
import time
from typing import Any

import numpy as np

from benchmarks.nodes_rig import (
    RATE,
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
from olnt_ros.detection import MotionDetector
from olnt_ros.scene import Scene
from olnt_ros.threads import limit_threads

BARE_SUBSCRIBER = """
import os, signal, sys, rclpy, sensor_msgs.msg, olnt_ros.nodes.transport
from olnt_ros.nodes.memory import settle_memory
os.environ.update([olnt_ros.nodes.transport.large_images_profile()])
rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
signal.signal(signal.SIGINT, signal.SIG_DFL)
node = rclpy.create_node("bare")
node.create_subscription(sensor_msgs.msg.Image, sys.argv[1], lambda message: None, 5)
settle_memory()  # as our nodes do, or page faults would flatter them
rclpy.spin(node)
"""


def milliseconds_each(ros: Any, cameras: list[Camera], programs: list[Any], frames: int) -> Any:
    """Each program's CPU time for a frame, after a warm-up."""
    senders = [camera.send for camera in cameras]
    play(ros, senders, WARM_UP)
    for camera in cameras:
        camera.latencies.clear()
    before = np.array([cpu_seconds(program) for program in programs])
    play(ros, senders, frames)
    return 1000 * (np.array([cpu_seconds(program) for program in programs]) - before) / frames


def bare_cost(scene: LoopingScene, frames: int) -> float:
    with robot() as ros:
        camera = Camera(ros, scene)
        program = ros.run(sys.executable, "-c", BARE_SUBSCRIBER, camera.images.topic_name)
        ros.wait(camera.images.get_subscription_count)
        return float(milliseconds_each(ros, [camera], [program], frames)[0])


def library_cost(scene: LoopingScene, frames: int, paced: bool) -> float:
    """Scene.update alone. Paced, it meets the cold caches that a node meets on every frame."""
    detector, tracker = MotionDetector(), Scene()
    motions = [detector.detect(scene.frame(n), 1 + n / RATE) for n in range(WARM_UP + frames)]
    spent, start = 0.0, time.monotonic()
    for index, motion in enumerate(motions):
        if paced:
            time.sleep(max(start + index / RATE - time.monotonic(), 0))
        before = time.thread_time()
        tracker.update(scene.frame(index), 1 + index / RATE, motion.detections, motion.foreground)
        spent += (time.thread_time() - before) * (index >= WARM_UP)
    return 1000 * spent / frames


def live(scene: LoopingScene, one_process: bool, count: int, frames: int) -> tuple[list[str], Any]:
    """A row of the latency table, and each program's CPU time."""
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
    row = [
        str(count),
        "one" if one_process else "two",
        str(min(camera.tracks for camera in cameras)),
        f"{count * frames - len(latencies)} of {count * frames}",
        *(f"{value:.1f}" for value in np.percentile(latencies, [50, 99])),
        f"{costs.sum() / count:.2f}",
    ]
    return row, costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["640x480", "1080p"])
    options = parser.parse_args()
    limit_threads(1)
    latency_rows, cpu_rows = [], []
    for name in options.sizes:
        scene, frames = LoopingScene(*SIZES[name], objects=5), options.frames
        paced, flat_out = (library_cost(scene, frames, paced) for paced in (True, False))
        bare = bare_cost(scene, frames)
        row, (_, node) = live(scene, False, 1, frames)
        latency_rows.append([name, *row])
        figures = node, bare, paced, node / (bare + paced), flat_out, node / (bare + flat_out)
        cpu_rows.append([name, *(f"{value:.2f}" for value in figures)])
        for count in [1, 4] if name == "640x480" else [1]:
            latency_rows.append([name, *live(scene, True, count, frames)[0]])
    print_table(
        "The tracker node's CPU time, in ms a frame",
        ["Image", "Node", "Bare subscriber", "Library at 30 Hz", "Ratio", "Flat out", "Ratio"],
        cpu_rows,
    )
    columns = ["Image", "Cameras", "Processes each", "Tracks", "Dropped", "Median", "99th", "CPU"]
    print_table("From image to tracks, in ms", columns, latency_rows)


if __name__ == "__main__":
    with on_this_machine():
        main()
