"""Finds further objects in a blob."""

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
