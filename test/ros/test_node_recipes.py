"""Each recipe of docs/outside-detector.md, fed as that detector's source publishes (D8)."""

import re
import shlex
from itertools import pairwise
from pathlib import Path

import pytest
import vision_msgs.msg
from olnt_ros.msg import TrackStateArray
from ros_scene import HEIGHT, WIDTH, Rig, box_at, boxes, detections_at, header_at
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import String
from vision_msgs.msg import Detection2DArray, Detection3D, Detection3DArray

from olnt_ros.boxes import Detection

PAGE = Path(__file__).parents[2] / "docs" / "outside-detector.md"


def follow_recipe(ros, heading, kind, make):
    """Start the tracker with the parameters under that heading, and see it follow a person."""
    section = PAGE.read_text().partition(f"### {heading}\n")[2]
    words = shlex.split(re.search(r"```bash\n(.*?)```", section, re.DOTALL)[1].replace("\\\n", ""))
    given = dict(value.split(":=") for flag, value in pairwise(words) if flag == "-p")
    rig = Rig(ros, max_wait=600, **given)
    detector = ros.publisher(kind, "detections", readers=1)
    ros.ready("tracker", "detections")
    for index in range(25):
        detector.publish(make(index))
        tracks = rig.show(index)
    (box,) = boxes(tracks).values()
    assert box.overlap(box_at(24)) > 0.7
    assert tracks.detections[0].results[0].hypothesis.class_id == "person"
    warnings = [line for line in rig.program.output.splitlines() if "[WARN]" in line]
    assert all("no images on" in line for line in warnings)  # from before the first frame
    return rig, detector


def test_yolo_ros(ros):
    types = pytest.importorskip("yolo_msgs.msg")

    def make(index):
        item = types.Detection(class_id=0, class_name="person", score=0.9)
        item.bbox.center.position.x, item.bbox.center.position.y = box_at(index).centre
        item.bbox.size.x, item.bbox.size.y = box_at(index)[2:]
        return types.DetectionArray(header=header_at(index), detections=[item])

    follow_recipe(ros, "yolo_ros", types.DetectionArray, make)


def test_isaac_ros(ros):
    def make(index):
        letterboxed = box_at(index).rescaled(2, 2).shifted(0, 80)
        return detections_at(index, Detection(letterboxed, 0.9, "0"))

    follow_recipe(ros, "Isaac ROS", Detection2DArray, make)


def test_depthai_gives_positions_with_no_depth_image(ros):
    def make(index):
        box = box_at(index).shifted(-40, 0).rescaled(300 / 240, 300 / 240)
        item = Detection3D(results=[vision_msgs.msg.ObjectHypothesisWithPose()])
        item.results[0].hypothesis.class_id, item.results[0].hypothesis.score = "15", 0.9
        item.results[0].pose.pose.position.z = 2.5
        item.bbox.center.position.x, item.bbox.center.position.y = box.centre
        item.bbox.size.x, item.bbox.size.y, item.bbox.size.z = box.w, box.h, 0.01
        return Detection3DArray(header=header_at(index), detections=[item])

    states = ros.listen(TrackStateArray, "track_states")
    rig, detector = follow_recipe(ros, "depthai-ros", Detection3DArray, make)
    matrix = [300.0, 0.0, 159.5, 0.0, 300.0, 119.5, 0.0, 0.0, 1.0]
    info = CameraInfo(width=WIDTH, height=HEIGHT, k=matrix)
    ros.publisher(CameraInfo, "camera_info", readers=1).publish(info)
    ros.ready("tracker", "camera_info", "track_states")
    detector.publish(make(25))
    rig.show(25)
    ros.wait(lambda: states and states[-1].header == header_at(25))
    position = states[-1].tracks[0].position
    across = (box_at(25).centre[0] - 160) / 300 * 2.5
    assert (position.x, position.z) == pytest.approx((across, 2.5), abs=0.04)


def test_another_type_and_boxes_of_another_size_are_named(ros):
    rig = Rig(ros, classes="person")
    wrong = ros.publisher(String, "detections")
    report = ros.reported("tracker", "message", lambda text: "carries std_msgs/msg/String" in text)
    assert "needs vision_msgs/msg/Detection2DArray or" in report["message"]

    ros.node.destroy_publisher(wrong)
    detector = ros.publisher(Detection2DArray, "detections", 100, readers=1)
    for index in range(30):
        detector.publish(detections_at(index, Detection(box_at(index).rescaled(2, 2), 0.9, "0")))
        rig.show(index)
    assert "set detections_size" in rig.program.output
    assert "classes wants person, but only '0' came: set class_names" in rig.program.output
