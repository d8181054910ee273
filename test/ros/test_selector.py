"""Drawing a box (field case D5). RViz2 is played by the messages that its source sends."""

import math
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from geometry_msgs.msg import Point, PointStamped
from ros_harness import header
from ros_scene import HEIGHT, WIDTH, Rig, box_at, boxes, frame_at, header_at
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback
from visualization_msgs.msg import Marker, MarkerArray
from visualization_msgs.srv import GetInteractiveMarkers

from olnt_ros.boxes import Box
from olnt_ros.io.messages import read_detection

CONFIG = yaml.safe_load((Path(__file__).parents[2] / "config/mobile_robot.rviz").read_text())
MANAGER = CONFIG["Visualization Manager"]
FIXED_FRAME = MANAGER["Global Options"]["Fixed Frame"]
DISPLAYS = {display["Name"]: display for display in MANAGER["Displays"]}


class Rviz:
    """Knows only the shipped configuration, and what the nodes send it."""

    def __init__(self, ros):
        self.ros = ros
        self.rig = Rig(ros)
        self.selector = ros.start("selector")
        self.chosen = ros.listen(Detection2D, "initial_box")
        self.dropped = ros.listen(String, "drop_track")
        self.surfaces = ros.listen(MarkerArray, DISPLAYS["Camera"]["Topic"]["Value"])
        self.markers = ros.listen(MarkerArray, DISPLAYS["Tracks"]["Topic"]["Value"])
        server = DISPLAYS["Drawing"]["Interactive Markers Namespace"]
        (self.pad,) = ros.call(GetInteractiveMarkers, f"{server}/get_interactive_markers").markers
        self._feedback = ros.publisher(Feedback, f"{server}/feedback", 100, readers=1)
        ros.ready("selector", "image", "track_states", "~/surface", "~/feedback", "drop_track")
        ros.ready("tracker", "markers", "track_states", "drop_track")
        ros.wait(lambda: self.rig.camera.get_subscription_count() == 2)

    def reset(self):
        self.rig.reset()
        assert self.ros.call(Trigger, "selector/reset").success
        for messages in (self.chosen, self.dropped, self.surfaces):
            messages.clear()

    @property
    def surface(self):
        return self.surfaces[-1].markers[-1]

    def texture(self):
        return cv2.imdecode(np.asarray(self.surface.texture.data), cv2.IMREAD_COLOR)

    def see(self, index):
        self.rig.show(index)
        stamp = header_at(index).stamp
        self.ros.wait(lambda: self.surfaces and self.surface.header.stamp == stamp)

    def point(self, x, y):
        """Where a pixel of the texture lies in the 3D view, to the nearest pixel of the screen."""
        uv = [(corner.u * WIDTH, corner.v * HEIGHT, 1) for corner in self.surface.uv_coordinates]
        places = [(point.x, point.y) for point in self.surface.points]
        place = np.array([x, y, 1]) @ np.linalg.lstsq(uv, places, rcond=None)[0]
        scale = MANAGER["Views"]["Current"]["Scale"]
        across, up = (np.floor(place * scale) + 0.5) / scale
        return Point(x=across, y=up, z=self.pad.controls[0].markers[0].pose.position.z)

    def _send(self, pixel, *events):
        for event in events:
            message = Feedback(
                header=Header(frame_id=FIXED_FRAME),
                client_id="/rviz",
                marker_name=self.pad.name,
                control_name=self.pad.controls[0].name,
                event_type=event,
                pose=self.pad.pose,
                mouse_point_valid=pixel is not None,
                mouse_point=self.point(*pixel) if pixel else Point(),
            )
            self._feedback.publish(message)

    def press(self, pixel):
        self._send(pixel, Feedback.POSE_UPDATE, Feedback.MOUSE_DOWN)

    def release(self, pixel):
        self._send(pixel, Feedback.BUTTON_CLICK, Feedback.POSE_UPDATE, Feedback.MOUSE_UP)

    def await_cross(self):
        self.ros.wait(lambda: (np.abs(self.texture() - np.array([0, 255, 255])).max(2) < 90).any())

    def await_box(self):
        self.ros.wait(lambda: self.chosen)
        (message,) = self.chosen
        self.chosen.clear()
        return message


@pytest.fixture(scope="module")
def shared_rviz(module_ros):
    return Rviz(module_ros)


@pytest.fixture
def rviz(shared_rviz):
    shared_rviz.reset()
    return shared_rviz


def corners(box):
    return (box.x, box.y), (box.x + box.w, box.y + box.h)


def assert_lands(message, meant):
    assert np.abs(np.subtract(corners(read_detection(message).box), corners(meant))).max() < 2


@pytest.mark.parametrize("backwards", [False, True])
def test_a_drag_gives_the_box_on_the_frame_that_was_seen_while_the_video_moves_on(rviz, backwards):
    rviz.rig.play(range(5))
    rviz.see(5)
    first, second = corners(box_at(5))[:: -1 if backwards else 1]
    rviz.press(first)
    rviz.await_cross()
    rviz.rig.play(range(6, 40))
    frozen = len(rviz.surfaces)
    rviz.ros.wait(lambda: len(rviz.surfaces) > frozen)
    assert rviz.surface.header.stamp == header_at(5).stamp
    taken = rviz.rig.program.output.count("tracking ")
    rviz.release(second)

    message = rviz.await_box()
    assert message.header == header_at(5)
    assert_lands(message, box_at(5))
    rviz.ros.wait(lambda: rviz.rig.program.output.count("tracking ") > taken)
    (tracked,) = boxes(rviz.rig.show(40)).values()
    assert tracked.overlap(box_at(40)) > 0.6
    rviz.see(41)


