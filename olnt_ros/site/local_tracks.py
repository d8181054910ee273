"""Local tracks: what the merger knows of each camera's own tracks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from olnt_ros.clock import blend_rate
from olnt_ros.geometry.kalman import ConstantVelocity
from olnt_ros.site.measurement import FloorMeasurement

_ACCELERATION = 0.5  # m²/s³
_FIRST_SPEED = 20.0  # metres a second, so that a car's speed is found at once
_SCATTER_MEMORY = 1.0  # seconds
_SPEED_ERROR = 0.5  # metres a second, when a position is carried to another time
_UNKNOWN_SPEED = 3.0  # the same, before there is a velocity
_STAMP_ERROR = 0.1  # seconds by which cameras may be out of step
_LEAST_VARIANCE = 1e-6  # square metres, so that every covariance has an inverse


class LocalTrack:
    """One camera's track over time. The filter gives only its velocity, so places do not lag."""

    def __init__(
        self, serial: int, camera: str, run: int, first: FloorMeasurement, time: float
    ) -> None:
        self.serial, self.camera = serial, camera
        self.run = run  # of that camera's tracker; a restart begins another
        self.latest, self.time = first, time
        xx, xy, yy = first.covariance
        self.motion = ConstantVelocity(
            (first.x, first.y), ((xx, xy), (xy, yy)), _ACCELERATION, _FIRST_SPEED
        )
        self.vx = self.vy = 0.0
        self.scatter = 0.0  # the mean square of its recent leaps, which its covariance left out

    def update(self, measured: FloorMeasurement, time: float) -> None:
        if (dt := float(time - self.time)) > 0:
            x, y, xx, xy, yy = map(float, (measured.x, measured.y, *measured.covariance))
            if self.motion.age:
                leap = (x - self.latest.x - self.vx * dt) ** 2 + (
                    y - self.latest.y - self.vy * dt
                ) ** 2
                self.scatter += blend_rate(dt, _SCATTER_MEMORY) * (leap - self.scatter)
            self.motion.follow_on_plane(dt, x, y, xx + _LEAST_VARIANCE, xy, yy + _LEAST_VARIANCE)
            _, _, self.vx, self.vy = self.motion.state.tolist()
        self.latest, self.time = measured, time


class Estimates(NamedTuple):
    """Arrays with a row for each track or object."""

    positions: Any
    velocities: Any  # NaN until it has been seen twice
    covariances: Any

    def only(self, rows: Any) -> "Estimates":
        return Estimates(*(array[rows] for array in self))

    def later(self, seconds: Any) -> "Estimates":
        """Each carried on in a straight line."""
        covariances = self.covariances.copy()
        error = np.where(np.isnan(self.velocities), _UNKNOWN_SPEED, _SPEED_ERROR)
        covariances[:, ::2] += (error * seconds[:, None]) ** 2
        travel = np.nan_to_num(self.velocities) * seconds[:, None]
        return Estimates(self.positions + travel, self.velocities, covariances)


def predicted(tracks: Sequence[LocalTrack], time: float) -> Estimates:
    """Where each track puts its object at this time."""
    rows = np.array(
        [
            (
                t.latest.x,
                t.latest.y,
                t.vx,
                t.vy,
                *t.latest.covariance,
                t.scatter,
                t.motion.age,
                t.time,
            )
            for t in tracks
        ]
    ).reshape(-1, 10)
    velocities, covariances, (scatter, age, times) = rows[:, 2:4], rows[:, 4:7], rows[:, 7:].T
    covariances[:, ::2] += scatter[:, None] + _LEAST_VARIANCE
    covariances += _STAMP_ERROR**2 * velocities[:, [0, 0, 1]] * velocities[:, [0, 1, 1]]
    velocities[age == 0] = np.nan
    return Estimates(rows[:, :2], velocities, covariances).later(time - times)


def fused(tracks: Estimates, groups: Any) -> Estimates:
    """One estimate for each group number, each track weighed by its inverse covariance.

    So a low camera, which is sure of a bearing but not of a distance, adds only the bearing.
    """
    weights = _inverse(tracks.covariances)
    covariances = _inverse(_sums(weights, groups))
    positions = _times(covariances, _sums(_times(weights, tracks.positions), groups))
    known = ~np.isnan(tracks.velocities[:, :1])
    trust = known / (tracks.covariances[:, :1] + tracks.covariances[:, 2:])
    with np.errstate(invalid="ignore"):
        velocities = _sums(trust * np.nan_to_num(tracks.velocities), groups) / _sums(trust, groups)
    return Estimates(positions, velocities, covariances)


def _sums(rows: Any, groups: Any) -> Any:
    return np.column_stack([np.bincount(groups, column) for column in rows.T])


def _inverse(matrices: Any) -> Any:
    xx, xy, yy = matrices.T
    return np.column_stack([yy, -xy, xx]) / (xx * yy - xy * xy)[:, None]


def _times(matrices: Any, vectors: Any) -> Any:
    return matrices[:, :2] * vectors[:, :1] + matrices[:, 1:] * vectors[:, 1:]
