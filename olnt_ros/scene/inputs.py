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
from olnt_ros.maps import Owner, PlacedMap

_OWNERS = np.array([Owner.BACKGROUND] + 255 * [Owner.FOREGROUND], np.uint8)


def usable(
    detections: Iterable[Detection], image_size: tuple[int, int], classes: frozenset[str]
) -> list[Detection]:
    """Those of the wanted classes, clipped to the image. One bad box does not spoil the rest."""
    result, (width, height) = [], image_size
    for box, score, label in detections:
        if math.isfinite(score) and (not classes or label in classes):
            x, y, w, h = box
            if x >= 0 and y >= 0 and MIN_SIDE <= w <= width - x and MIN_SIDE <= h <= height - y:
                result.append(Detection(Box(float(x), float(y), float(w), float(h)), score, label))
                continue
            with suppress(InputError):
                result.append(Detection(checked_box(box, width, height), score, label))
    return result


def placed_foreground(foreground: Frame | None, image_size: tuple[int, int]) -> PlacedMap | None:
    if foreground is None:
        return None
    if foreground.dtype != np.uint8 or foreground.ndim != 2 or not foreground.size:
        raise InputError(
            f"foreground is {foreground.dtype} with shape {foreground.shape}: "
            "give an 8-bit grey mask of the whole frame"
        )
    owners: Any = cv2.LUT(foreground, _OWNERS)
    return PlacedMap(owners, Box(0, 0, *image_size))


def are_blobs(detections: Iterable[Detection], foreground: PlacedMap | None) -> bool:
    """Motion has no class and comes with its mask. Any other detection is one whole object."""
    return foreground is not None and not any(detection.label for detection in detections)
