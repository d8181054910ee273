"""What the posterior says about the box: its signatures, and the direction of its long axis.

No posterior fills its box exactly, so both are measured against how they usually come out.
"""

import cmath
import math

from numpy import float32

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats
from olnt_ros.jit import kernel
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.fused.pose import Grid, Pose
from olnt_ros.trackers.olnt.signature import fit_box

SIGNATURE_FLOOR = 0.16  # OLNT's δ
MAX_ERROR = 0.88  # an outline this far off has run into something else, or lost a part
LOYALTY = 1.5  # of the usual outline to the first, so that a creeping box never becomes usual
AXIS_REACH = 1.2  # of the object's longer side
LONG = 0.41  # the least length of an axis that can be relied on
ASKEW = 0.3  # radians: a smaller turn is left to the template


class Outline:
    """`posterior` is always that of the window around `around`."""

    def __init__(self, grid: Grid, posterior: Floats, around: Pose) -> None:
        self._grid = grid
        self._first = self._usual = self._signatures(posterior, around, around)
        self._usual_axis = self._axis(posterior, around, around)[1]

    def errors(self, posterior: Floats, around: Pose, pose: Pose, rate: float) -> list[float]:
        """The arguments of `Pose.changed` that would fit it. `rate` of them becomes usual."""
        measured = self._signatures(posterior, around, pose)
        errors = [now - usual for now, usual in zip(measured, self._usual)]
        errors = [error * max(1 - (error / MAX_ERROR) ** 2, 0.0) for error in errors]
        axis = self._axis(posterior, around, pose)[1]
        change = axis * self._usual_axis.conjugate()
        self._usual = [
            usual + rate * (error + LOYALTY * (first - usual))
            for usual, error, first in zip(self._usual, errors, self._first)
        ]
        self._usual_axis += rate * (axis - self._usual_axis)
        return [*errors, abs(change) * cmath.phase(change) / 2]

    def turned(self, posterior: Floats, around: Pose, pose: Pose) -> Pose | None:
        """The pose along the long axis, if there is a clear one that lies askew."""
        if abs(self._usual_axis) < LONG:
            return None
        shift, axis = self._axis(posterior, around, pose)
        turn = cmath.phase(axis * self._usual_axis.conjugate()) / 2
        if abs(axis) < LONG or abs(turn) < ASKEW:
            return None
        return pose.changed(shift.real / pose.w, shift.imag / pose.h, turn=turn)

    def _signatures(self, posterior: Floats, around: Pose, pose: Pose) -> list[float]:
        columns, rows, across, down = self._grid
        x, y = self._grid.cell_of(around, pose.centre)
        box, region = Box.around(x, y, across, down), Box(-0.5, -0.5, columns, rows)
        found = fit_box(PlacedMap(posterior, region), box, SIGNATURE_FLOOR) or box
        shift = (found.centre[0] - x) / across, (found.centre[1] - y) / down
        return [*shift, math.log(found.w / across), math.log(found.h / down)]

    def _axis(self, posterior: Floats, around: Pose, pose: Pose) -> tuple[complex, complex]:
        """The way to the centroid, in pixels along the pose's axes, and the axis."""
        grid, radius = self._grid, AXIS_REACH * max(around.w, around.h) / 2
        reach = radius / around.w * grid.across, radius / around.h * grid.down
        centroid, axis = moments(posterior, *grid.cell_of(around, pose.centre), *reach)
        return centroid * radius, axis


@kernel
def moments(
    posterior: Floats, x: float, y: float, across: float, down: float
) -> tuple[complex, complex]:
    """The centroid and the axis of what lies in an ellipse, scaled to the unit circle.

    The axis has twice the angle of the longest direction, and a length from 0 (round) to 1.
    """
    total = su = sv = uu = vv = uv = float32(1e-6)
    for row in range(posterior.shape[0]):
        v = float32((row - y) / down)
        for column in range(posterior.shape[1]):
            u = (float32(column) - float32(x)) * float32(1 / across)
            near = max(float32(1) - (u * u + v * v) ** 2, float32(0))
            weight = near * max(posterior[row, column] - float32(0.5), float32(0))
            total += weight
            su += weight * u
            sv += weight * v
            uu += weight * u * u
            vv += weight * v * v
            uv += weight * u * v
    total += float32(1e-3)
    uu, vv, uv = uu - su * su / total, vv - sv * sv / total, uv - su * sv / total
    return complex(su, sv) / float(total), complex(uu - vv, 2 * uv) / (float(uu + vv) + 0.05)
