"""What the merger knows of each camera's own tracks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from olnt_ros.clock import blend_rate

Covariance = tuple[float, float, float]  # xx, xy and yy, in square metres

_VELOCITY_MEMORY = 0.5  # seconds
_SCATTER_MEMORY = 1.0  # seconds
_SPEED_ERROR = 0.5  # metres a second, when a position is carried to another time
_UNKNOWN_SPEED = 3.0  # the same, before there is a velocity
_STAMP_ERROR = 0.1  # seconds by which cameras may be out of step
_LEAST_VARIANCE = 1e-6  # square metres, so that every covariance has an inverse


class Measurement(NamedTuple):
    """One track of one camera, on the floor."""

    id: str
    x: float  # metres
    y: float
    covariance: Covariance = (0.09, 0.0, 0.09)
    label: str = ""


@dataclass(eq=False, slots=True)
class View:
    """One camera's track over time."""

    serial: int
    camera: str
    run: int  # of that camera's tracker; a restart begins another
    latest: Measurement
    time: float
    vx: float = 0.0
    vy: float = 0.0
    age: float = 0.0
    scatter: float = 0.0  # the mean square of its recent leaps, which its covariance left out

    def update(self, measured: Measurement, time: float) -> None:
        if (dt := time - self.time) > 0:
            dx = measured.x - self.latest.x - self.vx * dt
            dy = measured.y - self.latest.y - self.vy * dt
            if self.age:
                self.scatter += blend_rate(dt, _SCATTER_MEMORY) * (dx * dx + dy * dy - self.scatter)
            self.age += dt
            gain = max(blend_rate(dt, _VELOCITY_MEMORY) / dt, 1 / self.age)
            self.vx += gain * dx
            self.vy += gain * dy
        self.latest, self.time = measured, time


class Estimates(NamedTuple):
    """Arrays with a row for each view or object."""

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


def predicted(views: Sequence[View], time: float) -> Estimates:
    """Where each view puts its object at this time."""
    rows = np.array(
        [
            (v.latest.x, v.latest.y, v.vx, v.vy, *v.latest.covariance, v.scatter, v.age, v.time)
            for v in views
        ]
    ).reshape(-1, 10)
    velocities, covariances, (scatter, age, times) = rows[:, 2:4], rows[:, 4:7], rows[:, 7:].T
    covariances[:, ::2] += scatter[:, None] + _LEAST_VARIANCE
    covariances += _STAMP_ERROR**2 * velocities[:, [0, 0, 1]] * velocities[:, [0, 1, 1]]
    velocities[age == 0] = np.nan
    return Estimates(rows[:, :2], velocities, covariances).later(time - times)


def fused(views: Estimates, groups: Any) -> Estimates:
    """One estimate for each group number, each view weighed by its inverse covariance.

    So a low camera, which is sure of a bearing but not of a distance, adds only the bearing.
    """
    weights = _inverse(views.covariances)
    covariances = _inverse(_sums(weights, groups))
    positions = _times(covariances, _sums(_times(weights, views.positions), groups))
    known = ~np.isnan(views.velocities[:, :1])
    trust = known / (views.covariances[:, :1] + views.covariances[:, 2:])
    with np.errstate(invalid="ignore"):
        velocities = _sums(trust * np.nan_to_num(views.velocities), groups) / _sums(trust, groups)
    return Estimates(positions, velocities, covariances)


def _sums(rows: Any, groups: Any) -> Any:
    return np.column_stack([np.bincount(groups, column) for column in rows.T])


def _inverse(matrices: Any) -> Any:
    xx, xy, yy = matrices.T
    return np.column_stack([yy, -xy, xx]) / (xx * yy - xy * xy)[:, None]


def _times(matrices: Any, vectors: Any) -> Any:
    return matrices[:, :2] * vectors[:, :1] + matrices[:, 1:] * vectors[:, 1:]
