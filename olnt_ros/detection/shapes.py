"""From each pixel's change to solid shapes, and from their pieces to boxes."""

import math
from typing import Any

import cv2
import numpy as np

from olnt_ros.detection.reference import TOLERANCE, dilated
from olnt_ros.detection.regions import Flags, Integers, Regions
from olnt_ros.frames import Frame
from olnt_ros.jit import kernel

_HALO = 0.2  # of the strongest change nearby
_CERTAIN = 6  # tolerances; such a pixel needs no support from its neighbours
_DENT = 0.08  # of a shape's size: the radius of the dents that are filled
_PIECE = 0.25  # of an object's area
_GAP = 0.25  # of its size


def solid_shapes(change: Frame) -> Frame:
    """255 on the shapes, without specks, holes, dents or the blur around their edges."""
    halo = cv2.convertScaleAbs(dilated(change, 2), alpha=_HALO)
    sharp = cv2.bitwise_and(change, cv2.compare(change, halo, cv2.CMP_GE))
    votes = cv2.blur(cv2.threshold(sharp, 2 * TOLERANCE, 0, cv2.THRESH_TRUNC)[1], (3, 3))
    mask: Any = cv2.threshold(votes, 1.1 * TOLERANCE, 255, cv2.THRESH_BINARY)[1]
    mask |= cv2.threshold(change, _CERTAIN * TOLERANCE, 255, cv2.THRESH_BINARY)[1]
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if len(outline) >= 4 and (area := cv2.contourArea(outline)) > 16:
            _fill(mask, outline, int(_DENT * math.sqrt(area)))
    return mask


def _fill(mask: Frame, outline: Any, radius: int) -> None:
    x, y, w, h = cv2.boundingRect(outline)
    pad = radius + 1
    own: Any = np.zeros((h + 2 * pad, w + 2 * pad), np.uint8)
    cv2.drawContours(own, [outline], 0, (255,), cv2.FILLED, offset=(pad - x, pad - y))
    if radius > 1:
        own = cv2.morphologyEx(own, cv2.MORPH_CLOSE, np.ones((2 * radius + 1,) * 2, np.uint8))
    mask[y : y + h, x : x + w] |= own[pad:-pad, pad:-pad]


def join_pieces(blobs: Regions, usable: Flags) -> tuple[Integers, Integers]:
    """Each blob's bounds with the small ones beside it (a head, a leg), and each blob's owner."""
    bounds, areas = blobs.bounds.copy(), blobs.areas
    owners = np.arange(len(areas))
    candidates = np.flatnonzero(usable)
    _join(
        blobs.bounds,
        areas,
        candidates[np.argsort(areas[candidates], kind="stable")],
        bounds,
        owners,
    )
    return bounds, owners


@kernel
def _join(
    own: Integers, areas: Integers, order: Integers, bounds: Integers, owners: Integers
) -> None:
    for i in order:  # smallest first, so that a piece brings its own pieces along
        nearest = _GAP
        for k in range(len(order) - 1, -1, -1):
            j = order[k]
            if areas[i] >= _PIECE * areas[j]:
                break
            across = max(own[i, 0], own[j, 0]) - min(own[i, 2], own[j, 2])
            down = max(own[i, 1], own[j, 1]) - min(own[i, 3], own[j, 3])
            gap = max(across, down) / np.sqrt(areas[j])
            if gap < nearest:
                nearest, owners[i] = gap, j
        for k in range(2):
            bounds[owners[i], k] = min(bounds[owners[i], k], bounds[i, k])
            bounds[owners[i], k + 2] = max(bounds[owners[i], k + 2], bounds[i, k + 2])
    for k in range(len(order) - 1, -1, -1):
        owners[order[k]] = owners[owners[order[k]]]