def test_the_surface_is_what_rviz_can_draw_without_tf(rviz):
    for index in range(4):
        rviz.see(index)
    *old, wipe, new = markers = rviz.surfaces[-1].markers
    assert wipe.action == Marker.DELETEALL
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    assert {message.markers[-1].id for message in rviz.surfaces[-4:-1]} <= {m.id for m in old}
    for marker in old:
        assert cv2.imdecode(np.asarray(marker.texture.data), cv2.IMREAD_COLOR).shape == (1, 1, 3)
    assert new.header.frame_id == rviz.pad.header.frame_id == FIXED_FRAME
    assert new.texture_resource.startswith("embedded://")
    assert np.abs(rviz.texture() - frame_at(3).astype(int)).mean() < 3
    a, b, c = np.array([(p.x, p.y, p.z) for p in new.points]).reshape(2, 3, 3).swapaxes(0, 1)
    assert (np.cross(b - a, c - a)[:, 2] > 0).all()
    top_left, bottom_right = rviz.point(0, 0), rviz.point(WIDTH, HEIGHT)
    assert top_left.x < bottom_right.x and top_left.y > bottom_right.y
    (sheet,) = rviz.pad.controls[0].markers
    assert sheet.scale.x > 2 * bottom_right.x and sheet.scale.y > 2 * top_left.y


def test_markers_lie_on_the_surface_under_the_pad_and_a_click_drops_the_track(rviz):
    rviz.rig.start_following()
    rviz.rig.play(range(1, 12))
    rviz.see(12)
    rviz.ros.wait(lambda: rviz.markers[-1].markers[0].header.stamp == header_at(12).stamp)
    drawn = {marker.ns: marker for marker in rviz.markers[-1].markers[1:]}
    assert set(drawn) == {name for name, on in DISPLAYS["Tracks"]["Namespaces"].items() if on}
    corner, meant = drawn["boxes"].points[0], rviz.point(*box_at(12)[:2])
    assert math.dist((corner.x, corner.y), (meant.x, meant.y)) < 0.2
    assert 0 < corner.z < meant.z

    for pixel in ((300, 20), box_at(12).centre):
        rviz.press(pixel)
        rviz.release(pixel)
    rviz.ros.wait(lambda: rviz.dropped)
    assert [message.data for message in rviz.dropped] == ["target"]
    assert [message.id for message in rviz.chosen] == ["target"]
    frames = iter(range(13, 10_000))
    rviz.ros.wait(lambda: not rviz.rig.show(next(frames)).detections)


def test_a_drag_is_clipped_to_the_image_or_refused_with_the_reason(rviz):
    rviz.see(0)
    for end, reason in ((None, "left the canvas"), ((90, 40), "too small")):
        rviz.press((30, 40))
        rviz.release(end)
        rviz.ros.wait(lambda reason=reason: reason in rviz.selector.output)
    rviz.press((280, 200))
    rviz.release((335, 250))
    assert_lands(rviz.await_box(), Box(280, 200, 40, 40))


def test_two_clicks_of_publish_point_give_a_box_and_those_on_a_map_do_not(rviz):
    topic = MANAGER["Tools"][-1]["Topic"]
    tool = rviz.ros.publisher(PointStamped, topic, 5, readers=1)
    rviz.see(0)
    tool.publish(PointStamped(header=header(1e9, "map"), point=Point(x=1.0, y=2.0)))
    for pixel in corners(box_at(0)):
        tool.publish(PointStamped(header=header(1e9, FIXED_FRAME), point=rviz.point(*pixel)))
    message = rviz.await_box()
    assert message.header == header_at(0)
    assert_lands(message, box_at(0))


@pytest.mark.parametrize(
    "topic",
    [
        "image_mouse_left",
        "annotated_mouse_left",
        "selector/view_mouse_left",
        "foxglove/cursor/click",
    ],
)
def test_two_clicks_in_an_image_viewer_give_a_box_and_two_on_a_track_drop_it(rviz, topic):
    kind = PointStamped if "foxglove" in topic else Point
    viewer = rviz.ros.publisher(kind, topic, readers=1)

    def click(x, y):
        point = Point(x=float(x), y=float(y))
        viewer.publish(point if kind is Point else PointStamped(point=point))

    rviz.see(0)
    first, second = corners(box_at(0))
    click(*first)
    rviz.await_cross()
    rviz.rig.play(range(1, 10))
    click(*second)
    message = rviz.await_box()
    assert message.header == header_at(0)
    assert_lands(message, box_at(0))

    frames = iter(range(10, 10_000))
    rviz.ros.wait(lambda: rviz.rig.show(next(frames)).detections)
    rviz.see(index := next(frames))
    click(*box_at(index).centre)
    click(*box_at(index).centre)
    rviz.ros.wait(lambda: rviz.dropped)
    assert rviz.dropped[0].data == rviz.rig.tracks[-1].detections[0].id


def test_a_drawn_box_takes_the_given_name(rviz):
    assert rviz.ros.set_parameter("selector", "track_name", "target").successful
    rviz.see(0)
    rviz.press((30, 40))
    rviz.release((90, 100))
    assert rviz.await_box().id == "target"
    assert rviz.ros.set_parameter("selector", "track_name", "").successful


def test_the_view_stands_still_after_one_click_until_that_is_given_up(rviz):
    views = rviz.ros.listen(Image, "selector/view")
    rviz.see(0)
    rviz.press((30, 40))
    rviz.await_cross()
    rviz.rig.show(1)
    rviz.ros.wait(lambda: views and views[-1].header == header_at(1))
    assert [view.header for view in views].count(header_at(0)) > 3
    assert "no second corner" in rviz.selector.output
    assert not rviz.chosen
