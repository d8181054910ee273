"""Fits an object's box to the blobs that it holds."""

import math
from collections.abc import Sequence

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import touches_edge, union
from olnt_ros.scene.shapes import filled_area
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.target import Target

TOLERANCE = 0.25  # the relative change of a side that needs no explanation
SIZE_MEMORY, SHARED_SIZE_MEMORY = 0.4, 1.5  # s, for an object that stands still
DOUBTED_GROWTH_MEMORY = 1.0  # s
DOUBTED_SHRINKING_TRAVEL = 3.0  # sizes
CENTRE_WEIGHT, SHARED_CENTRE_WEIGHT = 0.7, 0.35
ASPECT_MEMORY = 2.0  # s
CUT_SHORT = 0.2
SHRINKING = 0.5
USUAL_WEIGHT = 0.0
SUPPLE = 1.45
AT_ONCE = 0.8
SAME_BULK = 0.8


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


def fit_outline(
    target: Target, parts: Sequence[Box], lone: bool, moment: Moment, sizes: SizeModel
) -> bool:
    """Improve the sighting. True if the parts showed the whole object and nothing else."""
    box, extent = target.box, union(parts)
    young = max(1 / (target.size_samples + 1), 0.0 if target.number else AT_ONCE)
    stride = target.motion.speed * moment.dt
    aspect = math.log(extent.w / extent.h)
    if target.size_samples == 1:
        target.aspect = aspect
    usual = sizes.usual(box)
    norms = [usual[axis] if usual and sizes.alike[axis] else None for axis in (0, 1)]
    plausible = [_plausible(box, target.aspect, extent, axis, norms[axis]) for axis in (0, 1)]
    turned = False
    if lone and len(parts) == 1 and moment.foreground:
        if usual and not all(sizes.alike):  # This scene's objects agree in bulk but not in outline.
            bulk = filled_area(moment.foreground, extent) / usual.filled
            turned = 1 / SUPPLE < bulk < SUPPLE
        if not turned and not all(plausible):
            turned = _turned(target, extent, filled_area(moment.foreground, extent))
    target.view.turned = turned
    edges = touches_edge(extent, moment.size)
    spans, whole = [], lone
    for axis, cut in enumerate(edges):
        change = extent[axis + 2] - box[axis + 2]
        if turned or (lone and cut and change < 0.5 * box.size):
            rate, pull = AT_ONCE, 1.0
        elif plausible[axis]:
            memory = SIZE_MEMORY if lone else SHARED_SIZE_MEMORY
            rate = max(blend_rate(moment.dt + stride, memory), young)
            if change < 0:
                rate = max(rate * SHRINKING, young)
            if (norm := norms[axis]) and all(sizes.alike):
                change += USUAL_WEIGHT * (norm - extent[axis + 2])
            pull = CENTRE_WEIGHT if lone else SHARED_CENTRE_WEIGHT
        else:
            whole = False
            if change < 0:  # What stands still and shrinks is behind something, or fading.
                rate = blend_rate(stride, DOUBTED_SHRINKING_TRAVEL)
            else:  # Pieces that drift apart are not one growing object.
                rate = blend_rate(moment.dt, DOUBTED_GROWTH_MEMORY) * (len(parts) == 1)
            rate = pull = max(rate, young * lone)
        centre = box.centre[axis]
        spans.append(
            (centre + pull * (extent.centre[axis] - centre), box[axis + 2] + rate * change)
        )
    (x, w), (y, h) = spans
    target.view.sighting = Box.around(x, y, w, h)
    if lone:
        target.size_samples += 1
        rate = blend_rate(moment.dt, ASPECT_MEMORY) * (whole or stride > 0.1 * moment.dt)
        target.aspect += max(rate, young, AT_ONCE * (turned or any(edges))) * (
            aspect - target.aspect
        )
    if whole:
        target.view.doubt, target.view.clear = 1.0, True
    elif lone and extent.area < box.area and target.number:
        target.view.clear = False
    return whole


def _plausible(box: Box, aspect: float, extent: Box, axis: int, norm: float | None) -> bool:
    """Whether a side of the extent can be the object's; `norm` is its usual length, if any."""
    length, seen = box[axis + 2], extent[axis + 2]
    gradual = abs(seen - length) < TOLERANCE * max(length, box.size)
    # Going away shrinks both sides; going behind something, however slowly, shrinks one.
    due = min(extent[3 - axis], box[3 - axis]) * math.exp(-aspect if axis else aspect)
    if seen < length and due - seen > CUT_SHORT * max(due, box.size):
        return False
    if norm is None:
        return gradual
    oddness, before = abs(math.log(seen / norm)), abs(math.log(length / norm))
    return oddness < TOLERANCE or (gradual and oddness < before + 0.1)


def _turned(target: Target, extent: Box, filled: float) -> bool:
    """An object that turns or bends keeps its bulk, which neither hiding nor merging does."""
    box, bulk = target.box, filled / max(target.filled, 1.0)
    if not SAME_BULK < bulk < 1 / SAME_BULK:
        return False
    traded = min(extent.w - box.w, extent.h - box.h) < -0.1 * box.size
    traded &= max(extent.w - box.w, extent.h - box.h) > 0.1 * box.size
    return traded or abs(math.log(bulk)) < 0.5 * abs(math.log(extent.area / box.area))
