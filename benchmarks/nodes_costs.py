"""What each feature costs the nodes, in CPU time a frame, from QVGA to 4K and 1 to 200 objects.

After `OLNT_TESTS=1 . scripts/environment.sh`, run `python -m benchmarks.nodes_costs`.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
from olnt_ros.msg import TrackStateArray
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from benchmarks.nodes_rig import (
    EMPTY,
    SIZES,
    Camera,
    LoopingScene,
    compressed,
    cpu_seconds,
    on_this_machine,
    raw,
    raw_forms,
    robot,
    start_pair,
)
from benchmarks.tables import print_table
from olnt_ros.nodes.support.topics import image_message

OUTPUTS = {
    "track_states": TrackStateArray,
    "markers": MarkerArray,
    "annotated": Image,
    "probability_map": Image,
}
ENCODINGS = ("rgb8", "yuyv", "nv12", "bayer_rggb8")
FRAMES = 20


class Bench:
    def __init__(self, ros: Any, size: tuple[int, int], objects: int) -> None:
        self.ros, self.size = ros, size
        self.camera = Camera(ros, LoopingScene(*size, objects))
        self.programs = start_pair(ros, max_wait=600)
        self.cost(frames=EMPTY + 20)

    def cost(self, send: Callable[..., None] | None = None, frames: int = FRAMES) -> list[str]:
        """The detector's and the tracker's."""
        self.camera.step(send)
        before = [cpu_seconds(program) for program in self.programs]
        for _ in range(frames):
            self.camera.step(send)
        spent = [cpu_seconds(program) - start for program, start in zip(self.programs, before)]
        return [f"{1000 * seconds / frames:.1f}" for seconds in spent]

    def with_listener(self, topic: str, kind: type, send: Callable[..., None] | None = None) -> str:
        listener = self.ros.node.create_subscription(kind, topic, lambda _: None, 1, raw=True)
        self.ros.ready("tracker", topic)
        cost = self.cost(send)[1]
        self.ros.node.destroy_subscription(listener)
        return cost

    def with_each_listener(self) -> list[str]:
        return [self.with_listener(*output) for output in OUTPUTS.items()]

    def with_encoding(self, name: str) -> str:
        def send(stamp: Any, frame: Any) -> None:
            self.camera.images.publish(raw(stamp, name, raw_forms(frame)[name], height=len(frame)))

        return self.cost(send, FRAMES // 2)[1]

    def with_depth(self) -> str:
        width, height = self.size
        matrix = np.array([width, 0, width / 2, 0, width, height / 2, 0, 0, 1], float)
        info = CameraInfo(width=width, height=height, k=matrix, distortion_model="plumb_bob")
        info.d = [-0.1, 0.01, 0.0, 0.0, 0.0]
        self.ros.publisher(CameraInfo, "camera_info", readers=1).publish(info)
        depth = self.ros.publisher(Image, "depth", 2, readers=1)
        millimetres = np.full((height, width), 2000, np.uint16)

        def send(stamp: Any, frame: Any) -> None:
            depth.publish(raw(stamp, "16UC1", millimetres))
            self.camera.images.publish(image_message(stamp, frame))

        cost = self.with_listener("tracks_3d", Detection3DArray, send)
        self.ros.node.destroy_publisher(depth)
        return cost

    def with_jpeg(self) -> str:
        self.ros.node.destroy_publisher(self.camera.images)
        camera = self.ros.publisher(CompressedImage, "image/compressed", readers=2)
        return self.cost(lambda stamp, frame: camera.publish(compressed(stamp, "jpeg", frame)))[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="*", choices=SIZES, default=["QVGA", "1080p", "4K"])
    parser.add_argument("--objects", nargs="*", type=int, default=[1, 20, 200])
    options = parser.parse_args()
    columns = []
    for name in options.sizes:
        with robot() as ros:
            bench = Bench(ros, SIZES[name], objects=5)
            listening = bench.with_each_listener()
            plain, encoded = bench.cost(), [bench.with_encoding(name) for name in ENCODINGS]
            columns.append([*plain, *listening, *encoded, bench.with_depth(), bench.with_jpeg()])
    features = [
        "detector",
        "tracker",
        *(f"tracker with {name}" for name in (*OUTPUTS, *ENCODINGS, "depth", "JPEG")),
    ]
    print_table("Five objects, in ms a frame", ["Node", *options.sizes], zip(features, *columns))

    rows = []
    for objects in options.objects:
        with robot() as ros:
            bench = Bench(ros, SIZES["1080p"], objects)
            plain, listening = bench.cost(), bench.with_each_listener()
            rows.append([objects, bench.camera.tracks, *plain, *listening, bench.with_depth()])
    header = [
        "Objects",
        "Tracks",
        "Detector",
        "Tracker",
        *(f"with {x}" for x in (*OUTPUTS, "depth")),
    ]
    print_table("At 1080p, in ms a frame", header, rows)


if __name__ == "__main__":
    with on_this_machine():
        main()
