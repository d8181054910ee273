"""Notices when the whole picture gets lighter or darker at once."""

import cv2
import numpy as np

from olnt_ros.frames import Floats, Frame

SAMPLES = (16, 12)
LEAST_CHANGE = 0.04


class Lighting:
    def __init__(self) -> None:
        self._before: Floats | None = None

    def gain(self, frame: Frame) -> float:
        """The factor since the last frame; exactly 1 for a change too small to matter."""
        samples = cv2.resize(frame, SAMPLES, interpolation=cv2.INTER_NEAREST).ravel()
        before, self._before = self._before, samples.astype(np.float32) + 4
        if before is None or before.shape != samples.shape:
            return 1.0
        middle = len(samples) // 2
        gain = float(np.partition(self._before / before, middle)[middle])
        return gain if abs(gain - 1) > LEAST_CHANGE else 1.0
