"""Where the camera is in a fixed frame, and which way a target's own frame points."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from olnt_ros.geometry.lens import Doubles

Quaternion = tuple[float, float, float, float]  # x, y, z, w

NO_ROTATION: Quaternion = (0.0, 0.0, 0.0, 1.0)


class CameraPose(NamedTuple):
    """Takes points from the camera's optical frame to another."""

    rotation: Doubles
    translation: Doubles

    @classmethod
    def from_transform(cls, transform: Any) -> "CameraPose":
        """From a geometry_msgs/Transform, or anything with its fields."""
        shift, turn = transform.translation, transform.rotation
        rotation = Rotation.from_quat((turn.x, turn.y, turn.z, turn.w)).as_matrix()
        return cls(rotation, np.array([shift.x, shift.y, shift.z]))

    def from_camera(self, point: Doubles) -> Doubles:
        return self.rotation @ point + self.translation

    def to_camera(self, point: Doubles) -> Doubles:
        return (point - self.translation) @ self.rotation


CAMERA_ITSELF = CameraPose(np.eye(3), np.zeros(3))


def bearing(point: Doubles) -> tuple[float, float]:
    """Azimuth (positive to the left) and elevation of a point in the optical frame, in radians."""
    x, y, z = point
    return -math.atan2(x, z), -math.atan2(y, math.hypot(x, z))


def heading(direction: Doubles) -> Quaternion:
    """The upright frame whose x axis points this way, in a frame whose z axis is up."""
    yaw = math.atan2(direction[1], direction[0])
    return 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)


def optical_heading(direction: Doubles) -> Quaternion:
    """The same in an optical frame, where y is down."""
    _, _, sine, cosine = heading(np.array([direction[2], -direction[0]]))
    less, more = (cosine - sine) / 2, (cosine + sine) / 2
    return less, -more, more, less
