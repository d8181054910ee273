"""One object's position, velocity and size over time."""

import math

import numpy as np

from olnt_ros.clock import blend_rate
from olnt_ros.geometry.kalman import ConstantVelocity
from olnt_ros.geometry.lens import Doubles
from olnt_ros.geometry.measuring import BoxRays, Pair, PositionMeasurement
from olnt_ros.geometry.pose import CameraPose

COAST = 1.0  # seconds for which a hidden object is predicted
MEMORY = 3.0  # seconds for which its last range still tells it from other surfaces

_ACCELERATION = 0.1  # m²/s³: a walker's speed changes by about 0.3 m/s in a second
_FIRST_SPEED = 2.0  # m/s, the deviation of an unknown velocity
_LEAP = 40.0  # a squared Mahalanobis distance that no motion explains
_SETTLED = 0.3  # seconds of measurements that give a velocity, if they are three or more
_BODY_DEPTH = 0.15  # metres by which the range of one object's surface may differ
_MOST_DRIFT = 0.3  # metres more, for the error of the prediction
_SIZE_TOLERANCE = 0.15  # of the range that an object's size in the image implies
_LEAST_NOISE = 0.005**2 * np.eye(3)  # keeps the filter sound for a measurement at the very lens
_SIZE_MEMORY = 1.5  # seconds; longer than a passer-by takes to shrink a box


class PositionFilter:
    """In whichever frame the camera's poses are given in."""

    def __init__(self, measurement: PositionMeasurement, rays: BoxRays, camera: CameraPose) -> None:
        self.size: Pair = (0.0, 0.0)  # metres along the image's axes
        self.unmeasured = 0.0  # seconds
        self._trusted = False  # a first range may itself be another surface's
        self.measured, self._noise = _in_frame(measurement, camera)
        self._restart()
        self._keep(measurement, rays)

    @property
    def settled(self) -> bool:
        """Whether the velocity is known."""
        return self._count >= 3 and self._age - self.unmeasured >= _SETTLED

    @property
    def covariance(self) -> Doubles:
        """A box's error lasts for many frames and does not average out, so it counts in full."""
        return self.motion.position_covariance + self._noise

    def predict(self, dt: float, in_sight: bool) -> None:
        self.motion.predict(min(dt, max(COAST - self.unmeasured, 0)))
        self.unmeasured += dt
        self._age += dt
        self._hidden += 0 if in_sight else dt

    def ranges(self, rays: BoxRays, camera: CameraPose) -> list[Pair]:
        """The intervals of depth in which the object can be. Other surfaces are not its own."""
        if not self._trusted:
            return [(0.0, np.inf)]
        intervals = [self._predicted_range(camera)]
        # After it was hidden, also allow the range that its size in the image implies. While it is
        # in sight, a leap in range means that the box has moved to someone else.
        for side in (1, 0):
            if self._hidden > _SETTLED and rays.is_whole(side):
                z = self.size[side] / rays.span(side)
                return [*intervals, (z * (1 - _SIZE_TOLERANCE), z * (1 + _SIZE_TOLERANCE))]
        return intervals

    def nearest(self, camera: CameraPose) -> float:
        """Any depth below this is another surface's."""
        return self._predicted_range(camera)[0]

    def update(self, measurement: PositionMeasurement, rays: BoxRays, camera: CameraPose) -> None:
        self.measured, self._noise = _in_frame(measurement, camera)
        self._count += 1
        if self.unmeasured > COAST or self.motion.correct(self.measured, self._noise) > _LEAP:
            self._restart()
        self._keep(measurement, rays)
        self._trusted |= self.settled

    def _predicted_range(self, camera: CameraPose) -> Pair:
        axis = camera.rotation[:, 2]
        z = camera.to_camera(self.motion.position)[2]
        drift = 3 * math.sqrt(axis @ self.motion.position_covariance @ axis)
        reach = _BODY_DEPTH + 3 * math.sqrt(axis @ self._noise @ axis) + min(drift, _MOST_DRIFT)
        return z - reach, z + reach

    def _restart(self) -> None:
        self.motion = ConstantVelocity(self.measured, self._noise, _ACCELERATION, _FIRST_SPEED)
        self._count, self._age = 1, 0.0

    def _keep(self, measurement: PositionMeasurement, rays: BoxRays) -> None:
        self.extent = measurement.extent
        rate = max(1 / self._count, blend_rate(self.unmeasured, _SIZE_MEMORY))
        self.unmeasured = self._hidden = 0.0
        sides = []
        for axis, known in enumerate(self.size):
            seen = rays.span(axis) * measurement.position[2]
            whole = rays.is_whole(axis) and known
            sides.append(known + rate * (seen - known) if whole else max(known, seen))
        self.size = sides[0], sides[1]


def _in_frame(measurement: PositionMeasurement, camera: CameraPose) -> tuple[Doubles, Doubles]:
    turned = camera.rotation @ measurement.covariance @ camera.rotation.T
    return camera.from_camera(measurement.position), turned + _LEAST_NOISE
