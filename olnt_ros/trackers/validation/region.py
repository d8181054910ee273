"""The part of a frame in which the particles fall, at a fixed resolution."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats, Frame
from olnt_ros.maps import Owner, PlacedMap, sample_patch
from olnt_ros.trackers.validation.affine import Poses, cut_patches, patch_matrices
from olnt_ros.trackers.validation.colour import CELLS, ColourCells
from olnt_ros.trackers.validation.subspace import COARSE_SIDE, SIDE

PIXELS = 3 * CELLS
REACH = 1.0  # beyond each side of the box, in box sizes
CONTRAST = 0.2  # the deviation that the object is brought to: about that of a picture in 0..1
NOISE = 3.0  # grey levels: a flatter object is not magnified


class Exposure(NamedTuple):
    """The object's recent mean and deviation in grey levels, which views are relative to.

    Normalising each patch by its own would make an occluder resemble the object.
    """

    light: float  # of the whole frame
    brightness: float = 0.0
    contrast: float = CONTRAST

    def under(self, light: float) -> "Exposure":
        """After the light or the camera's gain has changed."""
        change = light / self.light
        return Exposure(light, change * self.brightness, change * self.contrast)

    def following(self, patch: Floats, rate: float) -> "Exposure":
        """Moved towards that of a patch which was cut with this exposure."""
        known = patch[patch == patch]
        if len(known) < SIDE:
            return self
        mean, deviation = (float(value.item()) for value in cv2.meanStdDev(known))
        gain = self.contrast / CONTRAST
        contrast = self.contrast + rate * (math.hypot(gain * deviation, NOISE) - self.contrast)
        return Exposure(self.light, self.brightness + rate * gain * mean, contrast)


def light_level(frame: Frame) -> float:
    """The frame's mean grey level from a sparse grid, kept clear of 0."""
    height, width = frame.shape[:2]
    return float(frame[:: height // 16 + 1, :: width // 16 + 1].mean()) + NOISE


class SearchRegion:
    def __init__(self, frame: Frame, box: Box, mask: PlacedMap | None, exposure: Exposure) -> None:
        reach = 2 * REACH * box.size
        self.region = Box.around(*box.centre, box.w + reach, box.h + reach)
        patch = sample_patch(frame, self.region, PIXELS, PIXELS)
        self.colours = ColourCells(patch, self.region, mask)
        grey = cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY).astype(np.float32)
        grey -= exposure.brightness
        grey *= CONTRAST / exposure.contrast
        w, h = PIXELS * box.w / self.region.w, PIXELS * box.h / self.region.h
        self._fine = _averaged(grey, w / SIDE, h / SIDE)
        self._coarse = _averaged(grey, w / COARSE_SIDE, h / COARSE_SIDE)
        if mask is not None:
            hidden = mask.resampled(self.region, PIXELS, PIXELS) == Owner.OTHERS.value
            self._fine[hidden] = self._coarse[hidden] = np.nan

    def patches(self, poses: Poses, fine: bool) -> Floats:
        if fine:
            return cut_patches(self._fine, self.region, poses, SIDE, smooth=True)
        return cut_patches(self._coarse, self.region, poses, COARSE_SIDE, smooth=False)

    def patch(self, pose: Poses) -> Floats:
        patch: Floats = self.patches(pose[None], fine=True)[0]
        return patch

    def painted(self, patch: Floats, pose: Poses) -> Floats:
        """The colour cells, with a patch's values where the pose puts them and 0 elsewhere."""
        matrix = patch_matrices(pose[None], self.region, CELLS, SIDE).reshape(2, 3)
        cells: Any = cv2.warpAffine(patch.reshape(SIDE, SIDE), matrix, (CELLS, CELLS))
        return cells


def _averaged(image: Floats, width: float, height: float) -> Floats:
    """Each pixel as the mean of the width × height area around it."""
    across, down = _box_weights(round(width, 1)), _box_weights(round(height, 1))
    averaged: Any = cv2.sepFilter2D(image, -1, across, down)
    return averaged


@lru_cache(128)
def _box_weights(length: float) -> Floats:
    radius = int(length / 2 + 0.5)
    weights = np.clip(length / 2 + 0.5 - np.abs(np.arange(-radius, radius + 1)), 0, 1)
    return (weights / weights.sum()).astype(np.float32)
