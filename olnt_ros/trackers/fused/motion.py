"""Where the object is and where it should be next, from its own motion and the camera's.

Points and steps in the image are complex numbers, x + iy.
"""

import math

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.frames import Frame
from olnt_ros.trackers.fused.camera_shift import CameraShift
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.pose import Pose

VELOCITY_MEMORY, HEADING_MEMORY, ERROR_MEMORY = 0.06, 0.4, 0.5  # seconds
FIRST_ERROR = 0.2  # object sizes


class MotionModel:
    def __init__(self, frame: Frame, pose: Pose, parameters: Parameters) -> None:
        self.pose = self.predicted = pose
        self.unseen = 0.0  # seconds
        self.last_miss = 0.0  # of the prediction, in object sizes
        self.told = False  # whether the prediction is the caller's
        self._camera = CameraShift(frame)
        self._parameters = parameters
        self._velocity = self._heading = 0j  # pixels a second: just now, and lately
        self._error = FIRST_ERROR**2  # the mean square of how far predictions were off
        # A regression of each step on the velocity before it: shaking hands give a slope near 0.
        self._covariance = self._variance = 0.0

    @property
    def spread(self) -> float:
        """How far from its prediction the object may well be, in object sizes."""
        p = self._parameters
        return (
            p.min_spread
            + p.spread_per_error * math.sqrt(self._error)
            + p.spread_per_second * self.unseen
        )

    def camera_shift(self) -> complex:
        return self._camera.shift()

    def carried_by_camera(self) -> Pose | None:
        """Where a jerk of the camera has carried the object, if there was one."""
        if self.told or self.unseen:  # coasting follows the camera already
            return None
        carried = self.pose.shifted(self.camera_shift())
        return carried if self.predicted.distance(carried.centre) > 0.5 else None

    def predict(self, frame: Frame, dt: float, expected: Box | None) -> None:
        self._dt, self._image_size = dt, (frame.shape[1], frame.shape[0])
        self.told = expected is not None
        if not self.told:
            self._camera.advance(frame)
        if expected is not None:
            predicted = self.pose.fitted(expected)
        elif self.unseen:
            predicted = self._coasted()
        else:
            slope = min(max(self._covariance / (self._variance + 1e-9), 0.0), 1.0)
            predicted = self.pose.shifted(
                slope * self._velocity * min(dt, self._parameters.coasting_time)
            )
        self.predicted = predicted.bounded(*self._image_size)

    def see(self, pose: Pose, leapt: bool) -> None:
        pose = pose.bounded(*self._image_size)
        self.last_miss = self.predicted.distance(pose.centre)
        if leapt or self.unseen:
            self.place(pose)
            self.stop()
            return
        self._observe(pose)
        self.pose = pose

    def miss(self, shape: Pose) -> None:
        """Coast on, with the size and angle of `shape`: the last frames' may be an occluder's."""
        if self.told:
            self.pose = self.predicted
        else:
            if not self.unseen:
                self._heading -= self.camera_shift() / self._dt  # now relative to the background
                self.predicted = self._coasted()
            self.pose = shape.at(self.predicted.centre).bounded(*self._image_size)
        self.unseen += self._dt

    def place(self, pose: Pose) -> None:
        self.pose, self.unseen = pose, 0.0

    def stop(self) -> None:
        self._velocity = self._heading = 0j
        self._error = max(self._error, FIRST_ERROR**2)

    def _observe(self, pose: Pose) -> None:
        dt, rate = self._dt, blend_rate(self._dt, ERROR_MEMORY)
        seen = (pose.centre - self.pose.centre) / dt
        self._error += rate * (self.last_miss**2 - self._error)
        self._covariance += rate * ((seen * self._velocity.conjugate()).real - self._covariance)
        self._variance += rate * (abs(self._velocity) ** 2 - self._variance)
        self._velocity += blend_rate(dt, VELOCITY_MEMORY) * (seen - self._velocity)
        self._heading += blend_rate(dt, HEADING_MEMORY) * (seen - self._heading)

    def _coasted(self) -> Pose:
        spent = blend_rate(self._dt, self._parameters.coasting_time) * self._heading
        self._heading -= spent
        return self.pose.shifted(self.camera_shift() + self._parameters.coasting_time * spent)
