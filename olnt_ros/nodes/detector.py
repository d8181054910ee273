"""The `detector` node: images in, moving objects out."""

import time
from collections.abc import Callable
from typing import Any

import cv2
import vision_msgs.msg
from sensor_msgs.msg import Image

from olnt_ros.detection import Motion, MotionDetector
from olnt_ros.io.messages import detections_message
from olnt_ros.nodes.support.base import COMPILING, CameraNode
from olnt_ros.nodes.support.feed import Feed, Picture
from olnt_ros.nodes.support.process import run
from olnt_ros.nodes.support.topics import image_message
from olnt_ros.settings.nodes import DetectorNodeSettings

_ADVISE_AFTER = 300  # frames


class DetectorNode(CameraNode[DetectorNodeSettings]):
    def __init__(
        self,
        feed: Feed | None = None,
        hand_over: Callable[[Picture, Motion], None] | None = None,
        **options: Any,
    ) -> None:
        """`feed` and `hand_over` join it to a tracker in the same process."""
        super().__init__("detector", DetectorNodeSettings(), feed, **options)
        self._hand_over = hand_over
        self._detections = self.add_output("detections", vision_msgs.msg.Detection2DArray)
        self._foreground = self.add_output("foreground", Image)
        self._count = self._frames = 0

    def prepare(self) -> None:
        self.get_logger().info(COMPILING)
        cv2.setNumThreads(self.settings.threads)
        self._detector = MotionDetector(self.settings)

    def apply(self, settings: DetectorNodeSettings) -> None:
        self._detector.configure(settings)
        cv2.setNumThreads(settings.threads)

    def reset(self) -> None:
        self._detector.reset()

    def on_picture(self, picture: Picture) -> None:
        started = time.perf_counter()
        motion = self._detector.detect(picture.frame, picture.time)
        self._count = len(motion.detections)
        if self._foreground.connected:
            self._foreground.publish(image_message(picture.header, motion.foreground))
        if self._detections.connected:
            found = detections_message(vision_msgs.msg, picture.header, motion.detections)
            self._detections.publish(found)
        self._frames += 1
        if self._frames == _ADVISE_AFTER and (advice := self._detector.advice()):
            self.get_logger().info(advice)  # no warning: an empty view is normal for a live camera
        if motion.warning:
            self.problems.report("moving", motion.warning)
        elif motion.camera_moved:
            self.problems.report("moved", "the camera has moved: learning the background again")
        self.finished(picture, started)
        if self._hand_over:
            self._hand_over(picture, motion)

    def figures(self) -> dict[str, object]:
        return {"detections": self._count, "seen": self._detector.advice() or "objects"}


def main() -> None:
    run(lambda: [DetectorNode()])
