"""Colour histograms of the object and of its surroundings."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats, Frame
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.trackers.grid import covered_cells

CELLS = 56
LEVELS = 16
BINS = LEVELS**3
RARE = 1e-5  # added to every bin, so that a colour never seen is the object's with probability 0.5
_PLACES = np.array([[LEVELS**2, LEVELS, 1]], np.float32)


class Histograms(NamedTuple):
    inside: Floats
    outside: Floats

    def blended(self, new: "Histograms", rate: float) -> "Histograms":
        inside, outside = (old + np.float32(rate) * (view - old) for old, view in zip(self, new))
        # Left to decay, the bins of colours that have gone would become slow denormals.
        return Histograms(inside * (inside > 1e-12), outside * (outside > 1e-12))

    def distance(self, other: "Histograms") -> float:
        """d2: the Bhattacharyya distance between the objects' colours."""
        return math.sqrt(max(1 - float(np.sqrt(self.inside * other.inside).sum()), 0.0))

    def posterior(self) -> Floats:
        return (self.inside + np.float32(RARE)) / (
            self.inside + self.outside + np.float32(2 * RARE)
        )


class ColourCells:
    """The histogram bin of each cell of a region."""

    def __init__(self, patch: Frame, region: Box, mask: PlacedMap | None) -> None:
        self.region = region
        small = cv2.resize(patch, (CELLS, CELLS), interpolation=cv2.INTER_NEAREST_EXACT)
        levels = (small // (256 // LEVELS)).astype(np.uint16)
        self._bins = cv2.transform(levels, _PLACES).astype(np.intp)
        self._owners = None if mask is None else mask.resampled(region, CELLS, CELLS)

    def histograms(self, box: Box) -> Histograms:
        inside = np.zeros((CELLS, CELLS), bool)
        inside[covered_cells(box, self.region, CELLS)] = True
        outside = ~inside
        if self._owners is not None:
            inside &= self._owners < Owner.BACKGROUND.value
            outside = ~inside & (self._owners != Owner.OTHERS.value)
        return Histograms(_histogram(self._bins[inside]), _histogram(self._bins[outside]))

    def posterior(self, by_bin: Floats) -> Floats:
        """The probability that each cell is the object's, by its colour and the mask."""
        cells = by_bin.take(self._bins)
        if self._owners is not None:
            np.sqrt(cells, out=cells, where=self._owners == Owner.FOREGROUND.value)
            cells[self._owners == Owner.BACKGROUND.value] = 0
            cells[self._owners == Owner.OTHERS.value] = 0.5
        return cells

    def support(self, by_bin: Floats, box: Box) -> Floats:
        """The mean posterior in a box of this size around each cell.

        One size serves all particles: smaller boxes would win by covering the purest colour.
        """
        sides = (int(box.w / self.region.w * CELLS) | 1, int(box.h / self.region.h * CELLS) | 1)
        means: Any = cv2.blur(self.posterior(by_bin), sides)
        return means

    def at(self, cells: Floats, points: Any) -> Floats:
        """The values of `cells` at the (x, y) in each row of `points`."""
        x, y, w, h = self.region
        places = ((points - (x, y)) * (CELLS / w, CELLS / h) - 0.5).astype(np.float32)
        nothing: Any = None
        values: Any = cv2.remap(
            cells, places[None], nothing, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        return values[0]


def _histogram(bins: Any) -> Floats:
    return np.bincount(bins, minlength=BINS).astype(np.float32) / np.float32(max(len(bins), 1))
