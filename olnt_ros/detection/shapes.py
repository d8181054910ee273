"""From each pixel's change to solid shapes, and from their pieces to boxes."""

import math
from typing import Any

import cv2
import numpy as np

from olnt_ros.detection.history import Facts
from olnt_ros.detection.reference import TOLERANCE, dilated
from olnt_ros.detection.regions import Flags, Integers, Regions
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

_HALO = 5  # a change this many times stronger nearby makes a pixel its blur
_MAJORITY = TOLERANCE + 1
_CERTAIN = 6  # tolerances; such a pixel needs no support from its neighbours
_DENT = 0.08  # of a shape's size: the radius of the dents that are filled
_NECK = 0.38  # of the thickest part of a shape
_BODY = 0.7
_MIN_PAIR_AREA = 100
_PIECE = 0.25  # of an object's area
_LARGEST_PIECE = 0.025  # of the image's diagonal, unless it lies within the object's bounds
_FAINT_PIECE = 0.3  # of its strength
_GAP = 0.15  # of its size


def solid_shapes(change: Frame) -> Frame:
    """255 on the shapes, without specks, holes, dents or the blur around their edges."""
    votes = dilated(change, 2)
    _vote(change.reshape(-1), votes.reshape(-1))
    mask: Any = cv2.blur(votes, (3, 3))
    _elect(change.reshape(-1), mask.reshape(-1))
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if len(outline) >= 4 and (area := cv2.contourArea(outline)) > 16:
            _complete(mask, outline, area)
    return mask


@kernel
def _vote(change: Frame, votes: Frame) -> None:
    """Replace the strongest change near each pixel by its own, capped; by 0 in a halo."""
    for i in range(len(votes)):
        own = change[i]
        counts = np.uint16(own * np.uint8(_HALO)) >= np.uint16(votes[i])
        votes[i] = min(own, np.uint8(2 * TOLERANCE)) if counts else np.uint8(0)


@kernel
def _elect(change: Frame, votes: Frame) -> None:
    """Replace each mean vote by 0 or 255."""
    for i in range(len(votes)):
        chosen = (votes[i] > np.uint8(_MAJORITY)) | (change[i] > np.uint8(_CERTAIN * TOLERANCE))
        votes[i] = np.uint8(255) if chosen else np.uint8(0)


def _complete(mask: Frame, outline: Any, area: float) -> None:
    """Fill a shape's holes; then part it at its necks or, if it has none, fill its dents."""
    x, y, w, h = cv2.boundingRect(outline)
    radius = int(_DENT * math.sqrt(area))
    pad = radius + 1
    own: Any = np.zeros((h + 2 * pad, w + 2 * pad), np.uint8)
    cv2.drawContours(own, [outline], 0, (255,), cv2.FILLED, offset=(pad - x, pad - y))
    necks = np.zeros((2, max(w, h) + 2 * pad), np.int64)
    parted = area > _MIN_PAIR_AREA and _find_necks(own.copy(), necks)
    if radius > 1 and not parted:
        own = cv2.morphologyEx(own, cv2.MORPH_CLOSE, np.ones((2 * radius + 1,) * 2, np.uint8))
    _paste(own, necks, pad, x, y, mask)


@kernel
def _paste(shape: Frame, necks: Integers, pad: int, left: int, top: int, mask: Frame) -> None:
    for y in range(pad, shape.shape[0] - pad):
        for x in range(pad, shape.shape[1] - pad):
            if shape[y, x]:
                mask[top + y - pad, left + x - pad] = 0 if necks[0, x] or necks[1, y] else 255


@kernel
def _find_necks(depth: Frame, necks: Integers) -> bool:
    """Flag the columns and the rows where something thin joins two bodies of like thickness.

    The shape is overwritten with each pixel's distance from its edge.
    """
    height, width = depth.shape
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            depth[y, x] = min(depth[y, x], depth[y - 1, x] + 1, depth[y, x - 1] + 1)
    deepest = 0
    for y in range(height - 2, 0, -1):
        for x in range(width - 2, 0, -1):
            depth[y, x] = here = min(depth[y, x], depth[y + 1, x] + 1, depth[y, x + 1] + 1)
            necks[0, x], necks[1, y] = max(necks[0, x], here), max(necks[1, y], here)
        deepest = max(deepest, necks[1, y])
    found = False
    for axis in range(2):
        thinnest, where = -1, 0  # since the last body
        for i in range(necks.shape[1]):
            thickness, necks[axis, i] = necks[axis, i], 0
            if thickness >= max(_BODY * deepest, 3.0):
                if 0 <= thinnest <= _NECK * deepest:
                    necks[axis, where], found = 1, True
                thinnest = deepest
            elif thickness < thinnest:
                thinnest, where = thickness, i
    return found


def join_pieces(
    blobs: Regions, usable: Flags, facts: Facts, diagonal: float
) -> tuple[Integers, Integers]:
    """Each blob's bounds with the small ones beside it (a head, a leg), and each blob's owner."""
    bounds, areas = blobs.bounds.copy(), blobs.areas
    owners = np.arange(len(areas))
    candidates = np.flatnonzero(usable)
    order = candidates[np.argsort(areas[candidates], kind="stable")]
    largest = (_LARGEST_PIECE * diagonal) ** 2
    _join(blobs.bounds, areas, facts.still, facts.strength, order, largest, bounds, owners)
    return bounds, owners


@kernel
def _join(
    own: Integers,
    areas: Integers,
    still: Floats,
    strength: Floats,
    order: Integers,
    largest: float,
    bounds: Integers,
    owners: Integers,
) -> None:
    for i in order:  # smallest first, so that a piece brings its own pieces along
        nearest = _GAP
        for k in range(len(order) - 1, -1, -1):
            j = order[k]
            if areas[i] >= _PIECE * areas[j]:
                break
            if still[i] > 0.9 and still[j] < 0.5:  # it was left behind
                continue
            across = max(own[i, 0], own[j, 0]) - min(own[i, 2], own[j, 2])
            down = max(own[i, 1], own[j, 1]) - min(own[i, 3], own[j, 3])
            gap = max(across, down) / np.sqrt(areas[j])
            inside = -across >= own[i, 2] - own[i, 0] and -down >= own[i, 3] - own[i, 1]
            if gap < nearest and (areas[i] < largest or inside):
                nearest, owners[i] = gap, j
        if strength[i] < _FAINT_PIECE * strength[owners[i]]:  # a codec's speck: no part of the box
            continue
        for k in range(2):
            bounds[owners[i], k] = min(bounds[owners[i], k], bounds[i, k])
            bounds[owners[i], k + 2] = max(bounds[owners[i], k + 2], bounds[i, k + 2])
    for k in range(len(order) - 1, -1, -1):
        owners[order[k]] = owners[owners[order[k]]]
