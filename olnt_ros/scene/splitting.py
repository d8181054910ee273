"""What the foreground in a box says about how many objects are there."""

import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from olnt_ros.boxes import MIN_SIDE, Box
from olnt_ros.frames import Floats
from olnt_ros.maps import PlacedMap

GRID = 32  # cells on the side of a square blob
LEAST_SIDE = 10  # pixels of the foreground, below which a blob has no shape to speak of
THICKNESSES = (0.75, 0.5)  # of the thinner body, against the thicker one's
NECK = 0.65  # against the thinner body
MOST_BODIES = 12
COMPARABLE = 0.45  # of the largest body's area
SCATTERED = 1.3  # times the area of its parts: a box that holds gaps between blobs
ELONGATED = 1.5  # a part's length against its width
STRAY_AREA, STRAY_GAP = 0.05, 0.25  # of the largest part's area, and of the large parts' size
BETTER = 0.02  # the overlap by which two silhouettes must beat one


def union(boxes: Sequence[Box]) -> Box:
    if len(boxes) == 1:
        return boxes[0]
    lefts, tops, rights, bottoms = zip(*((x, y, x + w, y + h) for x, y, w, h in boxes))
    x, y = min(lefts), min(tops)
    return Box(x, y, max(rights) - x, max(bottoms) - y)


def filled_area(foreground: PlacedMap, box: Box) -> float:
    """The area of foreground in a box, in the frame's pixels."""
    mask, view = foreground
    sx, sy = mask.shape[1] / view.w, mask.shape[0] / view.h
    x, y, w, h = box
    rows = slice(max(round(y * sy), 0), max(round((y + h) * sy), 0))
    columns = slice(max(round(x * sx), 0), max(round((x + w) * sx), 0))
    return np.count_nonzero(mask[rows, columns]) / (sx * sy)


def scattered(parts: Sequence[Box]) -> list[Box]:
    """The large parts, if they lie too far apart to be one object, or side by side."""
    largest = max(part.area for part in parts)
    large = [part for part in parts if part.area > COMPARABLE**2 * largest]
    loose = union(large).area > SCATTERED * sum(part.area for part in large)
    return large if loose or _side_by_side(large) else []


def without_strays(parts: list[Box]) -> list[Box]:
    """Without empty parts, and far specks that would keep an oversized box from shrinking."""
    parts = [part for part in parts if min(part.w, part.h) >= MIN_SIDE]
    if len(parts) < 2:
        return parts
    least = STRAY_AREA * max(part.area for part in parts)
    body = union([part for part in parts if part.area >= least])
    margin = STRAY_GAP * body.size
    near = Box.around(*body.centre, body.w + 2 * margin, body.h + 2 * margin)
    return [part for part in parts if part.area >= least or part.intersection(near).area]


def _side_by_side(parts: Sequence[Box]) -> bool:
    """Whether two parts meet by their long sides. One object breaks across its length."""
    for axis in range(2):
        for a, b in pairwise(sorted(parts, key=lambda part: part[axis])):
            across, along = axis + 2, 3 - axis
            apart = b[axis] > a[axis] + a[across]
            if apart and min(a[along], b[along]) > ELONGATED * min(a[across], b[across]):
                return True
    return False


def at_necks(blob: Box, foreground: PlacedMap, least: float = 0.0) -> list[Box]:
    """The bodies in a blob, if there are several, comparable, and joined by thin necks at most.

    Each must fill `least` square pixels or more.
    """
    pixel = foreground.region.w / foreground.values.shape[1]
    if blob.size < LEAST_SIDE * pixel:
        return []
    pitch = max(blob.size / GRID, max(blob.w, blob.h) / (4 * GRID))
    columns, rows = math.ceil(blob.w / pitch) + 2, math.ceil(blob.h / pitch) + 2
    region = Box(blob.x - pitch, blob.y - pitch, columns * pitch, rows * pitch)
    cells = foreground.resampled(region, columns, rows)
    cells[0] = cells[-1] = cells[:, 0] = cells[:, -1] = 0
    depth = cv2.distanceTransform(cells, cv2.DIST_L2, 3)
    deepest = float(depth.max())
    for thickness in (share * deepest for share in THICKNESSES):
        count, cores = cv2.connectedComponents((depth > NECK * thickness).view(np.uint8))
        if count <= 2:
            continue
        thick = np.flatnonzero(np.bincount(cores[depth > thickness]))
        if not 2 <= len(thick) <= MOST_BODIES:
            continue
        away = [cv2.distanceTransform((cores != c).view(np.uint8), cv2.DIST_L2, 3) for c in thick]
        nearest = np.argmin(away, axis=0)
        areas = np.bincount(nearest[cells > 0]) * pitch**2
        large = np.flatnonzero(areas >= (least or COMPARABLE * areas.max()))
        if len(large) > 1:
            boxes = (Box(*cv2.boundingRect(cells & (nearest == index))) for index in large)
            return [box.rescaled(pitch, pitch).shifted(region.x, region.y) for box in boxes]
    return []


def as_pair(blob: Box, foreground: PlacedMap, w: float, h: float, silhouette: Floats) -> list[Box]:
    """Two objects of this size in opposite corners, if they draw the blob better than one does."""
    cells = foreground.resampled(blob, GRID, GRID) > 0
    w, h = min(w, blob.w), min(h, blob.h)
    left, top, right, bottom = blob.x, blob.y, blob.x + blob.w - w, blob.y + blob.h - h

    def fit(boxes: list[Box]) -> float:
        drawn = np.max([PlacedMap(silhouette, b).resampled(blob, GRID, GRID) for b in boxes], 0)
        return float(np.minimum(drawn, cells).sum() / max(np.maximum(drawn, cells).sum(), 1))

    pair = max(
        [Box(left, top, w, h), Box(right, bottom, w, h)],
        [Box(left, bottom, w, h), Box(right, top, w, h)],
        key=fit,
    )
    return pair if fit(pair) > fit([blob]) + BETTER else []
