"""What lies behind the objects, for detectors that give boxes but no foreground.

It is the latest view of each pixel with no object over it, and it is forgotten whenever the camera
moves. A false detection's box was never seen without its content, so it gets no foreground.
"""

import math
from typing import Any

import cv2
import numpy as np

from olnt_ros.frames import Frame
from olnt_ros.jit import kernel
from olnt_ros.scene.tables import BACKGROUND, FOREGROUND, UNKNOWN, Numbers

THRESHOLD = 22  # grey levels, in any channel
MOST_CHANGED = 0.1  # the share of the free pixels that may change under a still camera
LEAST_SHOWING = 0.25  # the share of a detection that must differ from the backdrop
MARGIN = 0.1  # of each side of a box


class Backdrop:
    def __init__(self, small: Frame, image_size: tuple[int, int]) -> None:
        self._scales = np.tile(np.divide(small.shape[1::-1], image_size), 2)
        self._picture = np.zeros_like(small)
        self._known, self._free = np.zeros((2, *small.shape[:2]), np.uint8)

    def forget(self) -> None:
        self._known[:] = self._free[:] = 0

    def compare(self, small: Frame) -> Frame | None:
        """The foreground, or None if the view has changed."""
        foreground = np.empty_like(self._known)
        difference: Any = cv2.absdiff(small, self._picture).reshape(-1)
        flat = (image.reshape(-1) for image in (self._known, self._free, foreground))
        if _compare(difference, *flat) > MOST_CHANGED:
            self.forget()
            return None
        return foreground

    def learn(
        self, small: Frame, foreground: Frame | None, objects: Numbers, detected: Numbers
    ) -> None:
        """Take the picture wherever it is free of these boxes."""
        self._free[:] = 1
        for box in (np.concatenate([objects, detected]) * self._scales).tolist():
            self._free[_cells(box, MARGIN)] = 0
        cv2.copyTo(small, self._free, self._picture)
        self._known |= self._free
        if foreground is not None:
            # A detected object that hardly shows stood here before, and was learned.
            for box in (detected * self._scales).tolist():
                part = foreground[_cells(box, 0)]
                if np.count_nonzero(part) < LEAST_SHOWING * part.size:
                    self._known[_cells(box, 0)] = 0


def _cells(box: list[float], margin: float) -> tuple[slice, slice]:
    x, y, w, h = box
    rows = slice(max(int(y - margin * h), 0), max(math.ceil(y + h + margin * h), 0))
    return rows, slice(max(int(x - margin * w), 0), max(math.ceil(x + w + margin * w), 0))


@kernel
def _compare(difference: Frame, known: Frame, free: Frame, foreground: Frame) -> float:
    """Fills `foreground`, and returns the share of the free pixels that changed."""
    changed = count = 0
    for i in range(len(known)):
        differs = max(difference[3 * i], difference[3 * i + 1], difference[3 * i + 2]) > THRESHOLD
        foreground[i] = (FOREGROUND if differs else BACKGROUND) if known[i] else UNKNOWN
        changed += differs * free[i]
        count += free[i]
    return changed / count if count else 1.0
