"""What the foreground in a box says about how many objects are there."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.scene.sizes import SizeModel

GRID = 40
PAIR_AREA = (1.4, 3.3)  # in usual objects
BODIES = (0.75, 0.5)  # the thinner body's thickness, against the thicker one's
NECK = 0.65  # against the thinner body
MOST_BODIES = 12
COMPARABLE = 0.45
MARGIN = 0.02


def cells_of(foreground: PlacedMap, box: Box, side: int = GRID) -> Floats:
    return (foreground.resampled(box, side, side) == Owner.FOREGROUND).astype(np.float32)


def filled_area(foreground: PlacedMap, box: Box) -> float:
    return box.area * np.count_nonzero(foreground.resampled(box, 24, 24) == Owner.FOREGROUND) / 576


def as_pair(blob: Box, foreground: PlacedMap, sizes: SizeModel) -> list[Box]:
    """Two usual objects in opposite corners, if they draw the blob better than one large one."""
    usual = sizes.usual(blob)
    if usual is None or blob.area < PAIR_AREA[0] * usual.w * usual.h:
        return []
    cells = cells_of(foreground, blob)
    if not PAIR_AREA[0] < blob.area * cells.mean() / usual.filled < PAIR_AREA[1]:
        return []
    w, h = min(usual.w, blob.w), min(usual.h, blob.h)
    left, top, right, bottom = blob.x, blob.y, blob.x + blob.w - w, blob.y + blob.h - h

    def likeness(boxes: list[Box]) -> float:
        drawn = np.max(
            [PlacedMap(sizes.silhouette, b).resampled(blob, GRID, GRID) for b in boxes], 0
        )
        return float(np.minimum(drawn, cells).sum() / np.maximum(drawn, cells).sum())

    pair = max(
        [Box(left, top, w, h), Box(right, bottom, w, h)],
        [Box(left, bottom, w, h), Box(right, top, w, h)],
        key=likeness,
    )
    return pair if likeness(pair) > likeness([blob]) + MARGIN else []


def remainders(blob: Box, taken: Sequence[Box], foreground: PlacedMap, least: float) -> list[Box]:
    """The parts of a blob outside the `taken` boxes that fill `least` square pixels or more."""
    if blob.area - max(blob.intersection(box).area for box in taken) < least:
        return []
    pitch = max(blob.size / GRID, 1.0)
    columns, rows = math.ceil(blob.w / pitch), math.ceil(blob.h / pitch)
    sx, sy = columns / blob.w, rows / blob.h
    cells = (foreground.resampled(blob, columns, rows) == Owner.FOREGROUND).view(np.uint8)
    for box in taken:
        x, y, w, h = box.grown(1.1).intersection(blob).shifted(-blob.x, -blob.y).rescaled(sx, sy)
        cells[round(y) : round(y + h), round(x) : round(x + w)] = 0
    return [
        Box(x, y, w, h).rescaled(1 / sx, 1 / sy).shifted(blob.x, blob.y)
        for x, y, w, h, area in cv2.connectedComponentsWithStats(cells)[2][1:].tolist()
        if area >= least * sx * sy
    ]


def at_necks(blob: Box, foreground: PlacedMap, least: float = 0.0) -> list[Box]:
    """The bodies in a blob, if there are several, comparable, and joined by thin necks at most.

    Each must fill `least` square pixels or more.
    """
    pitch = max(blob.size / GRID, max(blob.w, blob.h) / (4 * GRID))
    columns, rows = math.ceil(blob.w / pitch) + 2, math.ceil(blob.h / pitch) + 2
    region = Box(blob.x - pitch, blob.y - pitch, columns * pitch, rows * pitch)
    cells = (foreground.resampled(region, columns, rows) == Owner.FOREGROUND).view(np.uint8)
    cells[0] = cells[-1] = cells[:, 0] = cells[:, -1] = 0
    depth = cv2.distanceTransform(cells, cv2.DIST_L2, 3)
    for body in BODIES:
        thickness = body * depth.max()
        _, cores = cv2.connectedComponents((depth > NECK * thickness).view(np.uint8))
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
