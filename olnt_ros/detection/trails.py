"""Blobs followed from frame to frame, just well enough to know whether they get anywhere."""

from typing import Any

import numpy as np

from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.regions import Row, Table
from olnt_ros.jit import kernel

_REACH = 3  # pixels between a blob and the one that it continues
_OUTLINE_MEMORY, _SPEED_MEMORY = 1.0, 0.3  # s


@kernel
def follow_trails(
    blobs: Table, last: Table, shape: tuple[int, int], dt: float, p: Parameters
) -> None:
    """Each blob continues the trail of the last frame's blob that it overlaps most."""
    for blob in blobs:
        box, most, parent = blob.box, 0.0, -1
        for j in range(len(last)):
            other = last[j].box
            down = min(box[3], other[3]) - max(box[1], other[1]) + _REACH
            across = min(box[2], other[2]) - max(box[0], other[0]) + _REACH
            if down > 0 and across * down > most:
                most, parent = across * down, j
        for k in range(4):
            blob.origin[k] = box[k] if parent < 0 else last[parent].origin[k]
            blob.extent[k] = box[k] if parent < 0 else last[parent].extent[k]
        blob.usual_outline = blob.outline
        if parent >= 0:
            _inherit(blob, last[parent], dt)
        blob.age += dt
        blob.admitted |= blob.ignored < 0.5
        _note_travel(blob, shape, dt, p)


@kernel
def _inherit(blob: Row, parent: Row, dt: float) -> None:
    blob.age, blob.confined_for = parent.age, parent.confined_for
    blob.travelled, blob.admitted = parent.travelled, parent.admitted
    blob.uncovering = parent.uncovering - dt
    kept = np.exp(-dt / _OUTLINE_MEMORY)
    blob.usual_outline += kept * (parent.usual_outline - blob.outline)
    box = blob.box
    step = np.hypot(_shift(box, parent.box, np.int64(0)), _shift(box, parent.box, np.int64(1)))
    speed = step / (dt * max(box[2] - box[0], box[3] - box[1]))
    blob.speed = speed + (1 - min(dt / min(blob.age, _SPEED_MEMORY), 1.0)) * (parent.speed - speed)


@kernel
def _shift(box: Row, before: Row, axis: Any) -> float:
    """How far both sides have moved one way, which growing, splitting and merging do not cause."""
    near, far = box[axis] - before[axis], box[axis + 2] - before[axis + 2]
    return max(min(near, far), -max(near, far), 0.0)


@kernel
def _note_travel(blob: Row, shape: tuple[int, int], dt: float, p: Parameters) -> None:
    box = blob.box
    blob.confined_for += dt
    for k in range(4):
        if (box[k] - blob.extent[k]) * (-1 if k < 2 else 1) > 1:
            blob.extent[k], blob.confined_for = box[k], 0
    enough = max(p.travel * max(box[2] - box[0], box[3] - box[1]), 3.0)
    for k in range(2):
        near, far = box[k] - blob.origin[k], box[k + 2] - blob.origin[k + 2]
        side = shape[1 - k]
        margin = side // 20  # shake hides some of the border
        entering = box[k] <= margin and far >= enough
        entering |= box[k + 2] >= side - margin and near <= -enough
        blob.travelled |= entering or _shift(box, blob.origin, k) >= enough
    # Gusts travel through leaves too, but give them no outline that the background lacks.
    if blob.usual_outline <= p.object_outline:
        blob.travelled = False
        for k in range(4):
            blob.origin[k] = box[k]
