"""Messages in metres."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, TransformStamped, Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import Header
from vision_msgs.msg import Detection3D, ObjectHypothesisWithPose

from olnt_ros.geometry.placing import Solid
from olnt_ros.geometry.pose import UNTURNED
from olnt_ros.scene import Track

_ANY_ANGLE = math.pi**2 / 3  # the variance of an angle about which nothing is known


def xyz(kind: type, values: Iterable[float]) -> Any:
    """A Point, a Vector3 or a Quaternion."""
    return kind(**dict(zip("xyzw", map(float, values))))


def pose(position: Iterable[float], orientation: Iterable[float] = UNTURNED) -> Pose:
    return Pose(position=xyz(Point, position), orientation=xyz(Quaternion, orientation))


def detection_3d(
    header: Header,
    track: Track,
    position: Iterable[float],
    covariance: ArrayLike,
    box: Pose,
    size: Iterable[float],
) -> Detection3D:
    """`covariance` is the position's, 3×3."""
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = track.label, float(track.confidence)
    result.pose.pose = Pose(position=xyz(Point, position), orientation=box.orientation)
    whole = np.eye(6) * _ANY_ANGLE
    whole[:3, :3] = covariance
    result.pose.covariance = whole.ravel()
    detection = Detection3D(header=header, id=track.id, results=[result])
    detection.bbox.center, detection.bbox.size = box, xyz(Vector3, size)
    return detection


def transform(header: Header, child: str, solid: Solid) -> TransformStamped:
    message = TransformStamped(header=header, child_frame_id=child)
    message.transform.translation = xyz(Vector3, solid.position)
    message.transform.rotation = xyz(Quaternion, solid.heading)
    return message
