"""Messages in metres."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from geometry_msgs.msg import Pose, TransformStamped
from std_msgs.msg import Header
from vision_msgs.msg import Detection3D, ObjectHypothesisWithPose

from olnt_ros.geometry.localizer import Object3D

_ANY_ANGLE = math.pi**2 / 3  # the variance of an angle about which nothing is known


def set_xyz(vector: Any, values: Iterable[float]) -> None:
    """Fill a Point, a Vector3 or a Quaternion. That is faster than making a new one."""
    for axis, value in zip("xyzw", values):
        setattr(vector, axis, float(value))


def set_pose(pose: Pose, position: Iterable[float], orientation: Iterable[float]) -> None:
    set_xyz(pose.position, position)
    set_xyz(pose.orientation, orientation)


def detection_3d(
    header: Header,
    id_: str,
    label: str,
    score: float,
    position: Iterable[float],
    covariance: Any,
    centre: Iterable[float],
    size: Iterable[float],
    orientation: Sequence[float] = (),
) -> Detection3D:
    """The result holds `position` with its 3×3 `covariance`, and the box lies around `centre`."""
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = label, float(score)
    set_pose(result.pose.pose, position, orientation)
    result.pose.covariance.reshape(6, 6)[:3, :3] = covariance
    result.pose.covariance[21::7] = _ANY_ANGLE
    detection = Detection3D(header=header, id=id_, results=[result])
    set_pose(detection.bbox.center, centre, orientation)
    set_xyz(detection.bbox.size, size)
    return detection


def transform(header: Header, child: str, found: Object3D) -> TransformStamped:
    message = TransformStamped(header=header, child_frame_id=child)
    set_xyz(message.transform.translation, found.position)
    set_xyz(message.transform.rotation, found.heading)
    return message
