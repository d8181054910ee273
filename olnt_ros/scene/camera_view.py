"""What the scene learns about its view as a whole: light, the camera's motion and the backdrop."""

from typing import Any

import cv2
import numpy as np

from olnt_ros.frames import Floats, Frame
from olnt_ros.scene.backdrop import Backdrop
from olnt_ros.scene.camera_motion import CameraMotion, CameraStep, median, small_picture
from olnt_ros.scene.history import Moment
from olnt_ros.scene.tables import Numbers, Rows

THUMBNAIL = 24, 18
LEAST_GAIN = 0.04
BLANK = 6  # grey levels of contrast: below it the lens is covered, and the view may come back
# The correlation of two thumbnails below which they show different views.
FIXED_VIEW, MOVING_VIEW = 0.6, 0.25


class CameraView:
    def __init__(self, first: Moment) -> None:
        self._thumbnail = _thumbnail(first.reduced)
        self._camera: CameraMotion | None = None

    def look(self, now: Moment, boxes: Numbers, may_move: bool) -> tuple[CameraStep, Frame | None]:
        """The step into the newest frame, and its foreground if that is known.

        `boxes` are those of the objects in the frame before. Unless the camera `may_move`, the
        motion detector or a chosen object's tracker minds it.
        """
        before, self._thumbnail = self._thumbnail, _thumbnail(now.reduced)
        gain = median((self._thumbnail / before).ravel())
        gain = gain if abs(gain - 1) > LEAST_GAIN else 1.0
        if not may_move:
            self._camera = None
            cut = not now.detections and self._differs(before, FIXED_VIEW)
            return CameraStep(gain=gain, cut=cut), None
        self._small, self._time = small_picture(now.reduced), now.time
        if self._camera is None:
            self._camera = CameraMotion(self._small, now.size)
            self._backdrop, self._still_since = Backdrop(self._small, now.size), now.time
        step = self._camera.step(self._small, boxes, gain, now.dt)
        step = step or CameraStep(gain=gain, cut=self._differs(before, MOVING_VIEW))
        if step.still:
            return step, self._backdrop.compare(self._small)
        self._backdrop.forget()
        self._still_since = now.time + now.dt / 2
        return step, None

    def learn(self, moment: Moment, boxes: Numbers, detections: Rows) -> None:
        """Only a frame that the detector has seen is known to be free outside the boxes."""
        if self._camera and moment.detections is not None and moment.time >= self._still_since:
            small = self._small
            if moment.time != self._time:
                small = small_picture(moment.reduced)
            strong = detections["box"][detections["strong"]]
            self._backdrop.learn(small, moment.foreground, boxes, strong)

    def _differs(self, before: Floats, least: float) -> bool:
        pair = before, self._thumbnail
        (first, spread), (second, other_spread) = (cv2.meanStdDev(picture) for picture in pair)
        covariance = cv2.mean(before * self._thumbnail)[0] - first.item() * second.item()
        blank = min(spread.item(), other_spread.item()) < BLANK
        return not blank and covariance < least * spread.item() * other_spread.item()


def _thumbnail(frame: Frame) -> Floats:
    """In grey, raised so that the ratio of two black pixels is 1."""
    small: Any = cv2.resize(frame, THUMBNAIL)
    grey: Floats = (small[..., 1] if small.ndim == 3 else small) + np.float32(4)
    return grey
