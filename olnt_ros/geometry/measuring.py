"""One frame's measurement of where an object is, from its depth or from its foot on the floor."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError
from olnt_ros.geometry.depth import Distance
from olnt_ros.geometry.lens import Doubles, Lens
from olnt_ros.geometry.pose import CameraPose

Pair = tuple[float, float]  # along the image's x and y

_BORDER = 0.01  # of the image's side: a box this near to the border is cut off by it
_LOWEST_DIP = math.radians(2)  # of a foot below the horizon; there 0.5° of tilt is 25% of range

# Standard deviations.
_BOX_NOISE = 0.05  # of a box's side
_RAY_NOISE = 0.005  # radians, from the calibration and the camera's pose
_DEPTH_NOISE = 0.02  # metres
_STEREO_NOISE = 0.004  # metres more, times the square of the range
_FLOOR_NOISE = 0.02  # metres of unevenness


class BoxRays(NamedTuple):
    """The rays of a box, as x/z and y/z. All but the first are of its part in the image."""

    bearing: Pair
    centre: Pair
    sides: Sequence[Pair]  # the middles of the left, top, right and bottom
    cut: Sequence[bool]  # for each side, whether the image's border or something nearer is there

    def span(self, axis: int) -> float:
        return self.sides[axis + 2][axis] - self.sides[axis][axis]

    def is_whole(self, axis: int) -> bool:
        return not (self.cut[axis] or self.cut[axis + 2])

    def flanked(self, hidden: Sequence[bool]) -> "BoxRays":
        """With something nearer at its left or right, which pushes a box aside as it advances."""
        left, top, right, bottom = self.cut
        return self._replace(cut=(left or hidden[0], top, right or hidden[1], bottom))

    def middle(self, axis: int, span: float) -> float:
        """Where the object's middle is if it spans this much, though one side be cut off."""
        if self.cut[axis] == self.cut[axis + 2]:
            return self.centre[axis]
        beyond = max(span - self.span(axis), 0) / 2
        return self.centre[axis] + (-beyond if self.cut[axis] else beyond)


class PositionMeasurement(NamedTuple):
    """In the optical frame, in metres."""

    position: Doubles
    covariance: Doubles
    extent: float  # along the view


def box_rays(lens: Lens, image_size: tuple[int, int], boxes: Sequence[Box]) -> list[BoxRays]:
    if not boxes:
        return []
    pixels, cuts = [], []
    width, height = image_size
    for box in boxes:
        inside = box.clipped(width, height)
        (x, y), left, top = inside.centre, inside.x, inside.y
        right, bottom = left + inside.w, top + inside.h
        pixels += [box.centre, (x, y), (left, y), (x, top), (right, y), (x, bottom)]
        margins = left / width, top / height, 1 - right / width, 1 - bottom / height
        cuts.append([margin < _BORDER for margin in margins])
    rays: Any = lens.rays(np.array(pixels, float), image_size).reshape(-1, 6, 2).tolist()
    return [BoxRays(ray[0], ray[1], ray[2:], cut) for ray, cut in zip(rays, cuts)]


def depth_noise(distance: float) -> float:
    return _DEPTH_NOISE + _STEREO_NOISE * distance**2


def from_depth(rays: BoxRays, distance: Distance, size: Pair) -> PositionMeasurement:
    """The middle of the visible surface. `size` is the object's as known so far, or zeros."""
    z = distance.middle
    x, y = (rays.middle(axis, size[axis] / z) for axis in (0, 1))
    # Whatever hides a part of an object also shifts its box.
    deviations = [z * _ray_noise(rays, axis, distance.hidden) for axis in (0, 1)]
    spread = np.array([[1, 0, x], [0, 1, y], [0, 0, 1]]) * [*deviations, depth_noise(z)]
    return PositionMeasurement(np.array([x * z, y * z, z]), spread @ spread.T, distance.extent)


def from_floor(rays: BoxRays, camera: CameraPose, size: Pair) -> PositionMeasurement:
    """The foot, on the plane z = 0 of the frame that `camera` is given in."""
    up, height = camera.rotation[2], camera.translation[2]
    if height <= 0:
        raise InputError(f"the camera is at z = {height:.2f} m, not above the floor")
    sides = np.column_stack([rays.sides, np.ones(4)])
    dips = -(sides @ up) / np.linalg.norm(sides, axis=1)
    # The side that gravity points to, so that the camera may be mounted any way up.
    side = int(np.argmax([up[0], up[1], -up[0], -up[1]]))
    if rays.cut[side]:
        raise InputError("the foot is cut off by the image's border")
    if dips[side] < math.sin(_LOWEST_DIP):
        raise InputError("the foot is too near the horizon")
    ray, across = sides[side], 1 - side % 2
    z = -height / (ray @ up)
    ray[across] += rays.middle(across, size[across] / z) - rays.centre[across]
    z = -height / (ray @ up)
    # An object keeps its size in metres. A box that implies another is partly hidden, or loose.
    changes = [abs(rays.span(a) * z / size[a] - 1) for a in (0, 1) if size[a] and rays.is_whole(a)]
    misfit = 2 * max(max(changes, default=0) - _BOX_NOISE, 0)
    # An error in the ray moves the foot along the floor.
    along_floor = np.eye(3) - np.outer(ray, up) / (ray @ up)
    deviations = [z * _ray_noise(rays, a, misfit) / (1 if a == across else 2) for a in (0, 1)]
    spread = np.column_stack([along_floor[:, :2] * deviations, _FLOOR_NOISE * up])
    return PositionMeasurement(ray * z, spread @ spread.T, rays.span(across) * z)


def _ray_noise(rays: BoxRays, axis: int, more: float) -> float:
    """`more` is a share of the box's side."""
    share = _BOX_NOISE * (1 if rays.is_whole(axis) else 3) + more
    return math.hypot(share * rays.span(axis), _RAY_NOISE)
