"""A constant-velocity Kalman filter in metres, in any number of dimensions.

A state is the position followed by the velocity. Kernels work in place, on float64 arrays.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from olnt_ros.jit import kernel

Doubles = NDArray[np.float64]


@kernel
def predict(state: Doubles, covariance: Doubles, dt: float, acceleration: float) -> None:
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
def correct(state: Doubles, covariance: Doubles, position: Doubles, noise: Doubles) -> float:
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


class ConstantVelocity:
    """One object's filter. It starts at rest, with `speed` as the deviation of that guess."""

    def __init__(
        self, position: ArrayLike, noise: ArrayLike, acceleration: float, speed: float
    ) -> None:
        self._axes = axes = np.size(position)
        self._acceleration = float(acceleration)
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
        predict(self.state, self.covariance, float(dt), self._acceleration)

    def correct(self, position: ArrayLike, noise: ArrayLike) -> float:
        measured = np.array(position, float), np.array(noise, float, order="C")
        return correct(self.state, self.covariance, *measured)


def warm_up() -> None:
    """Compile, or load, the kernels."""
    probe = ConstantVelocity([0.0], [[1.0]], 1.0, 1.0)
    probe.predict(1.0)
    probe.correct([0.0], [[1.0]])
