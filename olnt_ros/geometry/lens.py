"""Rays through pixels, from a camera's calibration."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError

Doubles = NDArray[np.float64]

_FISHEYE_MODELS = ("equidistant", "fisheye")
_COEFFICIENTS = {"plumb_bob": 5, "rational_polynomial": 14, **dict.fromkeys(_FISHEYE_MODELS, 4)}
_NEWTON_STEPS = 20
_PRECISION = 1e-7  # of a ray's slope


@dataclass(frozen=True, eq=False)
class Lens:
    matrix: Doubles
    distortion: Doubles
    fisheye: bool
    window: Box  # the part of the calibrated sensor that the image shows
    origin: Doubles  # where the rays start: for the second camera of a stereo pair, at its baseline

    @classmethod
    def from_info(cls, info: Any, rectified: bool = False) -> "Lens":
        """From a sensor_msgs/CameraInfo, or anything with its fields."""
        projection = np.array(info.p, float).reshape(3, 4)
        matrix = projection[:, :3] if rectified else np.array(info.k)
        matrix, given = matrix.reshape(3, 3).astype(float), np.array([] if rectified else info.d)
        sound = np.isfinite(matrix).all() and np.isfinite(given).all()
        if not (sound and min(matrix[0, 0], matrix[1, 1], info.width, info.height) > 0):
            raise InputError("camera_info holds no calibration: calibrate the camera")
        model = info.distortion_model
        count = _COEFFICIENTS.get(model, 0)
        if given[count:].any():
            raise InputError(
                f"camera_info has distortion model {model!r} with {len(given)} coefficients: "
                "use plumb_bob, rational_polynomial or equidistant"
            )
        distortion = np.zeros(count or 5)
        distortion[: min(count, len(given))] = given[:count]
        roi = info.roi
        window = Box(roi.x_offset, roi.y_offset, roi.width or info.width, roi.height or info.height)
        origin = np.zeros(3)
        if np.isfinite(projection).all() and min(projection.diagonal()[:2]) > 0:
            origin[:2] -= projection[:2, 3] / projection.diagonal()[:2]
        return cls(matrix, distortion, model in _FISHEYE_MODELS and not rectified, window, origin)

    def rays(self, pixels: Doubles, image_size: tuple[int, int]) -> Doubles:
        """x/z and y/z for each (x, y) of an image of this size; NaN where the lens has no ray."""
        # Scaling to the window covers both binning and a resized image. OpenCV's pixel centres
        # are whole numbers, ours are halves.
        sensor = pixels * np.divide(self.window[2:], image_size) + self.window[:2] - 0.5
        seen = (sensor - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
        return self._undistorted(seen) if self.fisheye or self.distortion.any() else seen

    def _undistorted(self, seen: Doubles) -> Doubles:
        """Newton's method: cv2.undistortPoints stops pixels short on a wide lens, and silently."""
        rays, none = seen.copy(), np.zeros(3)
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        # The derivative by the translation is that by the point; these are its columns.
        columns = slice(11, 13) if self.fisheye else slice(3, 5)
        for _ in range(_NEWTON_STEPS):
            points = np.column_stack([rays, np.ones(len(rays))])[None]
            shown, derivatives = project(points, none, none, np.eye(3), self.distortion)
            miss = seen - shown.reshape(-1, 2)
            found = np.abs(miss).max(axis=1) < _PRECISION
            (a, b), (c, d) = derivatives[:, columns].reshape(-1, 2, 2).transpose(1, 2, 0)
            if found.all():
                break
            with np.errstate(all="ignore"):
                step = [d * miss[:, 0] - b * miss[:, 1], a * miss[:, 1] - c * miss[:, 0]]
                rays += np.nan_to_num(np.transpose(step / (a * d - b * c))).clip(-10, 10)
        # Beyond its calibrated field a polynomial folds back, and has false solutions.
        rays[~(found & (a > 0) & (d > 0) & (a * d > b * c))] = np.nan
        return rays
