"""Where boxes stand on the floor, and how well that is known."""

import math
from collections.abc import Sequence

import numpy as np

from olnt_ros.geometry.floor_fit import FloorFit
from olnt_ros.geometry.lens import Doubles, Lens
from olnt_ros.jit import kernel
from olnt_ros.settings.site import FloorPoint

# The error of the point on which a box stands, as shares of its width and height.
_ACROSS, _DOWN = 0.15, 0.05
_CUT = 0.5  # the same, where the image's border cuts the box
_BORDER = 1.0  # pixels
_HORIZON_MARGIN = 4.0  # standard deviations; any nearer, and the distance could be anything
_CELLS = 64  # along each side of the table; enough for a fisheye to a fraction of a pixel


class Floor:
    """A table over the image, so that undistorting a point costs only a look-up."""

    def __init__(self, points: Sequence[FloorPoint], lens: Lens | None = None) -> None:
        def undistort(shares: Doubles) -> Doubles:
            return lens.rays(shares, (1, 1)) if lens else shares

        fit = FloorFit(points, undistort)
        shares = np.dstack(np.meshgrid(*[np.linspace(0, 1, _CELLS + 1)] * 2)).reshape(-1, 2)
        places = undistort(shares) @ fit.homography[:, :2].T + fit.homography[:, 2]
        places[:, :2] += places[:, 2:] * fit.origin
        # Each node holds its homogeneous place, then the variances of the fit.
        self._table = np.hstack([places, fit.variances(shares)]).reshape(_CELLS + 1, _CELLS + 1, 5)

    def locate(self, boxes: Doubles, image_size: tuple[int, int], anchor: str) -> Doubles:
        """For each row of x, y, w, h: metres along x and y, their covariance (xx, xy, yy), and
        the box's width in metres. NaN where its foot is cut off or lies near the horizon."""
        return _locate(self._table, boxes, *image_size, anchor == "bottom")


@kernel
def _locate(table: Doubles, boxes: Doubles, width: int, height: int, upright: bool) -> Doubles:
    found = np.full((len(boxes), 6), np.nan)
    for n in range(len(boxes)):
        left, top, w, h = boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3]
        cut_across = left < _BORDER or left + w > width - _BORDER
        cut_below = top + h > height - _BORDER
        u, v = (left + w / 2) / width, (top + (h if upright else h / 2)) / height
        if (upright and cut_below) or not (0 <= u <= 1 and 0 <= v <= 1):
            continue
        across = (_CUT if cut_across else _ACROSS) * w / width
        down = (_DOWN if upright else _CUT if cut_below or top < _BORDER else _ACROSS) * h / height
        var_u = across**2 + _sample(table, u, v, 3)[0]
        var_v = down**2 + _sample(table, u, v, 4)[0]

        x, x_u, x_v = _sample(table, u, v, 0)
        y, y_u, y_v = _sample(table, u, v, 1)
        z, z_u, z_v = _sample(table, u, v, 2)
        if z > _HORIZON_MARGIN * math.sqrt(z_u**2 * var_u + z_v**2 * var_v):
            x, y = x / z, y / z
            x_u, x_v = (x_u - x * z_u) / z, (x_v - x * z_v) / z
            y_u, y_v = (y_u - y * z_u) / z, (y_v - y * z_v) / z
            found[n, 0], found[n, 1] = x, y
            found[n, 2] = x_u * x_u * var_u + x_v * x_v * var_v
            found[n, 3] = x_u * y_u * var_u + x_v * y_v * var_v
            found[n, 4] = y_u * y_u * var_u + y_v * y_v * var_v
            found[n, 5] = math.hypot(x_u, y_u) * w / width
    return found


@kernel
def _sample(table: Doubles, u: float, v: float, channel: int) -> tuple[float, float, float]:
    """The bilinear value at these shares of the image, and its derivatives by them."""
    column, row = min(int(u * _CELLS), _CELLS - 1), min(int(v * _CELLS), _CELLS - 1)
    s, t = u * _CELLS - column, v * _CELLS - row
    corner = table[row, column, channel]
    right = table[row, column + 1, channel] - corner
    below = table[row + 1, column, channel] - corner
    twist = table[row + 1, column + 1, channel] - corner - right - below
    value = corner + s * right + t * below + s * t * twist
    return value, (right + t * twist) * _CELLS, (below + s * twist) * _CELLS
