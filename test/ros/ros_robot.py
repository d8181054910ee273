"""The rendered robot on ROS: its camera, its depth and, where tf2_ros is installed, its TF."""

import math
import re
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist
from olnt_ros.msg import TrackStateArray
from robot_world import CALIBRATION, CAMERA_HEIGHT, HEIGHT, WIDTH, Person, Robot, stranger
from ros_encodings import raw
from ros_harness import header
from ros_scene import Rig
from sensor_msgs.msg import CameraInfo, Image
from vision_msgs.msg import Detection3DArray

from olnt_ros.nodes.support.topics import image_message

needs_tf = pytest.mark.skipif(not find_spec("tf2_ros"), reason="needs tf2_ros")

HOW_TO = Path(__file__).parents[2] / "docs" / "follow.md"
# A stop by signal is the user's own affair, and so not in the example.
QUIET = "import os, sys; sys.excepthook = lambda kind, *rest: {}\n".format(
    "rclpy.ok() and kind is not KeyboardInterrupt and sys.__excepthook__(kind, *rest)"
)


class RobotRig(Rig):
    """Each frame waits for its depth and its TF, so the results do not depend on the load."""

    def __init__(self, ros, depth=True, rate=30, **options):
        self.robot, self.dt, self.index = Robot(), 1 / rate, 0
        self.states = ros.listen(TrackStateArray, "track_states")
        self.solids = ros.listen(Detection3DArray, "tracks_3d")
        self.poses = ros.listen(PoseStamped, "target_pose")
        remap = {"/tf": ros.topic("tf"), "/tf_static": ros.topic("tf_static")}
        super().__init__(ros, remap=remap, **{"max_wait": 600, **options})
        self.depth = ros.publisher(Image, "depth", readers=1) if depth else None
        info = ros.publisher(CameraInfo, "camera_info", readers=1)
        self.tf = None
        if options.get("target_frame"):
            from tf2_msgs.msg import TFMessage

            self._tf_message, self.tf = TFMessage, ros.publisher(TFMessage, "tf", 100, readers=1)
        topics = "track_states", "tracks_3d", "target_pose", "camera_info", *["depth"] * depth
        ros.ready("tracker", *topics)
        info.publish(CameraInfo(width=WIDTH, height=HEIGHT, k=CALIBRATION.k))

    @property
    def time(self):
        return 100 + self.index * self.dt

    def send_tf(self):
        base = TransformStamped(header=header(self.time, "odom"), child_frame_id="base_link")
        base.transform.translation.x, base.transform.translation.y = self.robot.x, self.robot.y
        turn = base.transform.rotation
        turn.z, turn.w = math.sin(self.robot.yaw / 2), math.cos(self.robot.yaw / 2)
        lens = TransformStamped(header=header(self.time, "base_link"))
        lens.child_frame_id, lens.transform.translation.z = "camera_optical", CAMERA_HEIGHT
        turn = lens.transform.rotation
        turn.x, turn.y, turn.z, turn.w = -0.5, 0.5, -0.5, 0.5
        self.tf.publish(self._tf_message(transforms=[base, lens]))

    def film(self, *people, tf=True):
        """Send the next frame, ahead of its depth and TF. Returns each track's state by its id."""
        self.index += 1
        stamp, (frame, depth) = header(self.time), self.robot.film(people, self.index)
        self.camera.publish(image_message(stamp, frame))
        if self.depth:
            self.depth.publish(raw(stamp, "16UC1", depth))
        if self.tf and tf:
            self.send_tf()
        outputs = self.tracks, self.states, self.solids
        self.ros.wait(lambda: all(out and out[-1].header.stamp == stamp.stamp for out in outputs))
        return {state.id: state for state in self.states[-1].tracks}

    def follow(self, person, *others):
        self.film(person, *others)
        self.choose(self.robot.sees(person)[0])


def speed(state):
    assert state.has_velocity
    return math.hypot(state.velocity.x, state.velocity.y, state.velocity.z)


def speeds_while_turning(rig, walk=(0.0, 0.0), start=(3.0, 0.0)):
    """The robot waits, then yaws to and fro at 0.7 rad/s. The target's speed in each frame."""
    person, speeds = Person(*start), []
    rig.follow(person)
    for turn, seconds in ((0, 0.7), (0.7, 0.5), (-0.7, 0.8), (0.7, 1.0)):
        for _ in range(round(seconds / rig.dt)):
            rig.robot.drive(0, turn, rig.dt)
            person.x, person.y = person.x + walk[0] * rig.dt, person.y + walk[1] * rig.dt
            state = rig.film(person)["target"]
            speeds += [speed(state)] if turn else []
    return speeds


def states_behind_a_passer(rig, distance=3, nearer=2):
    """The target stands, and a stranger crosses in front at 1 m/s."""
    person = Person(distance, 0)
    rig.follow(person)
    return [rig.film(person, stranger(nearer, 2 - n / 30))["target"] for n in range(110)]


def cast(time):
    """The person, a stranger, and whether the person is in the room.

    The stranger crosses between the person and the robot, and then stays in view. The person is
    gone from 8 s to 10 s, comes back from the left, and walks on.
    """

    def along(*waypoints):
        times, *axes = zip(*waypoints)
        return (float(np.interp(time, times, axis)) for axis in axes)

    away = (9, 6.3, 0.6), (9.1, 6.3, 3), (10, 6.3, 3)
    person = Person(*along((0, 2.8, 0), (7, 6.3, 0.6), *away, (12, 6.3, 0.6), (16, 8.3, 0.3)))
    other = stranger(*along((0, 3.9, 4.6), (5.8, 3.9, -1.2), (9, 7.5, -1.2)))
    return person, other, not 8 < time <= 10


def closed_loop(rig, seconds=16):
    """The how-to's program drives. A row for each frame: time, command, distance and azimuth."""
    (program,) = re.findall(r"```python\n(.*?)```", HOW_TO.read_text(), re.DOTALL)
    ros, commands = rig.ros, rig.ros.listen(Twist, "cmd_vel")
    ros.run(sys.executable, "-c", QUIET + program, "--ros-args", "-r", f"__ns:={ros.namespace}")
    ros.wait(lambda: commands and ros.node.count_subscribers(ros.topic("track_states")) == 2)
    ros.ready("tracker")
    rig.follow(*cast(0)[:2])
    rows = []
    for step in range(round(seconds / rig.dt)):
        person, other, present = cast(step * rig.dt)
        commands.clear()
        rig.film(other, *[person] * present)
        command = ros.wait(lambda: commands)[-1]
        rig.robot.drive(command.linear.x, command.angular.z, rig.dt)
        place = rig.robot.distance(person), rig.robot.azimuth(person)
        rows.append((step * rig.dt, command.linear.x, command.angular.z, *place))
    return rows
