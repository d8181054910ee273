"""OLNT's posterior in the search window: which cells are the object's."""

from typing import Any

import cv2
import numpy as np
from numpy import float32

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel
from olnt_ros.maps import Owner, PlacedMap, grid_to_image, warped_patch
from olnt_ros.trackers.fused.features import CELL, MARGIN, pixel_grid
from olnt_ros.trackers.fused.fourier import MIDDLE
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.pose import Grid, Pose
from olnt_ros.trackers.olnt.classifier import PixelClassifier

SURROUND = 2.0  # object sides: the background that it must stand out from
FAR_WEIGHT = 0.05  # of the background beyond that, as a sample
BACKGROUND_ODDS, RARE = 2.0, 7e-4  # the histograms' prior, and the frequency of an unseen colour
MAP_SAMPLES, MAP_PADDING = 2, 2.0  # along a cell, and in object sides
# What a mask makes of the posterior p, by its `Owner` value: slope * p + offset.
_SLOPES = np.array([1, 0.7, 0.2, 0], float32)
_OFFSETS = np.array([0, 0.3, 0, 0.35], float32)


def cell_centres(patch: Frame) -> Frame:
    pixels = patch[MARGIN + CELL // 2 :, MARGIN + CELL // 2 :]
    rows, columns = ((side - 2 * MARGIN) // CELL for side in patch.shape[:2])
    centres: Any = cv2.resize(  # much faster than copying a strided view
        pixels[: CELL * rows, : CELL * columns], (columns, rows), interpolation=cv2.INTER_NEAREST
    )
    return centres


class ObjectPixels:
    def __init__(self, grid: Grid, seed: int, parameters: Parameters) -> None:
        self._grid, self._seed, self._parameters = grid, seed, parameters
        self._due, self._replay = 0.0, parameters.replay
        xs, _ = grid.coordinates()
        gaps = xs[:, None] - xs
        # The response is a bell on the object less a box around it. Both are separable, so two
        # products smooth the map with both at once.
        cores = [
            _spread(np.exp(-0.5 * (gaps / (parameters.core * side)) ** 2)) for side in grid[2:]
        ]
        surrounds = [
            _spread(np.clip(SURROUND * side / 2 + 0.5 - abs(gaps), 0, 1)) for side in grid[2:]
        ]
        self._across = np.stack([cores[0].T, surrounds[0].T])
        self._down = np.hstack([cores[1], -float32(parameters.surround_weight) * surrounds[1]])

    def start(self, patch: Frame, owners: Frame | None) -> Floats:
        """Learn the object at the centre of a first window, and return that window's features."""
        self.classifier = PixelClassifier(cell_centres(patch), seed=self._seed)
        features = self.features(patch)
        self._first = features, *self._sides(owners, MIDDLE, MIDDLE)
        self.classifier.learn(*self._first, 1.0)
        return features

    def features(self, patch: Frame) -> Floats:
        return self.classifier.features(cell_centres(patch))

    def posterior(self, features: Floats, owners: Frame | None) -> Floats:
        """The network's, steadied by the histograms, which count every cell and not a sample."""
        posterior = self.classifier.posterior(features)
        inside, outside = self.classifier.frequencies(features)
        counted = (inside + RARE) / (inside + BACKGROUND_ODDS * outside + 2 * RARE)
        cv2.accumulateWeighted(counted, posterior, self._parameters.histogram_share)
        if owners is not None:
            posterior = _SLOPES.take(owners) * posterior + _OFFSETS.take(owners)
        return posterior

    def respond(self, posterior: Floats) -> Floats:
        """For each cell, how well an object centred there would stand out."""
        response: Floats = self._down @ (posterior @ self._across).reshape(-1, self._grid.columns)
        return response

    def learn(
        self, features: Floats, owners: Frame | None, x: float, y: float, pace: float
    ) -> None:
        """Learn from a window whose object is at the cell (x, y)."""
        p = self._parameters
        self._due += pace * p.colour_rate
        if self._due < 1.5 * p.colour_rate:  # every second frame of a fast camera is enough
            return
        rate, self._due = self._due, 0.0
        self._replay += p.replay
        if self._replay >= 1:  # so that no part's colour is forgotten
            self._replay -= 1
            self.classifier.learn(*self._first, rate)
        self.classifier.learn(features, *self._sides(owners, x, y), rate)

    def _sides(self, owners: Frame | None, x: float, y: float) -> tuple[Floats, Floats]:
        """The weight of each cell as a sample of the object, and as one of the background."""
        columns, rows, across, along = self._grid
        weights = np.empty((2, rows, columns), float32)
        gap = self._parameters.ring_gap
        sample_weights(x, y, across / 2, along / 2, gap, SURROUND, FAR_WEIGHT, weights)
        inside, outside = weights
        if owners is not None:
            outside[(owners == Owner.BACKGROUND.value) & (inside > 0)] = 1
            inside[owners >= Owner.BACKGROUND.value] = 0
        return inside, outside

    def map_around(self, image: Frame, box: Box, pose: Pose | None = None) -> PlacedMap:
        """The posterior around `box`, in a frame or in the patch of a window that lay on `pose`."""
        region = box.grown(MAP_PADDING)
        columns, rows = (round(MAP_SAMPLES * MAP_PADDING * side) for side in self._grid[2:])
        matrix = grid_to_image(region, columns, rows)
        if pose:
            to_patch = cv2.invertAffineTransform(pixel_grid(self._grid).to_image(pose))
            matrix = to_patch @ np.vstack([matrix, (0, 0, 1)])
        features = self.classifier.features(warped_patch(image, matrix, columns, rows))
        return PlacedMap(self.classifier.posterior(features), region)


def _spread(weights: Floats) -> Floats:
    weights[weights < 1e-4] = 0  # denormal numbers are slow
    shares: Floats = (weights / weights.sum(axis=1, keepdims=True)).astype(float32)
    return shares


@kernel
def sample_weights(
    x: float,
    y: float,
    half_width: float,
    half_height: float,
    gap: float,
    ring: float,
    far: float,
    out: Floats,
) -> None:
    """The object's weights, highest at its centre, then those of the background around it."""
    for row in range(out.shape[1]):
        v = float32(abs(row - y) / half_height)
        for column in range(out.shape[2]):
            u = abs(float32(column) - float32(x)) * float32(1 / half_width)
            out[0, row, column] = min(max(float32(1.15) - u * u - v * v, float32(0)), float32(1))
            reach = max(u, v)
            out[1, row, column] = 0 if reach < gap else 1 if reach < ring else far
