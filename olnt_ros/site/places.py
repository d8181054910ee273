"""Each track's place on the floor, and its filtered velocity."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olnt_ros.geometry.floor import Floor
from olnt_ros.geometry.kalman import correct, predict
from olnt_ros.geometry.lens import Doubles
from olnt_ros.jit import kernel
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
        self._numbers: list[int] = []
        # For each track: its covariance, its state, then its age and the time since its last place.
        self._filters = np.zeros((0, 6, 4))
        none = np.zeros((0, 5))  # so that the kernels are compiled before the first frame
        _follow(self._filters, none, floor.locate(none, (1, 1), anchor), 0.0)

    def update(self, tracks: Sequence[Track], size: tuple[int, int], dt: float) -> dict[int, Place]:
        """By track number, for those that have a place."""
        numbers = [track.number for track in tracks]
        if numbers != self._numbers:
            kept, new = dict(zip(self._numbers, self._filters)), np.zeros((6, 4))
            self._filters = np.array([kept.get(number, new) for number in numbers])
            self._numbers = numbers
        if not tracks:
            return {}
        rows = np.array([(*t.box, t.unseen if t.placed else math.nan) for t in tracks], float)
        places = _follow(
            self._filters, rows, self._floor.locate(rows, size, self._anchor), float(dt)
        )
        return {n: Place._make(row) for n, row in zip(numbers, places.tolist()) if row[0] == row[0]}


@kernel
def _follow(filters: Doubles, boxes: Doubles, found: Doubles, dt: float) -> Doubles:
    places = np.full((len(found), 9), np.nan)
    noise = np.empty((2, 2))
    for n in range(len(found)):
        covariance, state, times = filters[n, :4], filters[n, 4], filters[n, 5]
        unseen, width = boxes[n, 4], found[n, 5]
        times[1] += dt
        if math.isnan(width + unseen):
            continue
        drift = (_HIDDEN_DRIFT * width * unseen) ** 2
        noise[0, 0], noise[1, 1] = found[n, 2] + drift, found[n, 4] + drift
        noise[0, 1] = noise[1, 0] = found[n, 3]
        places[n, 0], places[n, 1] = found[n, 0], found[n, 1]
        places[n, 2], places[n, 3], places[n, 4] = noise[0, 0], noise[0, 1], noise[1, 1]
        places[n, 5], places[n, 6] = width, width * boxes[n, 3] / boxes[n, 2]

        if covariance[0, 0] == 0 or times[1] > _LONGEST_GAP:
            _start(filters[n], found[n], noise, _FIRST_SPEED * width)
            continue
        predict(state, covariance, times[1], _ACCELERATION * width**2)
        correct(state, covariance, found[n, :2], noise)
        times[0], times[1] = times[0] + times[1], 0.0
        if times[0] >= _SETTLING:
            places[n, 7], places[n, 8] = state[2], state[3]
    return places


@kernel
def _start(filter_: Doubles, position: Doubles, noise: Doubles, speed: float) -> None:
    filter_.fill(0.0)
    for axis in range(2):
        filter_[4, axis] = position[axis]
        filter_[axis, 0], filter_[axis, 1] = noise[axis, 0], noise[axis, 1]
        filter_[2 + axis, 2 + axis] = speed**2
