"""A constant-velocity Kalman filter in metres, for the robot, the floor and the merger alike.

A state is the position followed by the velocity. Kernels work in place, on float64 arrays.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from olnt_ros.geometry.lens import Doubles
from olnt_ros.jit import kernel


@kernel
def _predict(state: Doubles, covariance: Doubles, dt: float, acceleration: float) -> None:
    """Move on by `dt` seconds. `acceleration` is the density of its white noise, in m²/s³."""
    axes = len(state) // 2
    for axis in range(axes):
        state[axis] += dt * state[axes + axis]
        for other in range(2 * axes):
            covariance[axis, other] += dt * covariance[axes + axis, other]
    for axis in range(axes):
        for other in range(2 * axes):
            covariance[other, axis] += dt * covariance[other, axes + axis]
        covariance[axis, axis] += acceleration * dt * dt * dt / 3
        covariance[axis, axes + axis] += acceleration * dt * dt / 2
        covariance[axes + axis, axis] += acceleration * dt * dt / 2
        covariance[axes + axis, axes + axis] += acceleration * dt


@kernel
def _correct(state: Doubles, covariance: Doubles, position: Doubles, noise: Doubles) -> float:
    """Take a position with its covariance. Returns its squared Mahalanobis distance beforehand."""
    axes, size = len(position), len(state)
    # Each row holds the innovation's covariance, the state's covariance with it, and the
    # innovation. Elimination makes the rows independent, so that they apply one by one.
    rows = np.empty((axes, axes + size + 1))
    for axis in range(axes):
        for other in range(axes):
            rows[axis, other] = covariance[axis, other] + noise[axis, other]
        for other in range(size):
            rows[axis, axes + other] = covariance[axis, other]
        rows[axis, axes + size] = position[axis] - state[axis]
    distance = 0.0
    for axis in range(axes):
        variance, innovation = rows[axis, axis], rows[axis, axes + size]
        for later in range(axis + 1, axes):
            factor = rows[later, axis] / variance
            for column in range(axes + size + 1):
                rows[later, column] -= factor * rows[axis, column]
        distance += innovation * innovation / variance
        for first in range(size):
            gain = rows[axis, axes + first] / variance
            state[first] += gain * innovation
            for second in range(first + 1):
                covariance[first, second] -= gain * rows[axis, axes + second]
                covariance[second, first] = covariance[first, second]
    return distance


@kernel
def _follow_on_plane(
    state: Doubles, covariance: Doubles, dt: float, acceleration: float, measured: tuple[float, ...]
) -> None:
    position, noise = np.empty(2), np.empty((2, 2))
    position[0], position[1], noise[0, 0], noise[0, 1], noise[1, 1] = measured
    noise[1, 0] = noise[0, 1]
    _predict(state, covariance, dt, acceleration)
    _correct(state, covariance, position, noise)


class ConstantVelocity:
    """One object's filter. It starts at rest, with `speed` as the deviation of that guess."""

    def __init__(
        self, position: ArrayLike, noise: ArrayLike, acceleration: float, speed: float
    ) -> None:
        self._axes = axes = np.size(position)
        self._acceleration = float(acceleration)
        self.age = 0.0  # seconds
        self.state = np.zeros(2 * axes)
        self.covariance = np.eye(2 * axes) * math.pow(speed, 2)
        self.state[:axes], self.covariance[:axes, :axes] = position, noise

    @property
    def position(self) -> Doubles:
        return self.state[: self._axes]

    @property
    def velocity(self) -> Doubles:
        return self.state[self._axes :]

    @property
    def position_covariance(self) -> Doubles:
        return self.covariance[: self._axes, : self._axes]

    def predict(self, dt: float) -> None:
        self.age += dt
        _predict(self.state, self.covariance, float(dt), self._acceleration)

    def correct(self, position: ArrayLike, noise: ArrayLike) -> float:
        measured = np.array(position, float), np.array(noise, float, order="C")
        return _correct(self.state, self.covariance, *measured)

    def follow_on_plane(self, dt: float, *measured: float) -> None:
        """Predict, then correct by x, y, xx, xy and yy. Plain floats keep a crowd cheap."""
        self.age += dt
        _follow_on_plane(self.state, self.covariance, dt, self._acceleration, measured)


def warm_up() -> None:
    """Compile, or load, the kernels."""
    probe = ConstantVelocity(np.zeros(2), np.eye(2), 1.0, 1.0)
    probe.predict(1.0)
    probe.correct(np.zeros(2), np.eye(2))
    probe.follow_on_plane(1.0, 0.0, 0.0, 1.0, 0.0, 1.0)
