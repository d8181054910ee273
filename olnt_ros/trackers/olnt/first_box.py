"""Grows a first box that is too small to its whole object (OLNT section IV.A, Table I).

The classifier alone finds only what resembles the inside of the box, so it misses a walker's head
and legs. The barrier distance finds whatever the surroundings enclose, of any colour.
"""

import math
from typing import Any

import cv2
import numpy as np

from olnt_ros.barrier import barrier_distances
from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap, sample_patch
from olnt_ros.trackers.grid import covered_cells
from olnt_ros.trackers.olnt.signature import LABEL_THRESHOLD, fit_box
from olnt_ros.trackers.olnt.window import ClassifiedWindow

REACH, CELLS = 2.4, 64  # the object is sought in this many box sides, on this many cells
POSTERIOR_WEIGHT = 0.3  # beside the barrier distance, which is 0 in the background and 1 inside
FLOOR = 0.17  # OLNT's δ
MAX_BARRIER, MAX_CLUTTER = 0.25, 0.13  # around an object that stands clear, relative to its own
OVERHANG = 0.03  # of a side: the object must pass two opposite edges of the box by this much
MAX_OFFSET = 0.14  # of the longer side, between the centres of box and object
MIN_GROWTH, MAX_GROWTH = 1.12, 1.8  # a box that is 40% short needs 1.67


def whole_object(frame: Frame, window: ClassifiedWindow, box: Box) -> Box:
    """`box`, or a larger one of the same aspect if the object plainly goes on beyond it.

    The aspect is kept because a person's width changes with each step, and their box's does not.
    """
    region = box.grown(REACH)
    patch = sample_patch(frame, region, 2 * CELLS, 2 * CELLS)
    cells: Any = cv2.resize(patch, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    barrier = barrier_distances(cells.transpose(2, 0, 1)).astype(np.float32)
    inside, outside = (
        np.quantile(barrier[covered_cells(box, region, CELLS)], 0.75),
        np.median(barrier),
    )
    salience = (barrier - outside) / (max(float(inside - outside), 0.0) + 1)
    posterior = window.map.resampled(region, CELLS, CELLS)
    odds = salience - 0.5 + POSTERIOR_WEIGHT * (posterior - 0.5)
    extent = fit_box(PlacedMap((LABEL_THRESHOLD + odds).astype(np.float32), region), box, FLOOR)
    if extent is None or window.clutter(extent) > MAX_CLUTTER:
        return box
    around = np.ones(barrier.shape, bool)
    around[covered_cells(extent, region, CELLS)] = False
    if barrier[around].sum() >= MAX_BARRIER * inside * around.sum():
        return box
    # A box that is off the object's centre was meant for a part of it, such as a face.
    if math.dist(box.centre, extent.centre) > MAX_OFFSET * max(box.w, box.h):
        return box
    # The longer side decides, since arms and legs swing out sideways.
    wider, taller = (
        _growth(box.x, box.w, extent.x, extent.w),
        _growth(box.y, box.h, extent.y, extent.h),
    )
    growth = wider if box.w > box.h else taller
    if not MIN_GROWTH < growth < MAX_GROWTH:
        return box
    return Box.around(*extent.centre, growth * box.w, growth * box.h)


def _growth(start: float, side: float, object_start: float, object_side: float) -> float:
    """Along one axis. What passes one edge alone is a shadow or a neighbour, or a face's body."""
    overhang = min(start - object_start, object_start + object_side - start - side)
    return object_side / side if overhang > OVERHANG * side else 1.0
