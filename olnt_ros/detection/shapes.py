"""From each pixel's change to a mask of solid shapes."""

from typing import Any

import cv2
import numpy as np

from olnt_ros.detection.background import TOLERANCE
from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.regions import (
    AREA,
    Integers,
    Regions,
    connected_regions,
    fill,
)
from olnt_ros.detection.shadows import SHADOW
from olnt_ros.frames import Frame
from olnt_ros.jit import kernel

_MIN_PAIR_AREA = 100
_CERTAIN = 6 * TOLERANCE  # such a pixel needs no support from its neighbours


def threshold(change: Frame, peak: Frame, shadows: Frame, p: Parameters) -> Frame:
    """255 where a pixel and its neighbours have changed, unless by blur or a shadow."""
    votes = np.empty_like(change)
    _vote(change.ravel(), peak.ravel(), shadows.ravel(), p.record, votes.ravel())
    mask: Any = cv2.blur(votes, (3, 3))
    _elect(change.ravel(), shadows.ravel(), p.record, mask.ravel())
    return mask


def solid_shapes(mask: Frame, regions: Regions, change: Frame, p: Parameters) -> Regions:
    """Part the mask's regions at necks and fill their holes and dents, in place."""
    if _cut_necks(*regions, p.record, mask):
        regions = connected_regions(mask)
    _close_gaps(*regions, change, p.record, mask)
    return connected_regions(mask)


@kernel
def _vote(change: Frame, peak: Frame, shadows: Frame, p: Parameters, votes: Frame) -> None:
    halo = np.uint16(4 * p.halo)
    for i in range(len(votes)):
        counts = np.uint16(change[i] * halo) >= np.uint16(4 * np.uint16(peak[i]))
        counts &= shadows[i] != SHADOW
        votes[i] = min(change[i], np.uint8(2 * TOLERANCE)) if counts else np.uint8(0)


@kernel
def _elect(change: Frame, shadows: Frame, p: Parameters, votes: Frame) -> None:
    """Replace each mean vote by 0 or 255."""
    majority = np.uint8(p.majority * TOLERANCE)
    for i in range(len(votes)):
        certain = (change[i] > np.uint8(_CERTAIN)) & (shadows[i] != SHADOW)
        votes[i] = np.uint8(255) if (votes[i] > majority) | certain else np.uint8(0)


@kernel
def _close_gaps(
    runs: Integers, shapes: Integers, change: Frame, p: Parameters, mask: Frame
) -> None:
    """A closing that grows with each shape: fills gaps along the rows, then along the columns."""
    enclosed = np.zeros(mask.shape, np.uint8)  # gaps to fill if their columns are closed too
    above = np.zeros(mask.shape[1], np.int64)  # each column's latest run, counted from 1
    for i in range(len(runs)):
        y, start, end, k = runs[i, 0], runs[i, 1], runs[i, 2], runs[i, 3]
        if i > 0 and runs[i - 1, 0] == y and runs[i - 1, 3] == k:
            left = runs[i - 1, 2]
            gap = _gap(change[y : y + 1, left:start], shapes, k, k, p)
            if gap <= p.hole:
                fill(mask if gap <= p.dent else enclosed, y, left, start, np.uint8(255))
        for x in range(start, end):
            j, above[x] = above[x] - 1, i + 1
            top = runs[j, 0] + 1
            if top < y and j >= 0:
                gap = _gap(change[top:y, x : x + 1], shapes, k, runs[j, 3], p)
                for v in range(top, y if gap <= p.hole else top):
                    mask[v, x] |= 255 if gap <= p.dent else enclosed[v, x]


@kernel
def _gap(between: Frame, shapes: Integers, first: int, second: int, p: Parameters) -> float:
    """Its length against the larger shape's size. It counts for less if it has changed a little.

    Such a gap may be camouflage, and only that ties a fragment to the shape above or below it.
    """
    large = max(shapes[first, AREA], shapes[second, AREA])
    small = min(shapes[first, AREA], shapes[second, AREA])
    length = between.size / np.sqrt(large)
    if length > 1 or (first != second and small >= p.fragment * large):
        return np.inf
    total = 0
    for y in range(between.shape[0]):
        for x in range(between.shape[1]):
            total += min(between[y, x], TOLERANCE)
    strength = total / between.size / TOLERANCE
    if first != second and strength < p.camouflage:
        return np.inf
    return length / (1 + p.changed_gap * strength**2)


@kernel
def _cut_necks(runs: Integers, shapes: Integers, p: Parameters, mask: Frame) -> bool:
    """Clear the columns and rows in which something thin joins two bodies of like thickness."""
    # Each shape has a stretch of `profile` for its columns, then one for its rows.
    offsets, total = np.zeros((len(shapes), 2), np.int64), 0
    for k in range(len(shapes)):
        for axis in range(2):
            offsets[k, axis] = total - shapes[k, axis]
            total += shapes[k, axis + 2] - shapes[k, axis]
    profile = _thicknesses(runs, offsets, total, mask)
    found = False
    for k in range(len(shapes)):
        for axis in range(2):
            start, end = offsets[k, axis] + shapes[k, axis], offsets[k, axis] + shapes[k, axis + 2]
            found |= _mark_necks(profile[start:end], p) and shapes[k, AREA] > _MIN_PAIR_AREA
    for i in range(len(runs) * found):
        y, k = runs[i, 0], runs[i, 3]
        for x in range(runs[i, 1], runs[i, 2] if shapes[k, AREA] > _MIN_PAIR_AREA else 0):
            if not (profile[offsets[k, 0] + x] and profile[offsets[k, 1] + y]):
                mask[y, x] = 0
    return found


@kernel
def _thicknesses(runs: Integers, offsets: Integers, total: int, mask: Frame) -> Integers:
    """The greatest city-block distance from the edge, in each column and row of each shape."""
    depth = np.zeros((mask.shape[0] + 2, mask.shape[1]), np.uint8)  # with a row above and below
    profile = np.zeros(total, np.int64)
    for i in range(len(runs)):
        y, start, end = runs[i, 0], runs[i, 1], runs[i, 2]
        above, row = depth[y, start:end], depth[y + 1, start:end]
        for x in range(len(row)):
            row[x] = min(above[x], x, len(row) - 1 - x, 254) + 1
    for i in range(len(runs) - 1, -1, -1):
        y, start, end, k = runs[i, 0], runs[i, 1], runs[i, 2], runs[i, 3]
        row, below = depth[y + 1, start:end], depth[y + 2, start:end]
        columns, deepest = profile[offsets[k, 0] + start :], profile[offsets[k, 1] + y]
        for x in range(len(row)):
            row[x] = min(row[x], below[x] + 1)
            columns[x], deepest = max(columns[x], row[x]), max(deepest, row[x])
        profile[offsets[k, 1] + y] = deepest
    return profile


@kernel
def _mark_necks(profile: Integers, p: Parameters) -> bool:
    """Set it to 0 at the thinnest place between two bodies, if that is a neck."""
    deepest = 0
    for thickness in profile:
        deepest = max(deepest, thickness)
    found, thinnest, where = False, -1, 0  # since the last body
    for i in range(len(profile)):
        if profile[i] >= max(p.body * deepest, 3.0):
            if 0 <= thinnest <= p.neck * deepest:
                profile[where], found = 0, True
            thinnest = deepest
        elif profile[i] < thinnest:
            thinnest, where = profile[i], i
    return found
