"""The camera's shift, zoom and roll between frames, from corners of the background."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from olnt_ros.frames import Frame
from olnt_ros.scene.tables import Numbers

PIXELS = 320 * 200
CORNERS, LEAST_CORNERS = 50, 8
CORNER_LIFE = 1.0  # s
STILL = 3  # grey levels by which the typical corner may change
LEAST_SHIFT = 0.15  # pixels of the small picture
_RANSAC: dict[str, Any] = {"ransacReprojThreshold": 1.5, "maxIters": 100, "refineIters": 2}
_FLOW: dict[str, Any] = {"winSize": (9, 9), "maxLevel": 3, "criteria": (3, 8, 0.03)}


class CameraStep(NamedTuple):
    """Each point z = x + iy of the background went to turn × z + shift."""

    turn: complex = 1 + 0j
    shift: complex = 0j
    gain: float = 1.0  # of brightness
    cut: bool = False  # the picture has nothing in common with the last

    @property
    def still(self) -> bool:
        return self.turn == 1 and self.shift == 0 and not self.cut

    def then(self, later: "CameraStep") -> "CameraStep":
        turn, shift = later.turn * self.turn, later.turn * self.shift + later.shift
        return CameraStep(turn, shift, self.gain * later.gain, self.cut or later.cut)


def small_picture(frame: Frame) -> Frame:
    """In BGR, with about `PIXELS` pixels."""
    height, width = frame.shape[:2]
    scale = min(math.sqrt(PIXELS / (width * height)), 1.0)
    small: Any = cv2.resize(frame, (math.ceil(width * scale), math.ceil(height * scale)))
    return small if small.ndim == 3 else cv2.cvtColor(small, cv2.COLOR_GRAY2BGR)


class CameraMotion:
    def __init__(self, small: Frame, image_size: tuple[int, int]) -> None:
        self._scale = math.sqrt(image_size[0] * image_size[1] / small[..., 0].size)
        self._reference: Any = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
        self._corners: Any = np.zeros((0, 2), np.float32)
        self._enough, self._age = 0.0, math.inf

    def step(self, small: Frame, boxes: Numbers, gain: float, dt: float) -> CameraStep | None:
        """None if it cannot be told. `boxes` held objects, so they give no corners."""
        grey: Any = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
        self._age += dt
        if self._age > CORNER_LIFE or len(self._corners) < self._enough:
            self._find_corners(boxes)
        reference, self._reference = self._reference, grey
        if len(self._corners) < LEAST_CORNERS:
            self._age += CORNER_LIFE / 4
            return None
        x, y = self._corners.T.astype(int)
        if median(cv2.absdiff(grey[y, x], reference[y, x]).ravel()) <= STILL:
            if self._age + dt < CORNER_LIFE:  # A slow creep adds up against the same reference.
                self._reference = reference
            return CameraStep(gain=gain)
        reference = reference if gain == 1 else cv2.convertScaleAbs(reference, alpha=gain)
        step = self._follow_corners(reference, grey)
        return step and step._replace(gain=gain)

    def _find_corners(self, boxes: Numbers) -> None:
        half = cv2.pyrDown(self._reference)
        free = np.full(half.shape, 255, np.uint8)
        for x, y, w, h in (boxes / (2 * self._scale)).clip(-1e4, 1e4).astype(int).tolist():
            cv2.rectangle(free, (x - 1, y - 1), (x + w + 1, y + h + 1), (0,), cv2.FILLED)
        spacing = math.sqrt(half.size / CORNERS) / 2
        found = cv2.goodFeaturesToTrack(half, CORNERS, 0.005, spacing, mask=free)
        self._corners = self._corners[:0] if found is None else 2 * found[:, 0]
        self._enough, self._age = 0.7 * len(self._corners), 0.0

    def _follow_corners(self, before: Frame, after: Frame) -> CameraStep | None:
        """By pyramidal Lucas-Kanade, and RANSAC against whatever else moves."""
        start: Any = self._corners
        end, found, _ = cv2.calcOpticalFlowPyrLK(before, after, start, start.copy(), **_FLOW)
        kept = (found[:, 0] > 0) & ((end >= 0) & (end < after.shape[::-1])).all(axis=1)
        start, end, self._corners = start[kept], end[kept], start[:0]
        if len(end) < LEAST_CORNERS:
            return None
        matrix, agree = cv2.estimateAffinePartial2D(start, end, **_RANSAC)
        if matrix is None or np.count_nonzero(agree) < max(LEAST_CORNERS, len(kept) / 4):
            return None
        self._corners = end[agree[:, 0] > 0]
        if median(np.abs(end - start).max(axis=1)) < LEAST_SHIFT:
            return CameraStep()
        return CameraStep(complex(*matrix[:, 0]), complex(*matrix[:, 2]) * self._scale)


def median(values: Any) -> float:
    """Several times faster than NumPy's on so few values."""
    return float(np.sort(values)[len(values) // 2])
