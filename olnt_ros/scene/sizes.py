"""What size and outline to expect where, learned from objects that were seen alone."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats
from olnt_ros.scene.look import CELLS

SAMPLES = 300
REFIT_EVERY = 5
LEAST_OBJECTS = 3
ALIKE = 0.25  # the spread of a logarithm under which objects count as alike in that measure


class Usual(NamedTuple):
    w: float
    h: float
    filled: float  # the area of foreground


class SizeModel:
    """A robust plane over the image for the logarithm of each measure in `Usual`."""

    def __init__(self, image_size: tuple[int, int] = (1, 1)) -> None:
        self.silhouette: Floats = np.zeros((CELLS, CELLS), np.float32)
        self.alike = [False, False, False]
        self._image_size = image_size
        self._samples: deque[tuple[float, ...]] = deque(maxlen=SAMPLES)
        self._added = 0
        self._planes: list[list[float]] = []

    def add(self, key: int, box: Box, silhouette: Floats) -> None:
        measures = box.w, box.h, max(box.area * float(silhouette.mean()), 1.0)
        self._samples.append((key, 1.0, *self._place(box), *map(math.log, measures)))
        self._added += 1
        self.silhouette += (silhouette - self.silhouette) / len(self._samples)
        if self._added % REFIT_EVERY == 0:
            self._fit()

    def usual(self, box: Box) -> Usual | None:
        """For an object where this box is; None if the scene's objects have no one size."""
        if not self.alike[2]:
            return None
        x, y = self._place(box)
        return Usual(*(math.exp(a + b * x + c * y) for a, b, c in self._planes))

    def _place(self, box: Box) -> tuple[float, float]:
        (x, y), (width, height) = box.centre, self._image_size
        return min(max(x / width, 0), 1) - 0.5, min(max(y / height, 0), 1) - 0.5

    def _fit(self) -> None:
        samples = np.array(self._samples)
        if len(set(samples[:, 0])) < LEAST_OBJECTS:
            return
        places, logs = samples[:, 1:4], samples[:, 4:]
        ridge = np.diag([0, 0.1, 0.02])
        errors = logs - np.median(logs, axis=0)
        for _ in range(5):
            weighted = places.T / (1 + (errors[:, 2] / 0.2) ** 2)
            planes = np.linalg.solve(weighted @ places + ridge, weighted @ logs)
            errors = logs - places @ planes
        self._planes = planes.T.tolist()
        self.alike = (1.48 * np.median(np.abs(errors), axis=0) < ALIKE).tolist()
