"""From each pixel's change to solid shapes, and from their pieces to boxes."""

import math
from typing import Any

import cv2
import numpy as np

from olnt_ros.detection.reference import TOLERANCE, dilated
from olnt_ros.detection.regions import Flags, Integers, Regions
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

_HALO = 0.2  # of the strongest change nearby
_CERTAIN = 6  # tolerances; such a pixel needs no support from its neighbours
_DENT = 0.08  # of a shape's size: the radius of the dents that are filled
_NECK = 0.38  # of the thickest part of a shape
_BODY = 0.7
_MIN_PAIR_AREA = 100
_PIECE = 0.25  # of an object's area
_LARGEST_PIECE = 0.025  # of the image's diagonal, unless it lies within the object's bounds
_GAP = 0.15  # of its size


def solid_shapes(change: Frame) -> Frame:
    """255 on the shapes, without specks, holes, dents or the blur around their edges."""
    halo = cv2.convertScaleAbs(dilated(change, 2), alpha=_HALO)
    sharp = cv2.bitwise_and(change, cv2.compare(change, halo, cv2.CMP_GE))
    votes = cv2.blur(cv2.threshold(sharp, 2 * TOLERANCE, 0, cv2.THRESH_TRUNC)[1], (3, 3))
    mask: Any = cv2.threshold(votes, 1.1 * TOLERANCE, 255, cv2.THRESH_BINARY)[1]
    mask |= cv2.threshold(change, _CERTAIN * TOLERANCE, 255, cv2.THRESH_BINARY)[1]
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if len(outline) >= 4 and (area := cv2.contourArea(outline)) > 16:
            _complete(mask, outline, area)
    return mask


def _complete(mask: Frame, outline: Any, area: float) -> None:
    """Fill a shape's holes; then part it at its necks or, if it has none, fill its dents."""
    x, y, w, h = cv2.boundingRect(outline)
    radius = int(_DENT * math.sqrt(area))
    pad = radius + 1
    own: Any = np.zeros((h + 2 * pad, w + 2 * pad), np.uint8)
    cv2.drawContours(own, [outline], 0, (255,), cv2.FILLED, offset=(pad - x, pad - y))
    window = mask[y : y + h, x : x + w]
    necks = np.zeros((2, max(own.shape)), np.int64)
    if area > _MIN_PAIR_AREA and _find_necks(own.copy(), necks):
        inside = own[pad:-pad, pad:-pad]
        cut = (necks[0, pad : pad + w] | necks[1, pad : pad + h, None]) & inside
        window |= inside
        window[cut > 0] = 0
        return
    if radius > 1:
        own = cv2.morphologyEx(own, cv2.MORPH_CLOSE, np.ones((2 * radius + 1,) * 2, np.uint8))
    window |= own[pad:-pad, pad:-pad]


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
    blobs: Regions, usable: Flags, still: Floats, diagonal: float
) -> tuple[Integers, Integers]:
    """Each blob's bounds with the small ones beside it (a head, a leg), and each blob's owner."""
    bounds, areas = blobs.bounds.copy(), blobs.areas
    owners = np.arange(len(areas))
    candidates = np.flatnonzero(usable)
    order = candidates[np.argsort(areas[candidates], kind="stable")]
    _join(blobs.bounds, areas, still, order, (_LARGEST_PIECE * diagonal) ** 2, bounds, owners)
    return bounds, owners


@kernel
def _join(
    own: Integers,
    areas: Integers,
    still: Floats,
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
        for k in range(2):
            bounds[owners[i], k] = min(bounds[owners[i], k], bounds[i, k])
            bounds[owners[i], k + 2] = max(bounds[owners[i], k + 2], bounds[i, k + 2])
    for k in range(len(order) - 1, -1, -1):
        owners[order[k]] = owners[owners[order[k]]]
