"""The camera's pose from TF, and the frames of named tracks. Only `target_frame` imports this."""

import math
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.time import Time
from tf2_ros import (
    Buffer,
    ExtrapolationException,
    TransformBroadcaster,
    TransformException,
    TransformListener,
)

from olnt_ros.errors import InputError
from olnt_ros.geometry.pose import CameraPose
from olnt_ros.nodes.support.feed import Picture, stamp_of

_MEMORY = 10.0  # seconds that a Buffer keeps


class Transforms(Buffer):
    """Calls `heard` after each new transform."""

    def __init__(self, node: Node, heard: Callable[[], None]) -> None:
        super().__init__()
        self._heard = heard
        self._listener = TransformListener(self, node)
        self.broadcast = TransformBroadcaster(node).sendTransform

    def set_transform(self, transform: Any, authority: str) -> None:
        super().set_transform(transform, authority)
        self._heard()

    def set_transform_static(self, transform: Any, authority: str) -> None:
        super().set_transform_static(transform, authority)
        self._heard()

    def known_until(self, target: str, picture: Picture) -> float:
        """The latest stamp for which the camera's pose is known: inf if the camera is static."""
        try:
            latest = self.lookup_transform(target, _frame(picture), Time())
        except TransformException:
            return -math.inf
        return stamp_of(latest) or math.inf

    def camera_pose(self, target: str, picture: Picture) -> CameraPose:
        """At the picture's own stamp, never extrapolated."""
        link = f"TF from {_frame(picture)!r} to {target!r}"
        stamp = Time.from_msg(picture.header.stamp) if picture.stamp else Time()
        try:
            found = self.lookup_transform(target, _frame(picture), stamp)
        except ExtrapolationException:
            lag = picture.stamp - self.known_until(target, picture)
            if lag < -_MEMORY:  # what is left from before a bag looped would keep new data out
                self.clear()
            raise InputError(
                f"{link} is {lag:.2f} s behind the image: if it is only late, raise max_wait"
                if lag > 0
                else f"{link} begins after the image's stamp: stamp both by one clock"
            ) from None
        except TransformException as error:
            raise InputError(f"no {link}: {str(error).strip()}") from None
        if not picture.stamp and stamp_of(found):
            raise InputError(f"{link} moves, and the images have no stamps: stamp them")
        return CameraPose.from_transform(found.transform)


def _frame(picture: Picture) -> str:
    return str(picture.header.frame_id).lstrip("/")
