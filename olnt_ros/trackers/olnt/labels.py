"""Which features are the object's, by the log-likelihood ratio of two histograms (OLNT III.A)."""

import math

import numpy as np
from numpy.typing import NDArray

from olnt_ros.frames import Floats
from olnt_ros.jit import kernel

Indices = NDArray[np.uint32]

LEVELS = 16  # of brightness and of each colour; texture has two
BINS = 2 * LEVELS**3
BIN_WIDTH = 0.125  # in whitened features
EPSILON = 1e-4  # ε of Eq. 1
THRESHOLD = 0.6  # τo of Eq. 2


@kernel
def find_bins(features: Floats, bins: Indices) -> None:
    for n in range(len(bins)):
        index = np.float32(1) if features[3, n] > 0 else np.float32(0)
        for colour in range(3):
            level = features[colour, n] * np.float32(1 / BIN_WIDTH) + np.float32(LEVELS / 2 + 0.5)
            level = level if level > 0 else np.float32(0)
            level = level if level < np.float32(LEVELS - 1) else np.float32(LEVELS - 1)
            index = index * np.float32(LEVELS) + np.floor(level)
        bins[n] = np.int32(index)


@kernel
def blend_histogram(histogram: Floats, bins: Indices, weights: Floats, rate: float) -> None:
    """Move a normalised histogram towards that of the weighted cells, if there are any."""
    total = known = np.float32(0)
    for n in range(len(weights)):
        total += weights[n]
    if total <= 0:
        return
    for index in range(len(histogram)):
        known += histogram[index]
    rate = rate if known > 0 else 1.0
    keep, gain = np.float32(1 - rate), np.float32(rate / total)
    for index in range(len(histogram)):
        kept = keep * histogram[index]
        histogram[index] = kept if kept > np.float32(1e-12) else np.float32(0)  # no slow denormals
    for n in range(len(weights)):
        if weights[n] > 0:
            histogram[bins[n]] += gain * weights[n]


@kernel
def draw_samples(weights: Floats, phase: float, chosen: Indices) -> int:
    """Cells at even steps through the summed weights. Returns how many: all, or 0 if no weight."""
    total = np.float32(0)
    for n in range(len(weights)):
        total += weights[n]
    if total <= 0:
        return 0
    step = total / len(chosen)
    reached, count, last = -phase * step, 0, 0
    for n in range(len(weights)):
        if weights[n] > 0:
            reached, last = reached + weights[n], n
            while reached > 0 and count < len(chosen):
                chosen[count] = n
                count += 1
                reached -= step
    for rest in range(count, len(chosen)):  # rounding can leave the last one open
        chosen[rest] = last
    return len(chosen)


@kernel
def label_samples(histograms: Floats, bins: Indices, chosen: Indices, labels: Floats) -> None:
    """OLNT Eq. 1 and 2: +1 for the object, −1 for the background."""
    for sample in range(len(chosen)):
        index = bins[chosen[sample]]
        ratio = max(histograms[0, index], EPSILON) / max(histograms[1, index], EPSILON)
        labels[sample] = 1 if ratio > math.exp(THRESHOLD) else -1
