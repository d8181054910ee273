"""The mobile object detector (OLNT section IV)."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from olnt_ros.boxes import Box, Detection
from olnt_ros.clock import Clock, blend_rate
from olnt_ros.frames import Frame, frame_size
from olnt_ros.settings.detector import DetectorSettings


@dataclass(frozen=True)
class Motion:
    """What moves in one frame."""

    detections: list[Detection]
    foreground: Frame
    """0 or 255, at the working size; it covers the whole frame."""
    camera_moved: bool


class MotionDetector:
    def __init__(self, settings: DetectorSettings | None = None, fps: float = 30.0) -> None:
        self.settings = settings or DetectorSettings()
        self._clock = Clock(fps)
        self.reset()

    def configure(self, settings: DetectorSettings) -> None:
        self.settings = settings

    def reset(self) -> None:
        self._reference: Any = None

    def detect(self, frame: Frame, stamp: float | None = None) -> Motion:
        self._size = width, height = frame_size(frame)
        dt = self._clock.step(stamp)
        step = max(round(math.sqrt(width * height) / self.settings.working_size), 1)
        small = cv2.resize(frame, (width // step, height // step)).astype(np.float32)
        small = np.atleast_3d(small)
        if self._reference is None or self._reference.shape != small.shape:
            self._reference = small
        difference = small - self._reference
        changed = np.abs(difference).max(axis=2) > 30 / self.settings.sensitivity
        rate = np.where(changed, blend_rate(dt, 20.0), blend_rate(dt, 2.0))
        self._reference = self._reference + rate[..., None] * difference
        mask: Any = cv2.medianBlur(changed.astype(np.uint8) * 255, 3)
        self._mask = mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        least = (self.settings.min_size * math.hypot(*mask.shape)) ** 2
        detections = [
            Detection(Box(*map(float, step * row[:4])))
            for row in cv2.connectedComponentsWithStats(mask)[2][1:]
            if row[4] >= least
        ]
        return Motion(detections, mask, False)

    def full_mask(self) -> Frame:
        """The latest frame's foreground at the frame's own size, 0 or 255."""
        mask: Any = cv2.compare(cv2.resize(self._mask, self._size), 127, cv2.CMP_GT)
        return mask
