"""Turns what a caller passes into what the scene's steps can rely on."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import cv2
import numpy as np

from olnt_ros.boxes import MIN_SIDE, Box, Detection, checked_box
from olnt_ros.errors import InputError
from olnt_ros.frames import Frame
from olnt_ros.scene.tables import FOREGROUND
from olnt_ros.settings.tracker import TrackerSettings

LEAST_IN_VIEW = 0.25  # of a box, for its overhang to be a detector's guess at the whole object


def usable(
    detections: Iterable[Detection], image_size: tuple[int, int], settings: TrackerSettings
) -> list[Detection]:
    """Those of the wanted classes. One bad box does not spoil the rest."""
    classes = settings.wanted_classes
    result, (width, height) = [], image_size
    for box, score, label in detections:
        if math.isfinite(score) and (not classes or label in classes):
            x, y, w, h = given = Box(*map(float, box))
            if x >= 0 and y >= 0 and MIN_SIDE <= w <= width - x and MIN_SIDE <= h <= height - y:
                result.append(Detection(given, score, label))
                continue
            with suppress(InputError):
                inside = checked_box(given, width, height)
                whole = inside.area >= LEAST_IN_VIEW * given.area
                result.append(Detection(given if whole else inside, score, label))
    return result


def checked_foreground(foreground: Frame | None) -> Frame | None:
    if foreground is None:
        return None
    if foreground.dtype != np.uint8 or foreground.ndim != 2 or not foreground.size:
        raise InputError(
            f"foreground is {foreground.dtype} with shape {foreground.shape}: "
            "give an 8-bit grey mask of the whole frame"
        )
    known: Any = cv2.threshold(foreground, 0, FOREGROUND, cv2.THRESH_BINARY)[1]
    return known
