"""What each feature costs the nodes, in CPU time a frame, from QVGA to 4K.

A second tracker gets the same frames and nothing else, and a feature costs the difference.
After `OLNT_TESTS=1 . scripts/environment.sh`, run `python -m benchmarks.nodes_costs`.
"""

import argparse
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from olnt_ros.msg import FloorTrackArray, TrackStateArray
from sensor_msgs.msg import CameraInfo, Image
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from benchmarks.nodes_rig import (
    EMPTY,
    SIZES,
    Camera,
    LoopingScene,
    cpu_seconds,
    header,
    on_this_machine,
    raw,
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
SITE = {
    "floor_points": "0,0=0,6; 1,0=8,6; 1,1=8,0; 0,1=0,0",
    "lines": "a: 0.2,0 0.2,1; b: 0.5,0 0.5,1; c: 0.8,0 0.8,1",
    "zones": "middle: 0.3,0.3 0.7,0.3 0.7,0.7 0.3,0.7",
}
FRAMES = 45  # one loop of the scene


Send = Callable[[Any, Any], None]


class Bench:
    def __init__(self, ros: Any, size: tuple[int, int], objects: int) -> None:
        self.ros, self.size = ros, size
        self.camera = Camera(ros, LoopingScene(*size, objects))
        self.programs = start_pair(ros, max_wait=600)
        inputs = {name: ros.topic(name) for name in ("image", "detections", "foreground")}
        self.answers = ros.listen(Detection2DArray, "control/tracks")
        remap = {**inputs, "camera_info": "none"}
        self.programs.append(ros.start("tracker", inside="control", remap=remap, max_wait=600))
        ros.ready("control/tracker", "tracks", *inputs)
        self.milliseconds(frames=EMPTY + 20)

    def milliseconds(self, send: Send | None = None, frames: int = FRAMES) -> Any:
        """The detector's, the tracker's and the control's, after three frames to settle."""
        readings = []
        for _ in range(3 + frames):
            self.answers.clear()
            self.camera.step(send)
            self.ros.wait(lambda: self.answers)
            readings.append([cpu_seconds(program) for program in self.programs])
        return 1000 * np.subtract(readings[-1], readings[2]) / frames

    def cost(self, send: Send | None = None) -> str:
        _, tracker, control = self.milliseconds(send)
        return f"{tracker - control:+.1f}"

    def column(self) -> dict[str, str]:
        costs = {
            name: f"{ms:.1f}" for name, ms in zip(("Detector", "Tracker"), self.milliseconds())
        }
        for topic, kind in OUTPUTS.items():
            costs[f"with `{topic}`"] = self.with_listener(topic, kind)
        costs["with floor, lines and a zone"] = self.with_site()
        costs |= self.with_depth()
        return {"Tracks": str(self.camera.tracks), **costs}

    def with_listener(self, topic: str, kind: type, send: Send | None = None) -> str:
        listener = self.ros.node.create_subscription(kind, topic, lambda _: None, 1, raw=True)
        self.ros.ready("tracker", topic)
        cost = self.cost(send)
        self.ros.node.destroy_subscription(listener)
        return cost

    def with_site(self) -> str:
        self.set(**SITE)
        cost = self.with_listener("floor_tracks", FloorTrackArray)
        self.set(**dict.fromkeys(SITE, ""))
        return cost

    def with_depth(self) -> dict[str, str]:
        """Raw depth of the image's size. While nobody asks for positions, it is only received."""
        width, height = self.size
        matrix = np.array([width, 0, width / 2, 0, width, height / 2, 0, 0, 1], float)
        info = CameraInfo(width=width, height=height, k=matrix, distortion_model="plumb_bob")
        info.d = [-0.1, 0.01, 0.0, 0.0, 0.0]
        self.ros.publisher(CameraInfo, "camera_info", readers=1).publish(info)
        topic = self.ros.publisher(Image, "depth", 2, readers=1)
        depth = raw(header(0), "16UC1", np.full((height, width), 2000, np.uint16))

        def send(stamp: Any, frame: Any) -> None:
            depth.header = stamp
            topic.publish(depth)
            self.camera.images.publish(image_message(stamp, frame))

        costs = {
            "with depth, only received": self.cost(send),
            "with depth and `tracks_3d`": self.with_listener("tracks_3d", Detection3DArray, send),
        }
        if find_spec("tf2_ros"):
            costs["with those and `target_frame`"] = self.with_tf(send)
        self.ros.node.destroy_publisher(topic)
        return costs

    def with_tf(self, send: Send) -> str:
        from tf2_msgs.msg import TFMessage

        self.set(target_frame="odom")
        topic = self.ros.publisher(TFMessage, "/tf", 100, readers=1)

        def send_with_tf(stamp: Any, frame: Any) -> None:
            pose = TransformStamped(child_frame_id=stamp.frame_id)
            pose.header.stamp, pose.header.frame_id = stamp.stamp, "odom"
            topic.publish(TFMessage(transforms=[pose]))
            send(stamp, frame)

        cost = self.with_listener("tracks_3d", Detection3DArray, send_with_tf)
        self.set(target_frame="")
        return cost

    def set(self, **parameters: str) -> None:
        for name, value in parameters.items():
            assert self.ros.set_parameter("tracker", name, value).successful


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases = ["QVGA:5", "1080p:5", "4K:5", "1080p:100"]
    parser.add_argument("cases", nargs="*", default=cases, metavar="SIZE:OBJECTS")
    columns = {}
    for case in parser.parse_args().cases:
        size, objects = case.split(":")
        with robot() as ros:
            columns[size + f", {objects} objects"] = Bench(ros, SIZES[size], int(objects)).column()
    names = next(iter(columns.values()))
    rows = [[name, *(column[name] for column in columns.values())] for name in names]
    print_table("CPU time in ms a frame", ["", *columns], rows)


if __name__ == "__main__":
    with on_this_machine():
        main()
