"""The homography between an image and the floor, from a few points of each."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from olnt_ros.errors import InputError
from olnt_ros.geometry.lens import Doubles
from olnt_ros.settings.site import FloorPoint

# Errors of the image points, as shares of the image.
_LEAST_ERROR = 0.002  # what a careful click achieves
_MOST_ERROR = 0.01
_THINNEST = 0.01  # points that spread less than this across their length lie on one line
_NUDGE = 1e-4


class FloorFit:
    """`undistort` takes shares of the image to a view in which straight lines are straight."""

    def __init__(
        self, points: Sequence[FloorPoint], undistort: Callable[[Doubles], Doubles]
    ) -> None:
        self._points, self._undistort = points, undistort
        shares, places = (np.array(side, float) for side in zip(*points))
        self._view, self._stretch = undistort(shares), self._stretch_at(shares)
        for point, stretch in zip(points, self._stretch):
            if not np.isfinite(stretch).all():
                raise InputError(
                    f"floor_points has {point}, where the lens is not calibrated: "
                    "choose a point nearer to the image's middle"
                )
        # OpenCV fits in single precision, which is too coarse for map coordinates.
        self.origin = places.mean(axis=0)
        self._places = places - self.origin
        self._refuse_lines(self._places, "on the floor", " m")
        self._refuse_lines(self._view, "in the image", " of its size")

        everything = np.ones(len(points), bool)
        self.homography, self.error = self._fit(everything)
        depths = _homogeneous(self._view) @ self.homography[2]
        if self.error > _MOST_ERROR or not (depths > 0).all():
            raise self._inconsistent()

    def variances(self, shares: Doubles) -> Doubles:
        """Of the fit, along x and y of the image. They grow with the distance from its points."""
        known = np.linalg.solve(self._stretch, _derivatives(self._view)).reshape(-1, 8)
        covariance = max(self.error, _LEAST_ERROR) ** 2 * np.linalg.inv(known.T @ known)
        asked = np.linalg.solve(self._stretch_at(shares), _derivatives(self._undistort(shares)))
        return ((asked @ covariance) * asked).sum(axis=2)

    def _stretch_at(self, shares: Doubles) -> Doubles:
        """The derivative of `undistort`."""
        here = self._undistort(shares)
        nudged = [self._undistort(shares + step) for step in np.eye(2) * _NUDGE]
        return (np.dstack(nudged) - here[..., None]) / _NUDGE

    def _fit(self, used: Any) -> tuple[Doubles, float]:
        """From the view to the floor, and the standard error of the image points."""
        # Fitted from the floor to the view, since the errors lie in the image.
        forward = cv2.findHomography(self._places[used], self._view[used])[0]
        if forward is None or not np.linalg.cond(forward) < 1e12:
            return np.eye(3), np.inf
        misses = _mapped(forward, self._places[used]) - self._view[used]
        squares = (np.linalg.solve(self._stretch[used], misses[..., None]) ** 2).sum()
        return np.linalg.inv(forward), float(np.sqrt(squares / max(2 * used.sum() - 8, 1)))

    def _refuse_lines(self, points: Doubles, where: str, unit: str) -> None:
        """A homography needs four points of which no three are collinear."""
        for left_out in range(len(points)):
            rest = np.delete(points, left_out, axis=0)
            rest -= rest.mean(axis=0)
            _, (length, width), (_, across) = np.linalg.svd(rest, full_matrices=False)
            if width <= _THINNEST * length:
                residuals = np.abs(rest @ across)
                others = [point for n, point in enumerate(self._points) if n != left_out]
                worst = others[residuals.argmin()]
                raise InputError(
                    f"floor_points are collinear {where}: {len(rest)} of {len(points)} lie on "
                    f"one line, with a residual of {residuals.max():.2g}{unit}. The worst is "
                    f"{worst}: replace it with a point well off that line"
                )

    def _inconsistent(self) -> InputError:
        """Least squares spreads one mistake over all points, so try the fit without each."""
        count = len(self._points)
        if count == 4:
            return InputError(
                "floor_points are inconsistent: no camera sees these four places in this order. "
                "Two of them may be swapped"
            )
        fits = [self._fit(np.arange(count) != left_out) for left_out in range(count)]
        misses = [
            float(np.linalg.norm(_mapped(homography, self._view)[n] - self._places[n]))
            for n, (homography, _) in enumerate(fits)
        ]
        if count > 5:
            worst, doubt = int(np.argmin([error for _, error in fits])), ""
        else:  # any four points fit exactly
            worst, doubt = int(np.argmin(misses)), " (a sixth point would make that certain)"
        return InputError(
            f"floor_points are inconsistent, with a residual of {self.error:.1%} of the image. "
            f"The worst is {self._points[worst]}{doubt}, which the others put "
            f"{misses[worst]:.2f} m away: correct it or, if the lens is wide, give its calibration"
        )


def _homogeneous(points: Doubles) -> Doubles:
    return np.column_stack([points, np.ones(len(points))])


def _mapped(homography: Doubles, points: Doubles) -> Doubles:
    return cv2.perspectiveTransform(points[None], homography)[0].astype(float)


def _derivatives(points: Doubles) -> Doubles:
    """Of each point's image, by the eight parameters of a homography near the identity."""
    x, y = points.T
    one, zero = np.ones_like(x), np.zeros_like(x)
    rows = [
        [x, y, one, zero, zero, zero, -x * x, -x * y],
        [zero, zero, zero, x, y, one, -x * y, -y * y],
    ]
    return np.array(rows).transpose(2, 0, 1)
