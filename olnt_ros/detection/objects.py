"""Chooses the blobs to report.

What is learned never depends on `sensitivity`, and each test here only gets easier as that rises.
So a higher setting finds all that a lower one does, on every frame.
"""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from olnt_ros.detection.background import TOLERANCE
from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.regions import AREA, Integers, Table, connected_regions, dilated, paint
from olnt_ros.detection.segmenter import Segmentation
from olnt_ros.detection.shapes import threshold
from olnt_ros.frames import Frame
from olnt_ros.jit import kernel
from olnt_ros.settings.detector import DetectorSettings


class Objects(NamedTuple):
    mask: Frame
    rows: NDArray[np.float64]
    """Left, top, right, bottom and margin of each."""
    too_small: int
    """Blobs that fell short only of `min_size`."""
    too_faint: int
    """Blobs that twice the sensitivity would have reported."""


def choose_objects(
    found: Segmentation, ignored: Frame, settings: DetectorSettings, p: Parameters
) -> Objects:
    mask, sensitivity = np.zeros(ignored.shape, np.uint8), float(settings.sensitivity)
    min_area = (settings.min_size * math.hypot(*mask.shape)) ** 2
    objects = Objects(mask, *_choose(found.blobs, found.runs, sensitivity, min_area, mask))
    if sensitivity <= 1:
        return objects
    return _with_faint_change(objects, found, ignored, sensitivity, min_area, p)


@kernel
def _choose(
    blobs: Table, runs: Integers, sensitivity: float, min_area: float, mask: Frame
) -> tuple[NDArray[np.float64], int, int]:
    """An object that crosses an ignored region stays in the mask, so that its track can follow."""
    shown, rows = np.zeros(len(blobs), np.bool_), np.zeros((len(blobs), 5))
    count = too_small = too_faint = 0
    for k in range(len(blobs)):
        blob, whole = blobs[k], blobs[blobs[k].whole]
        margin, large = sensitivity * whole.margin, whole.area >= min_area
        shown[k] = margin > 1 and large
        too_small += margin > 1 and not large
        too_faint += 0.5 < margin <= 1 and large and blob.age > 0.25
        if shown[k] and blob.whole == k and blob.ignored < 0.5:
            row = rows[count]
            row[0], row[1], row[4], count = np.inf, np.inf, margin, count + 1
            for part in blobs:
                if part.whole == k:
                    row[0], row[1] = min(row[0], part.box[0]), min(row[1], part.box[1])
                    row[2], row[3] = max(row[2], part.box[2]), max(row[3], part.box[3])
    paint(runs, shown, mask)
    return rows[:count], too_small, too_faint


def _with_faint_change(
    objects: Objects,
    found: Segmentation,
    ignored: Frame,
    sensitivity: float,
    min_area: float,
    p: Parameters,
) -> Objects:
    """Add change that is too faint to have made a blob, where enough of it is now plain to see."""
    change: Any = cv2.convertScaleAbs(found.change, alpha=sensitivity)
    # Blur is told from the unscaled change, which is not clipped.
    change[found.change < cv2.convertScaleAbs(found.peak, alpha=1 / p.halo)] = 0
    refused = np.zeros_like(change)
    paint(found.runs, (found.blobs["margin"] == 0) & (found.blobs["area"] > 8), refused)
    change[(dilated(refused, 1) | ignored) > 0] = 0
    runs, shapes = connected_regions(threshold(change, change, found.shadows, p) | objects.mask)
    least = max(min_area, (p.small_size * math.hypot(*change.shape)) ** 2)
    strong = _count_above(runs, len(shapes), change, p.large_strength * TOLERANCE)
    known = _count_above(runs, len(shapes), objects.mask, 0.0) > 0
    mask, rows = np.zeros_like(change), objects.rows
    paint(runs, known | (strong >= least), mask)
    for k in np.flatnonzero(known | (strong >= least)):
        row = np.append(shapes[k, :4], 1 + strong[k] / shapes[k, AREA])
        if known[k]:  # It becomes one with the objects that it has grown over.
            overlaps = np.minimum(rows[:, 2:4], row[2:4]) - np.maximum(rows[:, :2], row[:2])
            areas = (rows[:, 2:4] - rows[:, :2]).prod(axis=1)
            smaller = np.minimum(areas, (row[2:4] - row[:2]).prod())
            same = overlaps.clip(0).prod(axis=1) > smaller / 2
            if not same.any() and strong[k] < least:
                continue
            group, rows = np.vstack([rows[same], row]), rows[~same]
            row = np.append(group[:, :2].min(axis=0), group[:, 2:].max(axis=0))
        rows = np.vstack([rows, row])
    return objects._replace(mask=mask, rows=rows)


@kernel
def _count_above(runs: Integers, count: int, picture: Frame, level: float) -> Integers:
    """For each region, its pixels above the level."""
    counts = np.zeros(count, np.int64)
    for i in range(len(runs)):
        for x in range(runs[i, 1], runs[i, 2]):
            counts[runs[i, 3]] += picture[runs[i, 0], x] > level
    return counts
