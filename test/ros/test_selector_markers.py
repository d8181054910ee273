import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import serialize_message
from ros_harness import header
from visualization_msgs.msg import Marker

from olnt_ros.boxes import Box
from olnt_ros.geometry.localizer import Object3D
from olnt_ros.geometry.pose import NO_ROTATION
from olnt_ros.nodes.support.feed import Picture
from olnt_ros.nodes.viz.markers import (
    CANVAS_HEIGHT,
    CANVAS_WIDTH,
    Canvas,
    TrackMarkers,
)
from olnt_ros.scene import Track
from olnt_ros.trackers import State


def picture(time):
    return Picture(header(time), np.zeros((240, 320), np.uint8), time, time, False)


def by_name(message):
    serialize_message(message)
    assert message.markers[0].action == Marker.DELETEALL
    named = {(marker.ns, marker.id): marker for marker in message.markers[1:]}
    assert len(named) == len(message.markers) - 1
    return named


@given(st.integers(8, 8192), st.integers(8, 8192), st.floats(0, 1), st.floats(0, 1))
def test_every_pixel_has_its_own_place_on_the_canvas(width, height, u, v):
    canvas = Canvas(width, height)
    point = canvas.point(u * width, v * height)
    assert abs(point.x) < CANVAS_WIDTH / 2 + 1e-9 and abs(point.y) < CANVAS_HEIGHT / 2 + 1e-9
    assert canvas.pixel(point) == pytest.approx((u * width, v * height), abs=1e-6)


def test_markers_tell_id_class_and_state_and_metres_only_where_known():
    tracks = [
        Track("target", 1, Box(10, 20, 30, 40), label="dog"),
        Track("2", 2, Box(100, 20, 30, 40), state=State.LOST, placed=False),
    ]
    centre, size = np.array([0.5, -0.2, 3]), np.array([0.4, 1, 0.4])
    top = centre - (0, 0.5, 0)
    solid = Object3D(centre, np.eye(3), None, NO_ROTATION, centre, NO_ROTATION, size, top)
    drawn = by_name(TrackMarkers().message(picture(1), tracks, header(1), [(tracks[0], solid)]))
    assert drawn["labels_3d", 1].pose.position.y == pytest.approx(-0.85)
    assert [drawn["labels", n].text for n in (1, 2)] == ["target:dog", "2\nlost"]
    assert drawn["boxes", 2].color.a < drawn["boxes", 1].color.a
    cube = drawn["boxes_3d", 1]
    assert cube.header == header(1)
    assert (cube.pose.position.x, cube.pose.position.z, cube.scale.y) == (0.5, 3, 1)
    assert ("boxes_3d", 2) not in drawn


def test_a_trail_is_bounded_ends_at_its_track_and_goes_with_it():
    markers = TrackMarkers()
    for index in range(300):
        track = Track("1", 1, Box(index, 20, 10, 10))
        message = markers.message(picture(index / 30), [track], header(0), [])
    trail = [Canvas(320, 240).pixel(point)[0] for point in by_name(message)["trails", 1].points]
    assert trail == sorted(trail) and len(trail) <= 31
    assert trail[-1] == pytest.approx(304) and 80 < trail[-1] - trail[0] < 91
    assert not by_name(markers.message(picture(10.0), [], header(0), []))
    assert ("trails", 1) not in by_name(markers.message(picture(10.1), [track], header(0), []))
