"""The rows that the steps pass to each other. A kernel handles all objects' rows in one call."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from olnt_ros.jit import kernel

Rows = NDArray[Any]
Row = Any
Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]

CELLS = 16  # on each side of a template
X, Y, LOG_W, LOG_H, VX, VY, GROWTH = range(7)
BACKGROUND, UNKNOWN, FOREGROUND = 0, 1, 255  # the values of a foreground map
EDGE = 0.004  # of the longer side: detectors stop a little short of it
SAME_OBJECT = 0.5  # the overlap at which two boxes show one object
GOING = 0.2  # sizes/s


class Stage(IntEnum):
    TENTATIVE = 0
    TRACKED = 1
    OCCLUDED = 2
    LOST = 3
    ENDED = 4


def _row(**fields: Any) -> "np.dtype[Any]":
    return np.dtype(list(fields.items()), align=True)


STATE = _row(
    mean=(float, 7),  # centre, log size, velocity against the background, and rate of log size
    covariance=(float, (7, 7)),
    box=(float, 4),  # the mean as x, y, w, h
    carried=(float, 2),  # the background's own velocity there, while the camera turns
    speed=float,  # sizes/s
    pace=float,  # how much faster than the clock things happen to a fast object
    agility=float,  # the variance that its velocity gains in a second, in sizes
    existence=float,  # the log odds that this is an object of its own
    stage=int,
    placed=bool,
    chosen=bool,
    tracker_only=bool,  # it is chosen, and no detector helps its tracker
    from_motion=bool,
    departed=bool,  # it has walked out of a still camera's view
    age=float,
    unseen=float,  # seconds since anything measured it
    undetected=float,  # seconds since a detection did; infinite if none ever has
    detected_sides=(float, 2),
    bulk=float,  # the area of foreground in its blobs, when it has them to itself
    solitary=float,  # seconds for which it has had its blobs to itself
    divided=float,  # lengths that it has travelled while its blobs showed several bodies
    origin=(float, 4),  # its centre and sides when it appeared
    travel=float,  # the farthest that it has been from there, in sizes
    cover=float,  # the share of its box that lies in those of objects in sight
    quality=float,  # of its latest measurement, 0..1
    template=(np.float32, (4, CELLS, CELLS)),  # blue, green, red, and how surely a cell is its own
    density=float,  # the share of its box that it fills
    agreement=float,  # of the template with a frame, as it usually is
    views=float,  # that the template has learned
)

# Where the pixels, or the object's own tracker, put an object. Shares are of its silhouette.
PLACEMENT = _row(
    box=(float, 4),
    noise=float,  # of the centre, in sides
    sized=bool,  # a tracker has measured the size too
    visible=float,  # the share that shows, and that no other object explains better
    moving=float,  # the share that is not known to be background
    alone=float,  # the share that shows, and that no other object could explain
    likeness=float,  # of its colours, where 1 is usual
    seen=bool,
    judged=bool,  # the ground under it is known
    recognised=bool,  # by the identity of a chosen object
    backed=bool,  # by the foreground
)

DETECTION = _row(
    box=(float, 4),
    noise=(float, 4),  # of the left, top, right and bottom side, in sides; infinite if hidden
    evidence=float,  # its score's log odds less the source's usual; for a blob, -1 to 1
    strong=bool,  # it may start a track
    label=int,  # 0 for no class
    owner=int,  # the object whose pixels these are, or -1
    lone=bool,  # no other object shares its blobs
    division=float,  # what each second adds to `divided`, if they show several bodies
    reshaped=bool,  # the box is no step on from the owner's last: it has split or turned
    usual=(float, 2),  # the sides of this scene's objects there, or 0 if they are not alike
    bulk=float,  # the area of foreground in it, or 0 if that is not all the owner's
)


@kernel
def shared_area(first: Numbers, second: Numbers) -> float:
    across = min(first[0] + first[2], second[0] + second[2]) - max(first[0], second[0])
    down = min(first[1] + first[3], second[1] + second[3]) - max(first[1], second[1])
    return max(across, 0.0) * max(down, 0.0)


@kernel
def covered(box: Numbers, by: Numbers) -> float:
    """The share of `box` that lies in `by`."""
    return shared_area(box, by) / (box[2] * box[3])


@kernel
def overlap(first: Numbers, second: Numbers) -> float:
    shared = shared_area(first, second)
    return shared / (first[2] * first[3] + second[2] * second[3] - shared)


@kernel
def size_of(box: Numbers) -> float:
    return np.sqrt(box[2] * box[3])


@kernel
def at_edge(box: Numbers, view: Numbers, axis: int) -> bool:
    """Whether the image's edge cuts the box along this axis."""
    margin = EDGE * max(view[2], view[3])
    return box[axis] < margin or box[axis] + box[axis + 2] > view[axis + 2] - margin
