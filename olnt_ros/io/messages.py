"""Detections and tracks as messages, whether from rclpy or from a bag."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from olnt_ros.boxes import Box, Detection
from olnt_ros.errors import InputError

if TYPE_CHECKING:
    from olnt_ros.scene import Track

MAX_DETECTIONS = 1000  # for one frame
DETECTOR_TYPES = (
    "vision_msgs/msg/Detection2DArray",
    "vision_msgs/msg/Detection3DArray",  # depthai-ros, whose boxes are in pixels
    "yolo_msgs/msg/DetectionArray",
)


def read_detection(message: Any) -> Detection:
    """One item of those types, under its likeliest class. Bags from before Humble nest less."""
    bbox = message.bbox
    centre = getattr(bbox.center, "position", bbox.center)
    size = (bbox.size.x, bbox.size.y) if hasattr(bbox, "size") else (bbox.size_x, bbox.size_y)
    box = Box.around(centre.x, centre.y, *size)
    if hasattr(message, "class_name"):
        upright = _around_turned(box, bbox.center.theta)
        return Detection(upright, message.score, message.class_name or str(message.class_id))
    if not message.results:
        return Detection(box)
    guesses = (getattr(result, "hypothesis", result) for result in message.results)
    best = max(guesses, key=lambda guess: guess.score)
    return Detection(box, best.score, best.class_id if hasattr(best, "class_id") else str(best.id))


def read_detections(message: Any) -> list[Detection]:
    check_detection_count(len(message.detections), "a message")
    return [read_detection(detection) for detection in message.detections]


def read_ranges(message: Any) -> list[tuple[Box, float]]:
    """The boxes of a Detection3DArray that have a distance along the optical axis, with that."""
    spatial = [d for d in message.detections if hasattr(d.bbox.center, "orientation") and d.results]
    ranges = [(read_detection(d).box, d.results[0].pose.pose.position.z) for d in spatial]
    return [(box, z) for box, z in ranges if 0 < z < math.inf]


def _around_turned(box: Box, angle: float) -> Box:
    """yolo_ros gives a turned box its own sides."""
    if not 0 < abs(angle) < math.inf:
        return box
    cosine, sine = abs(math.cos(angle)), abs(math.sin(angle))
    return Box.around(*box.centre, box.w * cosine + box.h * sine, box.w * sine + box.h * cosine)


def check_detection_count(count: int, place: str) -> None:
    if count > MAX_DETECTIONS:
        raise InputError(
            f"{place} has {count} detections, and the limit is {MAX_DETECTIONS}: "
            "raise the detector's score threshold"
        )


def write_box(bbox: Any, box: Box, angle: float) -> None:
    """Fill a BoundingBox2D. Our angles turn clockwise on the screen, and its theta does not."""
    bbox.center.position.x, bbox.center.position.y = map(float, box.centre)
    bbox.center.theta = 0.0 - float(angle)
    bbox.size_x, bbox.size_y = float(box.w), float(box.h)


def detection_message(
    types: Any, header: Any, detection: Detection, name: str = "", angle: float = 0.0
) -> Any:
    """A Detection2D. `types` is `vision_msgs.msg`, or anything that makes blank messages alike."""
    message, result = types.Detection2D(), types.ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = detection.label, float(detection.score)
    message.header, message.id, message.results = header, name, [result]
    write_box(message.bbox, detection.box, angle)
    return message


def detections_message(types: Any, header: Any, detections: Iterable[Detection]) -> Any:
    items = [detection_message(types, header, detection) for detection in detections]
    return types.Detection2DArray(header=header, detections=items)


def tracks_message(types: Any, header: Any, tracks: Iterable[Track]) -> Any:
    """A Detection2DArray of the tracks whose place is known."""
    items = [
        detection_message(
            types,
            header,
            Detection(track.box, track.confidence, track.label),
            track.id,
            track.angle,
        )
        for track in tracks
        if track.placed
    ]
    return types.Detection2DArray(header=header, detections=items)
