"""Where the object should be now, from its own motion and the camera's.

Points and steps in the image are complex numbers, x + iy.
"""

import math

import cv2
import numpy as np

from olnt_ros.clock import blend_rate
from olnt_ros.frames import Floats, Frame
from olnt_ros.trackers.fused.pose import Pose

THUMBNAIL = (64, 48)
MIN_AGREEMENT = 0.1  # the share of two thumbnails that one shift must explain
# Seconds over which each is averaged.
VELOCITY_MEMORY, COURSE_MEMORY, ERROR_MEMORY = 0.06, 0.4, 0.5
COASTING = 0.7  # seconds over which a hidden object is taken to slow down
FIRST_ERROR, MIN_SPREAD, SPREAD_PER_ERROR = 0.2, 0.26, 3.0  # in object sizes
SPREADING = 2.0  # object sizes for each second unseen

_TAPER = cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F)


class Camera:
    def __init__(self, frame: Frame) -> None:
        self._now = _thumbnail(frame)
        self.advance(frame)

    def advance(self, frame: Frame) -> None:
        self._before, self._now = self._now, _thumbnail(frame)
        self._scale = frame.shape[1] / THUMBNAIL[0], frame.shape[0] / THUMBNAIL[1]
        self._shift: complex | None = None

    @property
    def shift(self) -> complex:
        """How far the background moved since the last frame. Measured only when asked for."""
        if self._shift is None:
            (dx, dy), agreement = cv2.phaseCorrelate(_grey(self._before), _grey(self._now), _TAPER)
            shift = complex(dx * self._scale[0], dy * self._scale[1])
            self._shift = shift if MIN_AGREEMENT < agreement < math.inf else 0j
        return self._shift


class Motion:
    def __init__(self) -> None:
        self._velocity = self._course = 0j  # pixels a second: just now, and lately
        self._error = FIRST_ERROR**2  # the mean square of how far predictions were off
        # A regression of each step on the velocity before it: shaking hands give a slope near 0.
        self._covariance = self._variance = 0.0

    def spread(self, unseen: float) -> float:
        """How far from its prediction the object may well be, in object sizes."""
        return MIN_SPREAD + SPREAD_PER_ERROR * math.sqrt(self._error) + SPREADING * unseen

    def predict(self, pose: Pose, dt: float) -> Pose:
        slope = min(max(self._covariance / (self._variance + 1e-9), 0.0), 1.0)
        return pose.shifted(slope * self._velocity * min(dt, COASTING))

    def observe(self, before: Pose, now: Pose, dt: float) -> None:
        rate = blend_rate(dt, ERROR_MEMORY)
        seen = (now.centre - before.centre) / dt
        self._error += rate * (self.predict(before, dt).distance(now.centre) ** 2 - self._error)
        self._covariance += rate * ((seen * self._velocity.conjugate()).real - self._covariance)
        self._variance += rate * (abs(self._velocity) ** 2 - self._variance)
        self._velocity += blend_rate(dt, VELOCITY_MEMORY) * (seen - self._velocity)
        self._course += blend_rate(dt, COURSE_MEMORY) * (seen - self._course)

    def hide(self, camera_shift: complex, dt: float) -> None:
        """From now on the course is relative to the background."""
        self._course -= camera_shift / dt

    def coast(self, pose: Pose, camera_shift: complex, dt: float) -> Pose:
        travel = COASTING * blend_rate(dt, COASTING) * self._course
        self._course -= travel / COASTING
        return pose.shifted(camera_shift + travel)

    def restart(self) -> None:
        self._velocity = self._course = 0j
        self._error = max(self._error, FIRST_ERROR**2)


def _thumbnail(frame: Frame) -> np.ndarray:
    return cv2.resize(frame, THUMBNAIL, interpolation=cv2.INTER_NEAREST)


def _grey(thumbnail: np.ndarray) -> Floats:
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY) if thumbnail.ndim == 3 else thumbnail
    centred: Floats = np.subtract(grey, cv2.mean(grey)[0], dtype=np.float32)
    return centred
