"""Finding the camera, and matching it (field cases C1 and C2)."""

import os
import sys
import xml.etree.ElementTree as ET
from itertools import count

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from ros_scene import Rig, image_at
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from olnt_ros.nodes.support.transport import (
    advice_on_losses,
    large_images_profile,
    user_chose_transports,
)

# A driver as they come: best effort, with Fast DDS's own transports. Every other image is large.
PLAIN_CAMERA = """
import itertools, sys, numpy, rclpy, rclpy.qos
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from olnt_ros.nodes.support.topics import image_message
rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
import signal; signal.signal(signal.SIGINT, lambda *_: sys.exit())
node = rclpy.create_node("driver")
camera = node.create_publisher(Image, sys.argv[1], rclpy.qos.qos_profile_sensor_data)
frames = [numpy.zeros((side, side, 3), "u1") for side in (32, 2000)]
images = itertools.cycle([image_message(Header(), frame) for frame in frames])
node.create_timer(0.1, lambda: camera.publish(next(images)))
rclpy.spin(node)
"""


def test_qos_follows_the_camera_through_its_restarts(ros):
    rig = Rig(ros)
    rig.start_following()
    for index, qos in enumerate([qos_profile_sensor_data, QoSProfile(depth=1)] * 2, 1):
        ros.node.destroy_publisher(rig.camera)
        rig.camera = ros.publisher(Image, "image", qos, readers=1)

        def matched(qos=qos):
            readers = ros.node.get_subscriptions_info_by_topic(ros.topic("image"))
            same = [reader.qos_profile.reliability for reader in readers] == [qos.reliability]
            return same and rig.camera.get_subscription_count()

        ros.wait(matched)
        ros.ready("tracker", "image")
        assert rig.follows(rig.show(index), index)


def test_a_best_effort_camera_that_was_there_first(ros):
    camera = ros.publisher(Image, "image", qos_profile_sensor_data)
    detections = ros.listen(Detection2DArray, "detections")
    ros.start("detector")
    ros.wait(lambda: detections, lambda: camera.publish(image_at(0)))
    (output,) = ros.node.get_publishers_info_by_topic(ros.topic("detections"))
    assert output.qos_profile.reliability == ReliabilityPolicy.RELIABLE


def test_loss_in_transport_is_reported_with_the_cure(ros):
    detector = ros.start("detector")
    ros.run(sys.executable, "-c", PLAIN_CAMERA, ros.topic("image"))
    report = ros.reported("detector", "message", lambda text: "lost in transport" in text)
    assert int(report["frames lost in transport"]) > 0
    assert "=".join(large_images_profile()) in detector.output


def test_a_wrong_topic_gets_one_warning_that_lists_the_right_ones(ros):
    camera = ros.publisher(Image, "front/image_raw")
    detector = ros.start("detector")
    report = ros.reported("detector", "message", lambda text: camera.topic_name in text)
    assert report["level"] == DiagnosticStatus.ERROR
    assert f"no images on {ros.topic('image')}" in report["message"]
    ros.reported("detector", "level", DiagnosticStatus.ERROR.__eq__)
    assert detector.output.count("no images on") == 1

    right, indices = ros.publisher(Image, "image", readers=1), count()
    ros.wait(
        lambda: ros.report("detector")["level"] == DiagnosticStatus.OK,
        lambda: right.publish(image_at(next(indices))),
    )


def test_a_profile_that_the_user_has_set_stays(ros, monkeypatch):
    variable, _ = large_images_profile()
    theirs = ros.folder / "theirs.xml"
    theirs.write_text("<profiles><their_mistake/></profiles>")
    detector = ros.start("detector", env={**os.environ, variable: str(theirs)})
    ros.wait(lambda: "their_mistake" in detector.output or theirs.name in detector.output)

    monkeypatch.chdir(ros.folder)
    assert not user_chose_transports({})
    assert user_chose_transports({"FASTDDS_BUILTIN_TRANSPORTS": "LARGE_DATA"})
    theirs.rename("DEFAULT_FASTRTPS_PROFILES.xml")
    assert user_chose_transports({})


def test_the_profile_leaves_the_network_to_ros():
    """ROS only adds its own transport to a profile's, so any other would escape its limits."""
    profile = ET.parse(large_images_profile()[1])
    assert [kind.text for kind in profile.iterfind(".//{*}type")] == ["SHM"]
    assert profile.findtext(".//{*}useBuiltinTransports") == "true"


def test_another_middleware_is_not_given_the_fast_dds_profile():
    advice = advice_on_losses("rmw_cyclonedds_cpp")
    assert "rmw_cyclonedds_cpp" in advice and "large_images" not in advice
