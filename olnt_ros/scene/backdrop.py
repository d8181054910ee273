"""What lies behind the objects, for detectors that give boxes but no foreground.

It is simply the latest view of each pixel with no object over it. While the camera moves, that
stops matching the picture, and the scene does without.
"""

import math
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.jit import kernel
from olnt_ros.maps import Owner, PlacedMap

PIXELS = 320 * 240
THRESHOLD = 22  # grey levels, in any channel
MOST_CHANGED = 0.1  # the share of the free pixels that may change under a still camera
LEAST_SHOWING = 0.25
MARGIN = 1.2

_FOREGROUND, _BACKGROUND, _UNKNOWN = map(int, (Owner.FOREGROUND, Owner.BACKGROUND, Owner.UNKNOWN))


class Backdrop:
    def __init__(self, image_size: tuple[int, int]) -> None:
        width, height = image_size
        scale = min(math.sqrt(PIXELS / (width * height)), 1.0)
        self._size = columns, rows = math.ceil(width * scale), math.ceil(height * scale)
        self._view = Box(0, 0, width, height)
        self._picture = np.zeros((rows, columns, 3), np.uint8)
        self._latest: Frame | None = None
        self._known = np.zeros((rows, columns), np.uint8)
        self._free = self._known.copy()
        self._owners = self._known.copy()

    def compare(self, frame: Frame) -> PlacedMap | None:
        """The frame's `Owner` values, or None if the view has changed."""
        small: Any = cv2.resize(frame, self._size)
        self._latest = small = small if small.ndim == 3 else cv2.cvtColor(small, cv2.COLOR_GRAY2BGR)
        self._owners = owners = np.empty_like(self._known)
        if _compare(small, self._picture, self._known, self._free, owners) > MOST_CHANGED:
            self._known[:] = 0
            return None
        return PlacedMap(owners, self._view)

    def learn(self, boxes: Iterable[Box]) -> None:
        """Take the frame last compared, wherever it is free of these boxes."""
        latest, self._latest = self._latest, None
        if latest is None:
            return
        self._free[:] = 1
        for box in boxes:
            self._free[self._cells(box.grown(MARGIN))] = 0
        cv2.copyTo(latest, self._free, self._picture)
        self._known |= self._free

    def expect(self, box: Box) -> None:
        """A new object is here. If it hardly shows, it stood here before and was learned."""
        owners = self._owners[self._cells(box)]
        if np.count_nonzero(owners == Owner.FOREGROUND) < LEAST_SHOWING * owners.size:
            self._known[self._cells(box)] = 0

    def _cells(self, box: Box) -> tuple[slice, slice]:
        scales = self._size[0] / self._view.w, self._size[1] / self._view.h
        x, y, w, h = box.intersection(self._view).rescaled(*scales)
        return slice(int(y), math.ceil(y + h)), slice(int(x), math.ceil(x + w))


@kernel
def _compare(latest: Frame, picture: Frame, known: Frame, free: Frame, owners: Frame) -> float:
    """Fills `owners`, and returns the share of the free pixels that changed."""
    changed = count = 0
    for row in range(known.shape[0]):
        for column in range(known.shape[1]):
            differs = False
            for channel in range(3):
                now, then = latest[row, column, channel], picture[row, column, channel]
                differs |= bool(abs(np.int32(now) - np.int32(then)) > THRESHOLD)
            owner = _FOREGROUND if differs else _BACKGROUND
            owners[row, column] = owner if known[row, column] else _UNKNOWN
            changed += differs * free[row, column]
            count += free[row, column]
    return changed / count if count else 1.0
