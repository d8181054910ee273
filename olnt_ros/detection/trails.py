"""Blobs followed from frame to frame, just well enough to know whether they get anywhere."""

import numpy as np

from olnt_ros.clock import blend_rate
from olnt_ros.detection.regions import Flags, Integers
from olnt_ros.frames import Floats
from olnt_ros.jit import kernel

_TRAVEL = 0.3  # of a blob's longer side
_DISTINCT = 0.55  # share of a blob's outline that is in the frame
_OUTLINE_SECONDS = 1.0
_REACH = 3  # pixels between a blob and the one that it continues

# Columns of a trail: its first bounds, the bounds of all that it has covered, and the rest.
_FIRST, _HULL = 0, 4
_AGE, _CONFINED_FOR, _OUTLINE, _TRAVELLED, _ADMITTED, _COLUMNS = range(8, 14)


class Trails:
    def __init__(self, size: tuple[int, int], first_are_objects: bool) -> None:
        self._size = size
        self._bounds = np.zeros((0, 4), np.int64)
        self._trails = np.zeros((0, _COLUMNS), np.float32)
        self._all_travelled = first_are_objects

    def follow(
        self, bounds: Integers, outline: Floats, ignored: Floats, dt: float
    ) -> tuple[Floats, Floats, Flags, Flags, Flags]:
        """The last five fields of `Facts`."""
        trails = np.zeros((len(bounds), _COLUMNS), np.float32)
        _inherit(bounds, outline, self._bounds, self._trails, trails)
        if self._all_travelled:
            trails[:, _TRAVELLED], self._all_travelled = 1, False
        _advance(bounds, outline, ignored, dt, blend_rate(dt, _OUTLINE_SECONDS), self._size, trails)
        self._bounds, self._trails = bounds, trails
        age, confined_for, outline, travelled, admitted = trails.T[_AGE:]
        return age, confined_for, outline > _DISTINCT, travelled > 0, admitted > 0


@kernel
def _inherit(
    bounds: Integers, outline: Floats, last_bounds: Integers, last_trails: Floats, trails: Floats
) -> None:
    """Each blob continues the trail of the last frame's blob that it overlaps most."""
    for i in range(len(bounds)):
        box = bounds[i]
        most, parent = 0, -1
        for j in range(len(last_bounds)):
            down = min(box[3], last_bounds[j, 3]) - max(box[1], last_bounds[j, 1]) + _REACH
            if down > 0:
                across = min(box[2], last_bounds[j, 2]) - max(box[0], last_bounds[j, 0]) + _REACH
                if across * down > most:
                    most, parent = across * down, j
        if parent < 0:
            trails[i, _OUTLINE] = outline[i]
            for k in range(4):
                trails[i, _FIRST + k] = trails[i, _HULL + k] = box[k]
        else:
            for k in range(_COLUMNS):
                trails[i, k] = last_trails[parent, k]


@kernel
def _advance(
    bounds: Integers,
    outline: Floats,
    ignored: Floats,
    dt: float,
    rate: float,
    size: tuple[int, int],
    trails: Floats,
) -> None:
    for i in range(len(bounds)):
        box, trail = bounds[i], trails[i]
        trail[_AGE] += dt
        trail[_CONFINED_FOR] += dt
        trail[_OUTLINE] += rate * (outline[i] - trail[_OUTLINE])
        if ignored[i] < 0.5:
            trail[_ADMITTED] = 1
        for k in range(4):
            if (box[k] - trail[_HULL + k]) * (-1 if k < 2 else 1) > 1:
                trail[_HULL + k], trail[_CONFINED_FOR] = box[k], 0
        # Growing, shrinking, splitting and merging never move opposite sides the same way.
        enough = max(_TRAVEL * max(box[2] - box[0], box[3] - box[1]), 3.0)
        for k in range(2):
            near, far = box[k] - trail[_FIRST + k], box[k + 2] - trail[_FIRST + k + 2]
            margin = size[k] // 20  # shake hides some of the border
            entering = box[k] <= margin and far >= enough
            entering |= box[k + 2] >= size[k] - margin and near <= -enough
            if entering or min(near, far) >= enough or max(near, far) <= -enough:
                trail[_TRAVELLED] = 1
        # Gusts travel through leaves too, but give them no outline that the reference lacks.
        if trail[_OUTLINE] <= _DISTINCT:
            trail[_TRAVELLED] = 0
            for k in range(4):
                trail[_FIRST + k] = box[k]
