"""Where the object should be now, from its own motion and the camera's."""

import math

import cv2
import numpy as np

from olnt_ros.clock import blend_rate
from olnt_ros.frames import Frame
from olnt_ros.trackers.fused.pose import Pose

THUMBNAIL = (80, 60)
VELOCITY_MEMORY = 0.05  # seconds
TRUST = 0.5  # in the velocity: shaking hands reverse it from one frame to the next
COURSE_MEMORY = 0.4
COASTING = 0.7  # seconds over which a hidden object is taken to slow down
MIN_AGREEMENT = 0.1  # the share of two thumbnails that one shift must explain

_TAPER = cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F)


class Motion:
    def __init__(self, frame: Frame) -> None:
        self._velocity = self._course = 0j  # pixels a second: just now, and lately
        self._before = self._now = cv2.resize(frame, THUMBNAIL)
        self._scale = (1.0, 1.0)
        self._camera: complex | None = None

    def advance(self, frame: Frame) -> None:
        self._before, self._now = self._now, cv2.resize(frame, THUMBNAIL)
        self._scale = frame.shape[1] / THUMBNAIL[0], frame.shape[0] / THUMBNAIL[1]
        self._camera = None

    @property
    def camera(self) -> complex:
        """How far the background moved since the last frame. Measured only when asked for."""
        if self._camera is None:
            before, now = (_grey(picture) for picture in (self._before, self._now))
            (dx, dy), agreement = cv2.phaseCorrelate(before, now, _TAPER)
            shift = complex(dx * self._scale[0], dy * self._scale[1])
            self._camera = shift if MIN_AGREEMENT < agreement < math.inf else 0j
        return self._camera

    def predict(self, pose: Pose, dt: float) -> Pose:
        return shifted(pose, TRUST * self._velocity * min(dt, COASTING))

    def coast(self, pose: Pose, dt: float, unseen: float) -> Pose:
        """Move a hidden object on; `unseen` counts this step."""
        if unseen <= dt:
            self._course -= self.camera / dt
        self._velocity = 0j
        self._course *= math.exp(-dt / COASTING)
        return shifted(pose, self.camera + self._course * dt)

    def observe(self, before: Pose, now: Pose, dt: float) -> None:
        seen = complex(now.x - before.x, now.y - before.y) / dt
        self._velocity += blend_rate(dt, VELOCITY_MEMORY) * (seen - self._velocity)
        self._course += blend_rate(dt, COURSE_MEMORY) * (seen - self._course)

    def stop(self) -> None:
        self._velocity = self._course = 0j


def shifted(pose: Pose, step: complex) -> Pose:
    return pose.at(pose.x + step.real, pose.y + step.imag)


def _grey(thumbnail: Frame) -> np.ndarray:
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY) if thumbnail.ndim == 3 else thumbnail
    return np.subtract(grey, cv2.mean(grey)[0], dtype=np.float32)
