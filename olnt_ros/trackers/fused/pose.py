"""A turned box, and grids of cells that turn and stretch with it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from olnt_ros.boxes import MIN_SIDE, Box
from olnt_ros.maps import PlacedMap

MAX_ASPECT = 3.0  # a longer object gets oblong cells, so that it stays wide enough to see


class Pose(NamedTuple):
    x: float  # of the centre
    y: float
    w: float  # along the object's own axes
    h: float
    angle: float = 0.0

    @property
    def centre(self) -> complex:
        return complex(self.x, self.y)

    @property
    def size(self) -> float:
        return math.sqrt(self.w * self.h)

    @property
    def box(self) -> Box:
        """The upright box around the turned ellipse: few objects fill their corners."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        across, down = (
            math.hypot(self.w * cos, self.h * sin),
            math.hypot(self.w * sin, self.h * cos),
        )
        return Box.around(self.x, self.y, across, down)

    def at(self, point: complex) -> "Pose":
        return Pose(point.real, point.imag, self.w, self.h, self.angle)

    def shifted(self, step: complex) -> "Pose":
        return self.at(self.centre + step)

    def rescaled(self, sx: float, sy: float) -> "Pose":
        return self.fitted(self.box.rescaled(sx, sy))

    def distance(self, point: complex) -> float:
        """From the centre, in object sizes."""
        return abs(point - self.centre) / self.size

    def outside(self, width: int, height: int) -> float:
        """The share of the box beyond the image, not counting what the image could never hold."""
        box = self.box
        return 1 - box.clipped(width, height).area / (min(box.w, width) * min(box.h, height))

    def bounded(self, width: int, height: int) -> "Pose":
        """With its centre in the image, and sides that the image could hold."""
        longest = float(max(width, height))
        return Pose(
            min(max(self.x, 0.0), float(width)),
            min(max(self.y, 0.0), float(height)),
            min(max(self.w, MIN_SIDE), longest),
            min(max(self.h, MIN_SIDE), longest),
            math.remainder(self.angle, math.tau),
        )

    def changed(
        self, right: float, down: float, wider: float = 0.0, taller: float = 0.0, turn: float = 0.0
    ) -> "Pose":
        """Moved along its own axes by shares of its sides, and stretched by logarithms."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        u, v = right * self.w, down * self.h
        return Pose(
            self.x + cos * u - sin * v,
            self.y + sin * u + cos * v,
            self.w * math.exp(wider),
            self.h * math.exp(taller),
            self.angle + turn,
        )

    def offset(self, point: complex) -> tuple[float, float]:
        """How far right and down a point is, as `changed` counts it."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        dx, dy = point.real - self.x, point.imag - self.y
        return (cos * dx + sin * dy) / self.w, (cos * dy - sin * dx) / self.h

    def fitted(self, box: Box) -> "Pose":
        """Moved and stretched to fill an upright box, as nearly as its angle allows."""
        own, upright = self.box, math.cos(self.angle) ** 2
        wider, taller = box.w / own.w, box.h / own.h
        w = self.w * wider**upright * taller ** (1 - upright)
        h = self.h * taller**upright * wider ** (1 - upright)
        return Pose(*box.centre, w, h, self.angle)


class Grid(NamedTuple):
    """Cells centred on a pose, whose sides are `across` and `down` cells long."""

    columns: int
    rows: int
    across: float
    down: float

    @classmethod
    def fitting(cls, pose: Pose, cells: float, padding: float) -> "Grid":
        """About cells × cells on the object, and `padding` times its sides in all."""
        stretch = math.sqrt(min(max(pose.w / pose.h, 1 / MAX_ASPECT), MAX_ASPECT))
        across, down = cells * stretch, cells / stretch
        return cls(round(across * padding), round(down * padding), across, down)

    def to_image(self, pose: Pose) -> NDArray[np.float64]:
        """The affine map from cell indices to pixel indices."""
        cos, sin = math.cos(pose.angle), math.sin(pose.angle)
        sx, sy = pose.w / self.across, pose.h / self.down
        u, v = sx * (self.columns - 1) / 2, sy * (self.rows - 1) / 2
        x, y = pose.x - 0.5 - cos * u + sin * v, pose.y - 0.5 - sin * u - cos * v
        return np.array(((cos * sx, -sin * sy, x), (sin * sx, cos * sy, y)))

    def cell_of(self, pose: Pose, point: complex) -> tuple[float, float]:
        """The column and row of an image point, with the grid laid on `pose`."""
        right, down = pose.offset(point)
        return right * self.across + (self.columns - 1) / 2, down * self.down + (self.rows - 1) / 2

    def pose_at(self, pose: Pose, column: float, row: float) -> Pose:
        """`pose`, moved to one of the cells that are laid on it."""
        right, down = column - (self.columns - 1) / 2, row - (self.rows - 1) / 2
        return pose.changed(right / self.across, down / self.down)

    def sample(self, mask: PlacedMap, pose: Pose) -> NDArray[Any]:
        """The mask's value under each cell."""
        return mask.warped(self.to_image(pose), self.columns, self.rows)

    def coordinates(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Of the columns, and of the rows as a column vector, in cells from the centre."""
        xs = np.arange(self.columns, dtype=np.float32) - (self.columns - 1) / 2
        ys = np.arange(self.rows, dtype=np.float32) - (self.rows - 1) / 2
        return xs, ys[:, None]

    def radius(self, xs: NDArray[Any], ys: NDArray[Any]) -> NDArray[Any]:
        """1 on the object's outline, taken as a box with rounded corners."""
        result: NDArray[Any] = np.cbrt(
            abs(2 * xs / self.across) ** 3 + abs(2 * ys / self.down) ** 3
        )
        return result
