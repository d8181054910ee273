"""The tracker's `detections` and `foreground`."""

from collections import deque
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from olnt_ros.boxes import Box, Detection
from olnt_ros.errors import InputError
from olnt_ros.frames import frame_size
from olnt_ros.geometry.depth import Depths
from olnt_ros.io.adapter import DetectorAdapter
from olnt_ros.io.images.messages import ImageDecoder
from olnt_ros.io.messages import DETECTOR_TYPES, read_detections, read_ranges
from olnt_ros.io.stamps import nearest
from olnt_ros.nodes.support.base import CameraNode
from olnt_ros.nodes.support.feed import Picture
from olnt_ros.nodes.support.pairing import Pairing
from olnt_ros.nodes.support.topics import Route
from olnt_ros.nodes.tracking.depth import FURTHEST
from olnt_ros.scene import Track
from olnt_ros.settings.nodes import TrackerNodeSettings

_FURTHEST = 10.0  # seconds from the newest frame; the scene keeps none that is older
_STRAYS = 3  # messages in a row; fewer may just have overtaken the frame on which a bag loops
_SILENCE = 3.0  # seconds of images without detections before we say so
_SAME_OBJECT = 0.5  # the overlap at which a track takes a detection's range


class DetectionInputs:
    """Hands both to the pairing. A message without a stamp is the newest frame's."""

    def __init__(self, node: CameraNode[TrackerNodeSettings], pairing: Pairing) -> None:
        self._node, self._pairing = node, pairing
        self._decoder = ImageDecoder()
        self._masks = node.add_input("foreground", Image, self._take_mask, depth=10)
        self._boxes = node.add_input("detections", _routes(node), self._take_boxes)
        self.configure(node.settings)

    def configure(self, settings: TrackerNodeSettings) -> None:
        self._adapter = DetectorAdapter(settings)
        self._ranges: deque[tuple[float, list[tuple[Box, float]]]] = deque(maxlen=8)
        self._strays = 0
        self._heard: float | None = None  # the newest frame's time when detections last came

    def expect(self, picture: Picture) -> None:
        """Have frames wait for whichever has a publisher, and warn if a detector has died."""
        self._pairing.foreground.present = self._masks.connected
        self._pairing.detections.present = self._boxes.connected
        if self._heard is not None:
            self._heard = min(self._heard or picture.time, picture.time)
            if (silence := picture.time - self._heard) > _SILENCE:
                text = f"no detections on {self._boxes.route.topic} for {silence:.0f} s"
                cure = "check the detector, which should send an empty array if it sees nothing"
                self._node.problems.report("detector", f"{text}: {cure}")

    def adapt(self, detections: list[Detection], picture: Picture) -> list[Detection]:
        adapted = self._adapter.adapt(detections, frame_size(picture.frame))
        for kind, text in self._adapter.doubts().items():
            self._node.problems.report(kind, text, again_after=300.0)
        return adapted

    def depths(self, picture: Picture, tracks: list[Track]) -> dict[int, Depths | None] | None:
        """By track number, the ranges that the detector gave; None if it gives none."""
        if not self._ranges:
            return None
        index = int(nearest([time for time, _ in self._ranges], picture.time, FURTHEST))
        if index < 0:
            return {}
        size = frame_size(picture.frame)
        boxes = [(self._adapter.in_image(box, size), z) for box, z in self._ranges[index][1]]
        best = {t.number: max((t.box.overlap(box), z) for box, z in boxes) for t in tracks}
        return {
            n: Depths(np.array([z], np.float32))
            for n, (fit, z) in best.items()
            if fit >= _SAME_OBJECT
        }

    def _take_mask(self, message: Image) -> None:
        try:
            mask = self._decoder.decode(message)
            if mask.ndim != 2:
                raise InputError(f"it is {message.encoding}: publish mono8")
            self._pairing.foreground.add(self._node.feed.time_of(message), mask)
        except InputError as error:
            self._node.problems.report("foreground", f"skipped a foreground: {error}")

    def _take_boxes(self, message: Any) -> None:
        time, self._heard = self._node.feed.time_of(message), self._node.feed.time
        self._node.problems.clear("detector")
        self._check_clock(time)
        try:
            self._pairing.detections.add(time, read_detections(message))
        except InputError as error:
            self._node.problems.report("detections", f"skipped detections: {error}")
            return
        if ranges := read_ranges(message):
            self._ranges.append((time, ranges))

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


def _routes(node: CameraNode) -> list[Route]:
    """One for each type of detections whose package is installed."""
    routes = []
    for package, _, name in (kind.split("/") for kind in DETECTOR_TYPES):
        with suppress(ModuleNotFoundError):
            kind = getattr(import_module(f"{package}.msg"), name)
            routes.append(Route(node.resolve_topic_name("detections"), kind))
    return routes
