"""What size and outline to expect where, learned from objects that were seen alone."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.tables import CELLS

SAMPLES = 300
LEAST_NEW = 5
LEAST_OBJECTS = 3
LEAST_SAMPLES = 30
# The relative spreads of width, height and bulk under which objects count as alike.
ALIKE = (0.25, 0.25, 0.125)


class Usual(NamedTuple):
    w: float
    h: float
    filled: float  # the area of foreground


class SizeModel:
    """Fits width, height and the root of the filled area, each as a plane over the image.

    That is what perspective gives for objects on flat ground, whichever way the camera is turned.
    """

    def __init__(self, image_size: tuple[int, int]) -> None:
        self.silhouette: Floats = np.zeros((CELLS, CELLS), np.float32)
        self.alike = [False, False, False]
        self._image_size = image_size
        self._samples: deque[tuple[float, ...]] = deque(maxlen=SAMPLES)
        self._added, self._refit_at = 0, LEAST_NEW
        self._planes: list[list[float]] = []  # level, slopes in x and y, and a floor

    def add(self, key: int, box: Box, foreground: PlacedMap) -> None:
        """`key` tells one object from another."""
        silhouette = (foreground.resampled(box, CELLS, CELLS) > 0).astype(np.float32)
        bulk = math.sqrt(max(box.area * float(silhouette.mean()), 1.0))
        self._samples.append((key, 1.0, *self._place(box), box.w, box.h, bulk))
        self._added += 1
        self.silhouette += (silhouette - self.silhouette) / len(self._samples)
        if self._added >= self._refit_at:
            self._refit_at += max(LEAST_NEW, len(self._samples) // 3)
            self._fit()

    def typical(self, box: Box) -> Usual | None:
        """The middling object where this box is, once any has been seen."""
        if not self._planes:
            return None
        x, y = self._place(box)
        w, h, bulk = [max(a + b * x + c * y, floor) for a, b, c, floor in self._planes]
        return Usual(w, h, bulk**2)

    def usual(self, box: Box) -> Usual | None:
        """The same, but only in a scene whose objects are of one size."""
        return self.typical(box) if self.alike[2] else None

    def _place(self, box: Box) -> tuple[float, float]:
        (x, y), (width, height) = box.centre, self._image_size
        return x / width - 0.5, y / height - 0.5

    def _fit(self) -> None:
        """Least squares on relative errors, reweighted so that pairs and pieces count little."""
        samples = np.array(self._samples)
        places, measures = samples[:, 1:4], samples[:, 4:]
        floors, fitted = measures.min(axis=0) / 2, np.median(measures, axis=0, keepdims=True)
        for _ in range(5):
            errors = np.log(measures / fitted)
            weights = (fitted[:, 2].mean() / fitted[:, 2]) ** 2 / (1 + (errors[:, 2] / 0.1) ** 2)
            weighted = places.T * weights
            planes = np.linalg.solve(
                weighted @ places + np.diag([0, 0.05, 0.02]), weighted @ measures
            )
            fitted = np.maximum(places @ planes, floors)
        self._planes = np.vstack([planes, floors]).T.tolist()
        spreads = 1.48 * np.median(np.abs(np.log(measures / fitted)), axis=0)
        enough = len(samples) >= LEAST_SAMPLES and len(set(samples[:, 0])) >= LEAST_OBJECTS
        self.alike = ((spreads < ALIKE) & enough).tolist()
