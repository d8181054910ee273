"""The nodes are ordinary rclpy nodes, which a user's program can spin and extend."""

import sys

import pytest
from ros_scene import Rig
from std_msgs.msg import String

PROGRAM = """
import rclpy, rclpy.executors
from std_msgs.msg import String
from olnt_ros.nodes.tracker import TrackerNode

rclpy.init()
node = TrackerNode()
node.create_subscription(String, "chatter", lambda message: print(message.data, flush=True), 1)
try:
    rclpy.spin(node, {executor})
except (KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
    node.destroy_node()
"""


@pytest.mark.parametrize("executor", ["None", "rclpy.executors.MultiThreadedExecutor(2)"])
def test_rclpy_spin_tracks_and_serves_the_users_own_subscription(ros, executor):
    rig = Rig(ros, prefix=[sys.executable, "-c", PROGRAM.format(executor=executor)])
    rig.start_following()
    assert rig.follows(rig.play(range(1, 20)), 19)
    ros.publisher(String, "chatter", readers=1).publish(String(data="heard by the user"))
    ros.wait(lambda: "heard by the user" in rig.program.output)
