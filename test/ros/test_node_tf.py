"""target_frame, against the real tf2_ros wherever that is installed (field case T8)."""

import math
import os

import numpy as np
import pytest
from olnt_ros.msg import TrackState
from robot_world import Person
from ros_robot import RobotRig, needs_tf, speed, speeds_while_turning


@needs_tf
def test_a_standing_target_has_no_speed_and_one_place_while_the_robot_turns(ros):
    from tf2_msgs.msg import TFMessage

    sent = ros.listen(TFMessage, "tf")
    rig = RobotRig(ros, target_frame="odom")
    assert max(speeds_while_turning(rig)) < 0.1

    ros.wait(lambda: rig.poses[-1].header == rig.solids[-1].header)
    pose, (solid,) = rig.poses[-1], rig.solids[-1].detections
    assert pose.header.frame_id == "odom"
    position = pose.pose.position
    assert (position.x, position.y, position.z) == pytest.approx((3, 0, 0.85), abs=0.08)
    assert pose.pose.orientation.w == pytest.approx(1, abs=0.01)
    assert solid.results[0].pose.pose == pose.pose
    assert (solid.bbox.size.y, solid.bbox.size.z) == pytest.approx((0.5, 1.7), rel=0.2)
    covariance = solid.results[0].pose.covariance.reshape(6, 6)
    assert 0.01**2 < min(np.linalg.eigvalsh(covariance)) < 0.2**2

    def ours():
        return [t for message in sent for t in message.transforms if "tracker" in t.child_frame_id]

    ros.wait(lambda: ours()[-1].header == pose.header)
    assert {t.child_frame_id for t in ours()} == {f"{ros.namespace[1:]}/tracker/target"}
    assert ours()[-1].transform.translation.x == position.x


@needs_tf
@pytest.mark.parametrize("on_floor", [False, True], ids=["from depth", "from the floor"])
def test_a_walking_target_has_its_speed(ros, on_floor):
    rig = RobotRig(ros, depth=not on_floor, target_frame="odom", on_floor=on_floor)
    speeds = speeds_while_turning(rig, walk=(0.3, 0.6), start=(3.0, -0.7))
    assert speeds == pytest.approx([math.hypot(0.3, 0.6)] * len(speeds), abs=0.15)
    position = rig.solids[-1].detections[0].results[0].pose.pose.position
    assert (position.x, position.y) == pytest.approx((3.9, 1.1), abs=0.3 if on_floor else 0.1)
    assert position.z == pytest.approx(0 if on_floor else 0.85, abs=0.08)


@needs_tf
def test_a_target_out_of_view_keeps_its_bearing_and_comes_back_with_no_speed(ros):
    rig, person = RobotRig(ros, rate=15, target_frame="odom"), Person(3, 0)
    rig.follow(person)

    def turn(rate, seconds):
        for _ in range(round(seconds / rig.dt)):
            rig.robot.drive(0, rate, rig.dt)
            state = rig.film(person)["target"]
        return state

    turn(0, 1)
    away = turn(0.7, 2.6)
    assert away.state == TrackState.LOST and not away.has_position
    assert away.azimuth == pytest.approx(rig.robot.azimuth(person), abs=0.15)
    turn(-0.7, 2.6)
    back = turn(0, 1.5)
    assert back.state == TrackState.TRACKED and speed(back) < 0.1


@needs_tf
def test_missing_stale_or_late_tf_gives_no_position_and_names_the_cause(ros):
    rig, person = RobotRig(ros, target_frame="odom", max_wait=0.05), Person(3, 0)

    def fails_with(words, meanwhile=lambda: None):
        def film():
            state = rig.film(person, tf=False)["target"]
            meanwhile()
            assert state.state == TrackState.TRACKED and rig.tracks[-1].detections
            assert not (state.has_position or state.has_velocity or rig.solids[-1].detections)

        ros.wait(lambda: words in ros.report("tracker")["message"], film)
        assert words in ros.reported("tracker", "3D", bool)["3D"]

    rig.film(person, tf=False)
    rig.choose(rig.robot.sees(person)[0])
    fails_with("no TF from 'camera_optical' to 'odom'")
    fails_with("is 0.03 s behind the image", rig.send_tf)
    for _ in range(30):
        rig.film(person, tf=False)
    fails_with("s behind the image")
    assert not rig.poses

    def film_after_tf():
        rig.index += 1
        rig.send_tf()
        rig.index -= 1
        rig.film(person, tf=False)

    ros.wait(lambda: rig.poses, film_after_tf)


@needs_tf
def test_a_looping_bag_gets_its_positions_again(ros):
    rig, person = RobotRig(ros, target_frame="odom", max_wait=1), Person(3, 0)
    for start in (1000, 0):  # further back than TF's own memory
        rig.index = start
        rig.follow(person)
        assert [rig.film(person)["target"] for _ in range(3)][-1].has_position


def test_without_tf2_ros_a_target_frame_is_refused_with_the_cure(ros):
    (ros.folder / "tf2_ros.py").write_text("raise ModuleNotFoundError(name='tf2_ros')")
    paths = f"{ros.folder}:{os.environ['PYTHONPATH']}"
    program = ros.start("tracker", target_frame="odom", env={**os.environ, "PYTHONPATH": paths})
    assert program.finish() == 1
    assert "target_frame needs tf2_ros: install tf2_ros_py" in program.output
