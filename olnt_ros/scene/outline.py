"""Fits an object's box to the blobs that it holds."""

import math
from collections.abc import Sequence

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import touches_edge, union
from olnt_ros.scene.shapes import filled_area
from olnt_ros.scene.sizes import SizeModel, Usual
from olnt_ros.scene.target import Target

TOLERANCE = 0.25  # the relative change of a side that needs no explanation
SIZE_MEMORY, SHARED_SIZE_MEMORY = 0.4, 1.5  # s, for an object that stands still
DOUBTED_GROWTH_MEMORY = 1.0  # s
DOUBTED_SHRINKING_TRAVEL = 3.0  # sizes
CENTRE_WEIGHT = 0.5
ASPECT_MEMORY = 2.0  # s
CUT_SHORT = 0.2  # the share of a side whose loss means that it is hidden
SHRINKING = 0.75  # as fast as growing: a blob loses a part more often than it gains one
MOST_PROOF, LEAST_MISFIT = 3.0, 0.3  # sizes
IDLE_MISFIT = 0.4  # sizes/s, against an outline with little proof
ODD_AREA = 1.6  # against the usual
AT_ONCE = 0.8
SAME_BULK, USUAL_BULK = 1.25, 1.45  # factors on its own filled area, and on the scene's usual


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
    view, box, extent = target.view, target.box, union(parts)
    aspect, edges = math.log(extent.w / extent.h), touches_edge(extent, moment.size)
    if target.size_samples == 1:
        target.aspect = aspect
    usual = sizes.usual(box)
    norms = [usual[axis] if usual and sizes.alike[axis] else None for axis in (0, 1)]
    plausible = [_plausible(box, target.aspect, extent, axis, norms[axis]) for axis in (0, 1)]
    supple = usual if None in norms else None  # objects of one bulk, but of no one outline
    if lone and len(parts) == 1 and moment.foreground and (supple or not all(plausible)):
        filled = filled_area(moment.foreground, extent)
        view.turned = supple is not None and 1 / USUAL_BULK < filled / supple.filled < USUAL_BULK
        view.turned |= not all(plausible) and _turned(target, extent, filled)

    young = max(1 / (target.size_samples + 1), 0.0 if target.number else AT_ONCE)
    spans, whole = [], lone
    for axis, cut in enumerate(edges):
        change = extent[axis + 2] - box[axis + 2]
        if view.turned or (lone and cut and change < 0.5 * box.size):
            rate, pull = AT_ONCE, 1.0
        elif plausible[axis]:
            rate = max(_usual_rate(target, change, lone, moment.dt), young)
            pull = CENTRE_WEIGHT
        else:
            whole = False
            rate = pull = max(_doubted_rate(target, change, len(parts), moment.dt), young * lone)
        centre = box.centre[axis]
        centre += pull * (extent.centre[axis] - centre)
        spans.append((centre, box[axis + 2] + rate * change))
    (x, w), (y, h) = spans
    view.sighting = Box.around(x, y, w, h)

    if lone:
        target.size_samples += 1
        rate = blend_rate(moment.dt * target.pace, ASPECT_MEMORY) * (
            whole or target.motion.speed > 0.1
        )
        rate = max(rate, young, AT_ONCE * (view.turned or any(edges)))
        target.aspect += rate * (aspect - target.aspect)
    if lone and _disproved(target, parts, whole, usual, moment.dt):
        target.reshape(extent, moment)
        return False
    if whole:
        view.doubt, view.clear = 1.0, True
    elif lone and extent.area < box.area and target.number:
        view.clear = False
    return whole


def _disproved(
    target: Target, parts: Sequence[Box], whole: bool, usual: Usual | None, dt: float
) -> bool:
    """An outline earns proof while blobs bear it out, and withstands others in proportion."""
    box, doubts = target.box, target.doubts
    way = abs(target.motion.velocity) * dt / min(box.size, union(parts).size)
    if whole and len(parts) == 1:
        target.proof, doubts.misfit = min(target.proof + way, MOST_PROOF), 0.0
    elif not whole and not (usual and 1 / ODD_AREA < box.area / (usual.w * usual.h) < ODD_AREA):
        doubts.misfit += way + IDLE_MISFIT * dt * (target.proof < 1)
    return doubts.misfit > LEAST_MISFIT + target.proof / 2


def _usual_rate(target: Target, change: float, lone: bool, dt: float) -> float:
    """The faster an object goes, the faster perspective can change its size."""
    rate = blend_rate(dt * (1 + target.motion.speed), SIZE_MEMORY if lone else SHARED_SIZE_MEMORY)
    return rate * SHRINKING if change < 0 else rate


def _doubted_rate(target: Target, change: float, parts: int, dt: float) -> float:
    if change < 0:  # What stands still and shrinks is behind something, or fading.
        return blend_rate(target.motion.speed * dt, DOUBTED_SHRINKING_TRAVEL)
    # Pieces that drift apart are not one growing object.
    return blend_rate(dt * target.pace, DOUBTED_GROWTH_MEMORY) if parts == 1 else 0.0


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
    if not 1 / SAME_BULK < bulk < SAME_BULK:
        return False
    traded = min(extent.w - box.w, extent.h - box.h) < -0.1 * box.size
    traded &= max(extent.w - box.w, extent.h - box.h) > 0.1 * box.size
    return traded or abs(math.log(bulk)) < 0.5 * abs(math.log(extent.area / box.area))
