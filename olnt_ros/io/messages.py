"""vision_msgs, whether from rclpy or from a bag."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from olnt_ros.boxes import Box, Detection
from olnt_ros.errors import InputError

if TYPE_CHECKING:
    from olnt_ros.scene import Track

MAX_DETECTIONS = 1000  # for one frame


def read_detection(message: Any) -> Detection:
    """A Detection2D under its likeliest class. Bags from before Humble nest their fields less."""
    bbox = message.bbox
    centre = getattr(bbox.center, "position", bbox.center)
    box = Box.around(centre.x, centre.y, bbox.size_x, bbox.size_y)
    if not message.results:
        return Detection(box)
    guesses = (getattr(result, "hypothesis", result) for result in message.results)
    best = max(guesses, key=lambda guess: guess.score)
    return Detection(box, best.score, best.class_id if hasattr(best, "class_id") else str(best.id))


def read_detections(message: Any) -> list[Detection]:
    check_detection_count(len(message.detections), "a message")
    return [read_detection(detection) for detection in message.detections]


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
