"""The merger node's load on the simulated rigs, with their tracks arriving over DDS."""

import tempfile
import time
from pathlib import Path

from olnt_ros.msg import FloorTrackArray
from rclpy.serialization import serialize_message
from vision_msgs.msg import Detection3DArray

from benchmarks.merger import OBJECTS_EACH, RATE, SECONDS, simulate
from benchmarks.nodes_rig import Ros, cpu_seconds, header, on_this_machine
from benchmarks.tables import print_table
from olnt_ros.nodes.tracking.floor_outputs import FloorObject, floor_detection


def measure(ros: Ros, columns: int, rows: int) -> list[object]:
    messages = []
    for reports in simulate(columns, rows):
        for camera, stamp, tracks in reports:
            head = header(stamp, "floor")
            boxes = [
                floor_detection(head, FloorObject(0, t, 1.0, (0.5,) * 3, None)) for t in tracks
            ]
            messages.append(
                (camera, serialize_message(Detection3DArray(header=head, detections=boxes)))
            )
    results = ros.listen(FloorTrackArray, "floor_tracks")
    merger = ros.start("merger")
    cameras = {
        name: ros.publisher(Detection3DArray, f"{name}/tracks_3d", 30)
        for name in dict.fromkeys(name for name, _ in messages)
    }
    ros.ready("merger", "floor_tracks", *(camera.topic_name for camera in cameras.values()))

    before, start = cpu_seconds(merger), time.monotonic()
    for index, (name, message) in enumerate(messages):  # spread evenly, the costliest way
        ros.spin_until(start + SECONDS * index / len(messages))
        cameras[name].publish(message)
    ros.spin_until(start + SECONDS + 0.5)
    load = (cpu_seconds(merger) - before) / SECONDS
    return [
        *(len(cameras), len(cameras) * OBJECTS_EACH, len(results[-1].tracks)),
        *(f"{len(results)} of {SECONDS * RATE}", f"{load:.0%}"),
    ]


def main() -> None:
    rows = []
    with on_this_machine(), tempfile.TemporaryDirectory() as folder:
        for grid in (4, 3), (5, 5), (10, 5):
            with Ros(Path(folder), echo=False) as ros:
                rows.append(measure(ros, *grid))
    columns = ["Cameras", "Objects", "In the last result", "Results", "Of one core"]
    print_table(f"The merger node at {RATE} Hz", columns, rows)


if __name__ == "__main__":
    main()
