"""initial_box and drop_track (field cases D4 and D5)."""

import math

import pytest
from ros_harness import header
from ros_scene import HEIGHT, WIDTH, box_at, box_message, boxes, header_at
from std_msgs.msg import String

from olnt_ros.boxes import Box


def test_a_named_box_is_followed_moved_and_dropped(rig):
    rig.start_following()
    assert rig.follows(rig.play(range(1, 20)), 19)

    elsewhere = Box(200, 20, 50, 50)
    rig.choose(elsewhere)
    moved = boxes(rig.show(20))
    assert list(moved) == ["target"]
    assert moved["target"].overlap(elsewhere) > 0.5

    dropper = rig.ros.publisher(String, "drop_track", readers=1)
    dropper.publish(String(data="target"))
    dropper.publish(String(data="nobody"))
    rig.ros.wait(lambda: "there is no track 'nobody' to drop" in rig.program.output)
    assert not rig.show(21).detections


def test_a_box_applies_to_the_frame_of_its_stamp(rig):
    rig.play(range(31))
    assert box_at(5).overlap(box_at(30)) == 0
    rig.choose(box_at(5), header_at(5))
    assert rig.follows(rig.show(31), 31)


@pytest.mark.parametrize("shown", [0, 3])
def test_a_box_that_comes_before_its_frame_waits_for_it(rig, shown):
    for index in range(shown):
        rig.show(index)
    rig.chooser.publish(box_message(box_at(25), header_at(25), "target"))
    index = shown
    while "target" not in boxes(rig.show(index)):
        index += 1
    assert index >= 25
    assert rig.follows(rig.show(index + 1), index + 1)


def test_a_box_stamped_by_another_clock_applies_to_the_latest_frame(rig):
    rig.show(0)
    rig.choose(box_at(0), header(1.7e9))
    assert rig.follows(rig.play(range(1, 10)), 9)


@pytest.mark.parametrize(
    ("box", "reason"),
    [
        ((math.nan, 10, 20, 20), "is not finite"),
        ((10, 10, 0, 0), "10,10,0,0 is too small"),
        ((10, 10, 1, 1), "10,10,1,1 is too small"),
        ((900, 10, 20, 20), "lies outside the 320x240 image"),
    ],
)
def test_a_meaningless_box_is_refused_with_the_reason(rig, box, reason):
    rig.show(0)
    rig.chooser.publish(box_message(box))
    rig.ros.wait(lambda: reason in rig.program.output)
    assert not rig.show(1).detections


@pytest.mark.parametrize("box", [Box(-20, 100, 60, 50), Box(0, 0, WIDTH, HEIGHT)])
def test_a_box_over_the_edge_or_the_whole_image_is_clipped(rig, box):
    rig.show(0)
    rig.choose(box)
    assert boxes(rig.show(1))["target"].overlap(box.clipped(WIDTH, HEIGHT)) > 0.8
