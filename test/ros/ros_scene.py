"""A camera that films one rendered object, for tests that talk to the tracker."""

import vision_msgs.msg
from ros_harness import header
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from olnt_ros.boxes import Box, Detection
from olnt_ros.io.messages import detection_message, detections_message, read_detection
from olnt_ros.nodes.support.topics import image_message
from olnt_ros.synthetic import render, sprite, texture

WIDTH, HEIGHT = 320, 240
BACKGROUND = texture(WIDTH, HEIGHT)
LOOK = sprite((40, 50, 200))


def box_at(index):
    """It goes right at 2 pixels a frame, turns round, and so on."""
    return Box(30.0 + 2 * (100 - abs(index % 200 - 100)), 90.0, 40.0, 56.0)


def frame_at(index):
    return render(BACKGROUND, [(LOOK, box_at(index))])


def header_at(index):
    return header(100 + index / 30)


def image_at(index):
    return image_message(header_at(index), frame_at(index))


def box_message(box, stamp=None, name=""):
    return detection_message(vision_msgs.msg, stamp or header(0), Detection(Box(*box)), name)


def detections_at(index, *detections):
    return detections_message(vision_msgs.msg, header_at(index), detections)


def boxes(tracks):
    """A `tracks` message as boxes by id."""
    return {track.id: read_detection(track).box for track in tracks.detections}


class Rig:
    """A running tracker, with the camera, the user and the listener that it talks to."""

    def __init__(self, ros, inside="", image="image", **options):
        self.ros = ros
        prefix = f"{inside}/" if inside else ""
        self.name = f"{prefix}tracker"
        self.tracks = ros.listen(Detection2DArray, f"{prefix}tracks")
        self.program = ros.start("tracker", inside=inside, **options)
        self.camera = ros.publisher(Image, f"{prefix}{image}", readers=1)
        self.chooser = ros.publisher(Detection2D, f"{prefix}initial_box", 100, readers=1)
        ros.ready(self.name, "image", "initial_box", "tracks")

    def show(self, message, camera=None):
        """Publish an image, or the scene's frame of that index, and return its `tracks`."""
        message = image_at(message) if isinstance(message, int) else message
        before = len(self.tracks)
        (camera or self.camera).publish(message)
        self.ros.wait(lambda: len(self.tracks) > before)
        assert self.tracks[-1].header == message.header
        return self.tracks[-1]

    def play(self, indices):
        return [self.show(index) for index in indices][-1]

    def choose(self, box, stamp=None, name="target"):
        """Send an initial_box, and wait until the tracker has taken it."""
        before = self.program.output.count("tracking ")
        self.chooser.publish(box_message(box, stamp, name))
        self.ros.wait(lambda: self.program.output.count("tracking ") > before)

    def start_following(self):
        self.show(0)
        self.choose(box_at(0))

    def reset(self):
        assert self.ros.call(Trigger, f"{self.name}/reset").success
        self.tracks.clear()

    def follows(self, tracks, index):
        return boxes(tracks)["target"].overlap(box_at(index)) > 0.6
