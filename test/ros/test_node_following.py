"""A robot acts on the tracks: the target's pose, and the how-to's program in closed loop."""

import numpy as np
import pytest
from geometry_msgs.msg import TwistStamped
from olnt_ros.msg import TrackState
from robot_world import Person, stranger
from ros_robot import RobotRig, closed_loop, needs_tf, speed, states_behind_a_passer
from std_msgs.msg import String


@pytest.mark.parametrize("frame", ["", pytest.param("odom", marks=needs_tf)])
def test_the_robot_follows_past_a_stranger_stops_and_resumes(ros, frame):
    rig = RobotRig(ros, rate=15, target_frame=frame)
    time, forward, turn, distance, azimuth = np.transpose(closed_loop(rig))
    following = ((time > 2) & (time < 8)) | (time > 14)
    assert distance[following].min() > 1.9 and distance[following].max() < 3.2
    assert abs(azimuth[following]).max() < 0.2
    assert not forward[(time > 8.5) & (time < 10)].any()
    assert np.median(forward[time > 14]) == pytest.approx(0.5, abs=0.15)
    assert abs(turn).max() > 0.1


def test_the_pose_is_that_of_the_latest_choice_and_ends_when_it_is_lost_or_dropped(ros):
    velocities = ros.listen(TwistStamped, "target_velocity")
    rig, person, other = RobotRig(ros), Person(3, 0.8), stranger(4, -1)

    def pose_after(frames, *people):
        """The pose of the last frame. Each comes before its frame's tracks_3d."""
        for _ in range(frames):
            states = rig.film(*people)
        ros.reported("tracker", "frames processed", rig.index)
        fresh = [pose for pose in rig.poses if pose.header == rig.states[-1].header]
        return fresh and fresh[0].pose.position, states

    rig.follow(person, other)
    position, _ = pose_after(15, person, other)
    assert (position.x, position.z) == pytest.approx((-0.8, 3), abs=0.08)
    assert velocities[-1].header == rig.poses[-1].header

    rig.choose(rig.robot.sees(other)[0], name="other")
    position, _ = pose_after(2, person, other)
    assert (position.x, position.z) == pytest.approx((1, 4), abs=0.1)

    position, states = pose_after(75, person)
    assert not position
    assert states["other"].state == TrackState.LOST and not states["other"].has_position
    assert states["other"].has_bearing and states["other"].azimuth < 0

    ros.publisher(String, "drop_track", readers=1).publish(String(data="other"))
    ros.reported("tracker", "target", "none")
    position, states = pose_after(1, person)
    assert not position and states["target"].has_position


def test_someone_who_passes_in_front_lends_the_target_no_depth_and_no_speed(ros):
    states = states_behind_a_passer(RobotRig(ros))
    assert all(s.position.z == pytest.approx(3, abs=0.2) for s in states if s.has_position)
    assert max(speed(state) for state in states if state.has_velocity) < 0.3
    assert states[-1].state == TrackState.TRACKED and states[-1].has_position
