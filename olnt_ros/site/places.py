"""Each track's place on the floor, and its filtered velocity."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olnt_ros.geometry import kalman
from olnt_ros.geometry.floor import Floor
from olnt_ros.scene import Track

# Lengths are in widths of the object, so that one filter suits a car and a fly.
_ACCELERATION = 0.5  # widths² / s³
_FIRST_SPEED = 20.0  # widths a second
_HIDDEN_DRIFT = 1.0  # widths a second
_SETTLING = 0.25  # seconds before a velocity is reported
_LONGEST_GAP = 2.0  # seconds without a place, after which the filter starts again


class Place(NamedTuple):
    """In metres and seconds. The position is this frame's own, so it does not lag."""

    x: float
    y: float
    xx: float  # the position's covariance
    xy: float
    yy: float
    width: float
    height: float  # as if the box stood upright, facing the camera
    vx: float  # NaN at first
    vy: float

    @property
    def speed(self) -> float:
        return math.hypot(self.vx, self.vy)


class FloorTracker:
    def __init__(self, floor: Floor, anchor: str) -> None:
        self._floor, self._anchor = floor, anchor
        # By track number: its filter, and when that last took a place.
        self._filters: dict[int, tuple[kalman.ConstantVelocity, float]] = {}
        kalman.warm_up()
        self.update([], (1, 1), 0.0)  # compiles the floor's kernel before the first frame

    def update(
        self, tracks: Sequence[Track], size: tuple[int, int], time: float
    ) -> dict[int, Place]:
        """By track number, for those that have a place."""
        self._filters = {n: f for n, f in self._filters.items() if time - f[1] <= _LONGEST_GAP}
        placed = [track for track in tracks if track.placed]
        boxes = np.array([side for track in placed for side in track.box], float).reshape(-1, 4)
        located = self._floor.locate(boxes, size, self._anchor).tolist()
        return {
            track.number: self._follow(track, time, *row)
            for track, row in zip(placed, located)
            if not math.isnan(row[0])
        }

    def _follow(
        self,
        track: Track,
        time: float,
        x: float,
        y: float,
        xx: float,
        xy: float,
        yy: float,
        width: float,
    ) -> Place:
        drift = (_HIDDEN_DRIFT * width * track.unseen) ** 2
        xx, yy = xx + drift, yy + drift
        motion, last = self._filters.get(track.number, (None, time))
        if motion:
            motion.follow_on_plane(time - last, x, y, xx, xy, yy)
        else:
            noise = (xx, xy), (xy, yy)
            motion = kalman.ConstantVelocity(
                (x, y), noise, _ACCELERATION * width**2, _FIRST_SPEED * width
            )
        self._filters[track.number] = motion, time
        velocity = motion.state.tolist()[2:] if motion.age >= _SETTLING else (math.nan, math.nan)
        return Place(x, y, xx, xy, yy, width, width * track.box.h / track.box.w, *velocity)
