"""Fits an object's box to the blobs that it holds."""

import math
from collections.abc import Sequence

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import union
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.target import Target

SIZE_MEMORY = 0.4  # s
SHARED_SIZE_MEMORY = 1.5
DOUBTED_GROWTH_MEMORY = 1.0
DOUBTED_SHRINKING_TRAVEL = 3.0  # sizes
TOLERANCE = 0.25
CENTRE_WEIGHT = 0.7
SHARED_CENTRE_WEIGHT = 0.35
EDGE = 3.0  # pixels


def own_part(blob: Box, own: Box, others: Sequence[Box]) -> Box:
    """A side of a shared blob says where the object that is outermost on that side ends."""
    if not others:
        return blob
    rest = union(others)
    left = blob.x if own.x <= rest.x else max(own.x, blob.x)
    top = blob.y if own.y <= rest.y else max(own.y, blob.y)
    right, bottom = blob.x + blob.w, blob.y + blob.h
    if own.x + own.w < rest.x + rest.w:
        right = min(right, own.x + own.w)
    if own.y + own.h < rest.y + rest.h:
        bottom = min(bottom, own.y + own.h)
    return Box(left, top, right - left, bottom - top)


def at_edge(box: Box, image_size: tuple[int, int], axis: int) -> bool:
    return box[axis] < EDGE or box[axis] + box[axis + 2] > image_size[axis] - EDGE


def fit_outline(
    target: Target, box: Box, parts: Sequence[Box], lone: bool, moment: Moment, sizes: SizeModel
) -> tuple[Box, bool]:
    """The better box, and whether the parts showed the whole object and nothing else."""
    extent = union(parts)
    usual = sizes.usual(box)
    young = max(1 / (target.size_samples + 1), 0.0 if target.number else 0.8)
    dw, dh = extent.w - box.w, extent.h - box.h
    # An object that turns trades width for height, which neither hiding nor merging does.
    turning = dw * dh < 0 and min(abs(dw), abs(dh)) > 0.12 * box.size
    turning = turning and 0.6 < extent.area / box.area < 1.6
    spans, whole = [], lone
    for axis, change in enumerate((dw, dh)):
        length, seen = box[axis + 2], extent[axis + 2]
        plausible = abs(change) < TOLERANCE * max(length, box.size)
        if usual and sizes.alike[axis]:
            oddness, before = (abs(math.log(value / usual[axis])) for value in (seen, length))
            plausible = oddness < TOLERANCE or (plausible and oddness < before + 0.1)
        entering = at_edge(extent, moment.size, axis)
        if lone and (turning or (entering and change < 0.5 * box.size)):
            rate, pull = 0.8, 1.0
        elif plausible:
            rate = max(blend_rate(moment.dt, SIZE_MEMORY if lone else SHARED_SIZE_MEMORY), young)
            pull = CENTRE_WEIGHT if lone else SHARED_CENTRE_WEIGHT
        else:
            whole = False
            if change < 0:  # What stands still and shrinks is behind something, or fading.
                rate = blend_rate(target.motion.speed * moment.dt, DOUBTED_SHRINKING_TRAVEL)
            else:  # Pieces that drift apart are not one growing object.
                rate = blend_rate(moment.dt, DOUBTED_GROWTH_MEMORY) * (len(parts) == 1)
            rate = pull = max(rate, young * lone)
        centre = box.centre[axis]
        spans.append((centre + pull * (extent.centre[axis] - centre), length + rate * change))
    (x, w), (y, h) = spans
    return Box.around(x, y, w, h), whole
