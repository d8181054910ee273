"""Axis-aligned boxes in float pixels; (0, 0) is the image's top-left corner."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from olnt_ros.errors import InputError

MIN_SIDE = 2.0


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, cx: float, cy: float, w: float, h: float) -> "Box":
        return cls(cx - w / 2, cy - h / 2, w, h)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def area(self) -> float:
        return self.w * self.h

    @property
    def size(self) -> float:
        """The side of a square of the same area."""
        return math.sqrt(self.w * self.h)

    def shifted(self, dx: float, dy: float) -> "Box":
        return Box(self.x + dx, self.y + dy, self.w, self.h)

    def grown(self, factor: float) -> "Box":
        """The box with both sides multiplied, about its centre."""
        return Box.around(*self.centre, self.w * factor, self.h * factor)

    def rescaled(self, sx: float, sy: float) -> "Box":
        """The same part of an image that was resized by these factors."""
        return Box(self.x * sx, self.y * sy, self.w * sx, self.h * sy)

    def intersection(self, other: "Box") -> "Box":
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.w, other.x + other.w)
        bottom = min(self.y + self.h, other.y + other.h)
        return Box(x, y, max(right - x, 0.0), max(bottom - y, 0.0))

    def clipped(self, width: float, height: float) -> "Box":
        return self.intersection(Box(0.0, 0.0, float(width), float(height)))

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self.intersection(other).area
        return shared / (self.area + other.area - shared) if shared > 0 else 0.0


class Detection(NamedTuple):
    box: Box
    score: float = 1.0
    label: str = ""


def checked_box(values: Iterable[float], width: int, height: int) -> Box:
    """The part of a user's box that lies in the image, or an error that says why there is none."""
    try:
        box = Box(*map(float, values))
    except (TypeError, ValueError):
        raise InputError(f"box {values!r} is not four numbers: give x, y, width, height") from None
    text = ",".join(f"{value:g}" for value in box)
    if not all(map(math.isfinite, box)):
        raise InputError(f"box {text} is not finite: give x, y, width, height in pixels")
    if min(box.w, box.h) < MIN_SIDE:
        raise InputError(f"box {text} is too small: give each side {MIN_SIDE:g} pixels or more")
    inside = box.clipped(width, height)
    if min(inside.w, inside.h) < MIN_SIDE:
        raise InputError(
            f"box {text} lies outside the {width}x{height} image: "
            "give x and y of its top-left corner, counted from 0"
        )
    return inside
