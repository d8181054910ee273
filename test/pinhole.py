"""A camera above a floor, for making floor points and boxes whose true places are known."""

from dataclasses import dataclass
from types import SimpleNamespace

import cv2
import numpy as np

from olnt_ros.boxes import Box

SIZE = 640, 480
MATRIX = np.array([[420, 0, 319.5], [0, 420, 239.5], [0, 0, 1.0]])


@dataclass
class Pinhole:
    height: float = 4.0
    tilt: float = 0.6  # radians below the horizon; it looks along y
    distortion: float = 0.0
    origin: tuple = (0.0, 0.0)

    def pixel(self, x, y):
        x, y = x - self.origin[0], y - self.origin[1]
        sin, cos = np.sin(self.tilt), np.cos(self.tilt)
        point = np.array([[x, self.height * cos - y * sin, y * cos + self.height * sin]])
        lens = np.array([self.distortion, 0.02 * bool(self.distortion), 0, 0, 0])
        return cv2.projectPoints(point, np.zeros(3), np.zeros(3), MATRIX, lens)[0].ravel() + 0.5

    def place(self, across, down):
        """On the floor, along the ray of these slopes."""
        sin, cos = np.sin(self.tilt), np.cos(self.tilt)
        reach = self.height / (sin + down * cos)
        return np.add(self.origin, (across * reach, (cos - down * sin) * reach))

    def floor_points(self, count=6):
        slopes = [(-0.7, 0.5), (0.7, 0.5), (0.6, -0.2), (-0.6, -0.25), (0, 0.3), (0.2, -0.1)]
        places = [self.place(*slope) for slope in slopes[:count]]
        return "; ".join("{},{}={},{}".format(*self.pixel(*p) / SIZE, *p) for p in places)

    def box(self, x, y, w=20.0, h=50.0):
        u, v = self.pixel(x, y)
        return Box(u - w / 2, v - h, w, h)

    def info(self):
        return SimpleNamespace(
            width=SIZE[0],
            height=SIZE[1],
            k=MATRIX.ravel(),
            p=np.column_stack([MATRIX, np.zeros(3)]).ravel(),
            d=[self.distortion, 0.02, 0.0, 0.0, 0.0],
            distortion_model="plumb_bob",
            roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
        )
