"""Bearings, and positions in metres (field case R5)."""

import math
from array import array

import cv2
import numpy as np
import pytest
from olnt_ros.msg import TrackState, TrackStateArray
from rclpy.qos import DurabilityPolicy, QoSProfile
from ros_harness import header
from ros_scene import HEIGHT, WIDTH, Rig, box_at, frame_at, header_at, image_at
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from vision_msgs.msg import Detection3DArray

from olnt_ros.nodes.support.topics import image_message

FOCAL, WALL = 300.0, 6.0
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def calibration(focal=FOCAL):
    matrix = [focal, 0, (WIDTH - 1) / 2, 0, focal, (HEIGHT - 1) / 2, 0, 0, 1]
    return CameraInfo(width=WIDTH, height=HEIGHT, k=list(map(float, matrix)))


def distance_at(index):
    return 2 + 0.6 * index / 30


def millimetres(index, hole=False):
    """At half the image's resolution."""
    values = np.full((HEIGHT // 2, WIDTH // 2), 1000 * WALL, np.uint16)
    x, y, w, h = (int(side / 2) for side in box_at(index))
    values[y : y + h, x : x + w] = 0 if hole else round(1000 * distance_at(index))
    return values


def depth_image(values, stamp, encoding="16UC1"):
    height, width = values.shape
    data = array("B", values.tobytes())
    return Image(
        header=stamp,
        height=height,
        width=width,
        encoding=encoding,
        step=values[0].nbytes,
        data=data,
    )


def compressed_depth(values, stamp):
    data = array("B", bytes(12) + cv2.imencode(".png", values)[1].tobytes())
    return CompressedImage(header=stamp, format="16UC1; compressedDepth png", data=data)


class DepthRig(Rig):
    def __init__(self, ros, **options):
        self.states = ros.listen(TrackStateArray, "track_states")
        self.solids = ros.listen(Detection3DArray, "tracks_3d")
        super().__init__(ros, max_wait=600, **options)
        ros.ready("tracker", "track_states", "tracks_3d")

    def calibrate(self):
        """Once and latched, as some drivers do."""
        self.ros.publisher(CameraInfo, "camera_info", LATCHED).publish(calibration())
        self.repeat_until("bearings only", 0)

    def repeat_until(self, status, index):
        """The stamps creep on, or they would count as stuck."""

        def show():
            stamp = header(100 + index / 30 + len(self.tracks) * 1e-6)
            self.show(image_message(stamp, frame_at(index)))

        self.ros.wait(lambda: status in self.ros.report("tracker")["3D"], show)

    def add_depth(self, kind=Image, topic="depth"):
        self.depth = self.ros.publisher(kind, topic, readers=1)
        self.ros.ready("tracker", "depth")

    def state(self, index, depth=None):
        """The image goes first, so the tracker has to wait for its depth."""
        self.camera.publish(image_at(index))
        if depth:
            self.depth.publish(depth)
        outputs = self.tracks, self.states, self.solids
        self.ros.wait(lambda: all(out and out[-1].header == header_at(index) for out in outputs))
        (state,) = self.states[-1].tracks
        return state


@pytest.mark.parametrize("form", ["16UC1", "32FC1", "compressedDepth"])
def test_position_size_and_velocity_are_in_metres(ros, form):
    rig = DepthRig(ros)
    rig.start_following()
    rig.calibrate()
    if form == "compressedDepth":
        rig.add_depth(CompressedImage, "depth/compressedDepth")
    else:
        rig.add_depth()
    for index in range(1, 21):
        values, stamp = millimetres(index), header(100 + index / 30 + 0.004)
        depth = {
            "16UC1": depth_image(values, stamp),
            "32FC1": depth_image(values.astype(np.float32) / 1000, stamp, "32FC1"),
            "compressedDepth": compressed_depth(values, stamp),
        }[form]
        state = rig.state(index, depth)

    z, (u, v) = distance_at(20), box_at(20).centre
    assert state.state == TrackState.TRACKED
    assert state.has_position and state.has_velocity
    assert state.position.z == pytest.approx(z, abs=0.002)
    expected = (u - WIDTH / 2) * z / FOCAL, (v - HEIGHT / 2) * z / FOCAL
    assert (state.position.x, state.position.y) == pytest.approx(expected, abs=0.03)
    assert state.velocity.z == pytest.approx(0.6, abs=0.02)
    assert state.velocity_x == pytest.approx(60, rel=0.3)
    (solid,) = rig.solids[-1].detections
    assert (solid.id, solid.bbox.center.position) == ("target", state.position)
    size = solid.bbox.size.x, solid.bbox.size.y
    assert size == pytest.approx((40 * z / FOCAL, 56 * z / FOCAL), rel=0.2)


def test_what_is_not_known_is_left_out_with_the_reason(ros):
    rig = DepthRig(ros)

    def status(words):
        ros.reported("tracker", "3D", lambda text: words in text)

    rig.start_following()
    assert not rig.state(1).has_bearing
    status("no camera_info")

    infos = ros.publisher(CameraInfo, "camera_info", readers=1)
    infos.publish(calibration(focal=0.0))
    rig.repeat_until("no calibration", 1)
    assert not rig.state(2).has_bearing

    infos.publish(calibration())
    rig.repeat_until("bearings only", 2)
    state = rig.state(3)
    to_the_left = math.atan((WIDTH / 2 - box_at(3).centre[0]) / FOCAL)
    assert state.has_bearing and not state.has_position
    assert state.azimuth == pytest.approx(to_the_left, abs=0.015)

    rig.add_depth()
    faults = [
        (depth_image(millimetres(4, hole=True), header_at(4)), "no depth on track target"),
        (depth_image(millimetres(5)[:90].copy(), header_at(5)), "depth is 160x90"),
        (depth_image(millimetres(6), header_at(6), "rgb8"), "is not 16UC1 or 32FC1"),
        (depth_image(millimetres(7), header(100 + 7 / 30, "infrared")), "in the frame 'infrared'"),
        (depth_image(millimetres(60), header(500)), "stamp both by one clock"),
    ]
    for index, (depth, reason) in zip((4, 5, 6, 7, 15), faults):
        state = rig.state(index, depth)
        assert state.has_bearing and not state.has_position
        assert not rig.solids[-1].detections
        status(reason)


def test_camera_info_is_found_beside_a_remapped_image(ros):
    ros.start("tracker", remap={"image": ros.topic("front/image_raw")})
    ros.publisher(CameraInfo, "front/camera_info", readers=1)
    ros.ready("tracker", "camera_info")
