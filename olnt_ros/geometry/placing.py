"""Where each track is, as seen from the camera."""

import math
from collections import deque
from collections.abc import Mapping
from statistics import median
from typing import NamedTuple

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.geometry.depth import Distance
from olnt_ros.geometry.lens import Lens

Vector = tuple[float, float, float]

_VELOCITY_WINDOW = 0.5  # seconds of positions that a velocity is fitted to
_LEAST_POSITIONS = 3


class Placement(NamedTuple):
    """Vectors are in the optical frame (REP 103): x right, y down, z forward. None is unknown."""

    azimuth: float  # radians, positive to the left
    elevation: float  # radians, positive upwards
    position: Vector | None = None  # metres
    size: Vector | None = None
    velocity: Vector | None = None  # metres a second


class Placer:
    """Remembers each track's recent positions, for its velocity."""

    def __init__(self) -> None:
        self._paths: dict[int, deque[tuple[float, ...]]] = {}

    def place(
        self,
        lens: Lens,
        image_size: tuple[int, int],
        boxes: Mapping[int, Box],
        distances: Mapping[int, Distance | None],
        stamp: float,
    ) -> dict[int, Placement]:
        """By track number. A box with no ray through it is left out."""
        self._paths = {number: path for number, path in self._paths.items() if number in boxes}
        if not boxes:
            return {}
        pixels = np.array([_cross(box) for box in boxes.values()]).reshape(-1, 2)
        rays = lens.rays(pixels, image_size).reshape(-1, 5, 2).tolist()
        placements = {}
        for number, ((x, y), left, right, top, bottom) in zip(boxes, rays):
            if math.isnan(x):
                continue
            placement = Placement(-math.atan(x), -math.atan2(y, math.hypot(x, 1)))
            distance = distances.get(number)
            across, down = right[0] - left[0], bottom[1] - top[1]
            if distance and not math.isnan(across + down):
                z = distance.middle
                position = x * z, y * z, z
                placement = placement._replace(
                    position=position,
                    size=(across * z, down * z, distance.extent),
                    velocity=self._velocity(number, stamp, position),
                )
            placements[number] = placement
        return placements

    def _velocity(self, number: int, stamp: float, position: Vector) -> Vector | None:
        """The median slope between positions half a window apart: one wild depth cannot move it."""
        path = self._paths.setdefault(number, deque(maxlen=128))
        if path and stamp <= path[-1][0]:
            path.pop()
        path.append((stamp, *position))
        while len(path) > _LEAST_POSITIONS and stamp - path[0][0] > _VELOCITY_WINDOW:
            path.popleft()
        if len(path) < _LEAST_POSITIONS or stamp - path[0][0] > 3 * _VELOCITY_WINDOW:
            return None
        pairs = list(zip(path, list(path)[len(path) // 2 :]))
        x, y, z = (median((b[n] - a[n]) / (b[0] - a[0]) for a, b in pairs) for n in (1, 2, 3))
        return x, y, z


def _cross(box: Box) -> list[tuple[float, float]]:
    """The centre, then the middles of the left, right, top and bottom sides."""
    x, y = box.centre
    return [(x, y), (box.x, y), (box.x + box.w, y), (x, box.y), (x, box.y + box.h)]
