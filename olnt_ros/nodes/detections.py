"""The tracker's `detections` and `foreground`."""

from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from olnt_ros.errors import InputError
from olnt_ros.io.images import ImageDecoder
from olnt_ros.io.messages import read_detections
from olnt_ros.nodes.base import CameraNode
from olnt_ros.nodes.pairing import Pairing

_FURTHEST = 10.0  # seconds from the newest frame; the scene keeps none that is older
_STRAYS = 3  # messages in a row; fewer may just have overtaken the frame on which a bag loops


class DetectionInputs:
    """Hands both to the pairing. A message without a stamp is the newest frame's."""

    def __init__(self, node: CameraNode, pairing: Pairing) -> None:
        self._node, self._pairing = node, pairing
        self._decoder = ImageDecoder()
        self._strays = 0
        self._masks = node.add_input("foreground", Image, self._take_mask, depth=10)
        self._boxes = node.add_input("detections", Detection2DArray, self._take_boxes)

    def expect(self) -> None:
        """Have frames wait for whichever has a publisher."""
        self._pairing.foreground.present = self._masks.connected
        self._pairing.detections.present = self._boxes.connected

    def _take_mask(self, message: Image) -> None:
        try:
            mask = self._decoder.decode(message)
            if mask.ndim != 2:
                raise InputError(f"it is {message.encoding}: publish mono8")
            self._pairing.add_foreground(self._node.feed.time_of(message), mask)
        except InputError as error:
            self._node.problems.report("foreground", f"skipped a foreground: {error}")

    def _take_boxes(self, message: Detection2DArray) -> None:
        time = self._node.feed.time_of(message)
        self._check_clock(time)
        try:
            self._pairing.add_detections(time, read_detections(message))
        except InputError as error:
            self._node.problems.report("detections", f"skipped detections: {error}")

    def _check_clock(self, stamp: float) -> None:
        newest = self._node.feed.time
        stray = stamp and newest and abs(stamp - newest) > _FURTHEST
        self._strays = self._strays + 1 if stray else 0
        if self._strays >= _STRAYS:
            self._node.problems.report(
                "stamps",
                f"detections are stamped {stamp - newest:+.0f} s from the images, and match none: "
                "give them their image's stamp",
            )
