"""How far the camera's own motion carries the image."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from olnt_ros.frames import Frame

THUMBNAIL = (64, 48)
MIN_AGREEMENT = 0.1  # the share of two thumbnails that one shift must explain


class CameraShift:
    def __init__(self, frame: Frame) -> None:
        self._taper = cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F)
        self._now = self._thumbnail(frame)

    def advance(self, frame: Frame) -> None:
        self._before, self._now = self._now, self._thumbnail(frame)
        self._scale = frame.shape[1] / THUMBNAIL[0], frame.shape[0] / THUMBNAIL[1]
        self._shift: complex | None = None

    def shift(self) -> complex:
        """Of the background since the last frame, as x + iy. Measured only when asked for."""
        if self._shift is None:
            pair = _grey(self._before), _grey(self._now)
            (dx, dy), agreement = cv2.phaseCorrelate(*pair, self._taper)
            shift = complex(dx * self._scale[0], dy * self._scale[1])
            self._shift = shift if MIN_AGREEMENT < agreement < math.inf else 0j
        return self._shift

    def _thumbnail(self, frame: Frame) -> NDArray[Any]:
        return cv2.resize(frame, THUMBNAIL, interpolation=cv2.INTER_NEAREST)


def _grey(thumbnail: NDArray[Any]) -> NDArray[Any]:
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY) if thumbnail.ndim == 3 else thumbnail
    centred: NDArray[Any] = np.subtract(grey, cv2.mean(grey)[0], dtype=np.float32)
    return centred
