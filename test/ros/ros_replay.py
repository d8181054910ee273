"""Recordings to replay, and what the olnt command makes of them."""

from rclpy.serialization import serialize_message
from ros_harness import PROGRAMS
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from olnt_ros.io.definitions import VISION_MSGS
from olnt_ros.io.stamps import nanoseconds
from olnt_ros.io.video_writer import VideoWriter
from olnt_ros.nodes.support.topics import type_name
from olnt_ros.synthetic import crossing_scene

FRAMES = 90


def write_video(path):
    with VideoWriter(path, 25.0) as video:
        for frame, _ in crossing_scene(FRAMES, 320, 240):
            video.write(frame)
    return path


def write_bag(path, messages):
    """From pairs of a topic and an rclpy message, serialised by ROS itself."""
    types = get_typestore(Stores.ROS2_JAZZY)
    for name, text in VISION_MSGS.items():
        types.register(get_types_from_msg(text, f"vision_msgs/msg/{name}"))
    connections = {}
    with Writer(path, version=8) as bag:
        for topic, message in messages:
            if topic not in connections:
                kind = type_name(type(message))
                connections[topic] = bag.add_connection(topic, kind, typestore=types)
            stamp = nanoseconds(message.header.stamp)
            bag.write(connections[topic], stamp, serialize_message(message))
    return path


def offline_tracks(ros, source, *options):
    out = ros.folder / "offline.txt"
    command = ros.run(PROGRAMS / "olnt", "track", source, "--out", out, *options)
    assert command.finish() == 0, command.output
    assert out.stat().st_size
    return out.read_text()
