"""Tells an object's pixels from its surroundings, and keeps learning (OLNT III.A and III.B)."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from olnt_ros.frames import Floats, Frame
from olnt_ros.trackers.olnt.features import FEATURES, extract_features, whiten
from olnt_ros.trackers.olnt.labels import (
    BINS,
    Indices,
    blend_histogram,
    draw_samples,
    find_bins,
    label_samples,
)
from olnt_ros.trackers.olnt.network import Network

SAMPLES = 96
FIRST_SAMPLES = 768
# The deviation of each whitened feature. Neighbourhoods are noisier than colours, so count less.
SPREADS = np.array([0.3, 0.3, 0.3, 0.1, 0.05, 0.05], np.float32)
NOISE = 8.0  # grey levels: a feature that varies less than this is not magnified
GOLDEN = (5**0.5 - 1) / 2


class PixelClassifier:
    """Works on contiguous BGR patches of any size; the first one sets the features' scales.

    With `cell` > 1, each cell × cell region is classified by its colour moments.
    """

    def __init__(self, patch: Frame, *, cell: int = 1, seed: int = 0) -> None:
        self.cell = cell
        raw = extract_features(patch, cell).reshape(FEATURES, -1)
        self._offsets = raw.mean(axis=1)
        self._gains = (SPREADS / (raw.std(axis=1) + NOISE)).astype(np.float32)
        self._histograms = np.zeros((2, BINS), np.float32)
        self._phase = seed * GOLDEN % 1
        self._samples = FIRST_SAMPLES
        self.network = Network()

    def features(self, patch: Frame) -> Floats:
        features = extract_features(patch, self.cell)
        whiten(features.reshape(FEATURES, -1), self._offsets, self._gains)
        return features

    def posterior(self, features: Floats) -> Floats:
        """The probability that each cell is the object's: 0.5 where it is like nothing seen."""
        return self.network.posterior(features.reshape(FEATURES, -1)).reshape(features.shape[1:])

    def frequencies(self, features: Floats) -> Floats:
        """How common each cell's colour is in the object, and how common in the background."""
        return self._histograms.take(_bins(features), axis=1).reshape(2, *features.shape[1:])

    def learn(
        self, features: Floats, inside: NDArray[Any], outside: NDArray[Any], rate: float
    ) -> None:
        """Learn from the object's cells and the background's, each given as a mask or weights.

        `rate` is this view's share in the histograms that give the labels; the first has all.
        """
        features = features.reshape(FEATURES, -1)
        bins = _bins(features)
        self._phase = (self._phase + GOLDEN) % 1
        drawn = []
        for histogram, mask in zip(self._histograms, (inside, outside)):
            weights = np.ascontiguousarray(mask, np.float32).reshape(len(bins))
            blend_histogram(histogram, bins, weights, float(rate))
            cells = np.empty(self._samples // 2, np.uint32)
            drawn.append(cells[: draw_samples(weights, self._phase, cells)])
        chosen = np.concatenate(drawn)
        if len(chosen):
            # The background's cells keep −1 whatever their ratio, so a colour that the object
            # shares with it ends near 0.5.
            labels = np.full(len(chosen), -1, np.float32)
            label_samples(self._histograms, bins, drawn[0], labels)
            order = _shuffled(len(chosen))
            self.network.learn(features.take(chosen[order], axis=1), labels[order])
            self._samples = SAMPLES


def _bins(features: Floats) -> Indices:
    bins = np.empty(features.size // FEATURES, np.uint32)
    find_bins(features.reshape(FEATURES, -1), bins)
    return bins


@cache
def _shuffled(count: int) -> NDArray[np.intp]:
    """An order that mixes the classes and the parts of the patch."""
    return np.argsort(np.arange(count) * GOLDEN % 1)
