"""Whether a box shows one particular object, judged by appearance alone.

A signature describes a box. It is a unit vector, so the dot product of two is their similarity, 0
to 1. Views of one person mostly reach 0.8, and those of two people 0.5 to 0.8. This is the second
paper's validation made absolute: a view is compared with stored ones, never with what has lately
been usual, which would follow a drift.
"""

import numpy as np
from numpy import float32

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel
from olnt_ros.maps import sample_patch

# A box and a ring of its surroundings, 1.5 times its sides in all, are sampled on this grid.
COLUMNS, ROWS, BANDS = 24, 36, 4
# Each band has a histogram of brightness and two chromas, and one of brightness and its gradient.
COLOUR_LEVELS, STRUCTURE_LEVELS, SIGNED_LEVELS = 9, 3, 5
COLOUR_BINS = COLOUR_LEVELS * SIGNED_LEVELS**2
BINS = COLOUR_BINS + STRUCTURE_LEVELS * SIGNED_LEVELS**2
SIGNATURE_LENGTH = BANDS * BINS

STRUCTURE_SHARE = 0.25  # of the similarity; in grey video it tells equally bright things apart
TYPICAL_CHROMA, TYPICAL_GRADIENT = 0.06, 24.0  # these fall midway between zero and the last bin
DARKNESS = 60.0  # added to the brightness that divides chroma, since dark pixels are noisy

MAX_VIEWS, MAX_STRANGERS = 16, 32
RECOGNISED = 0.7  # the similarity that a view needs to enter the gallery
REDUNDANT = 0.93  # a view this close to a stored one adds nothing


def signature(frame: Frame, box: Box) -> Floats:
    patch = sample_patch(frame, box.grown(1.5), COLUMNS, ROWS)
    histograms = np.zeros((BANDS + 1, BINS), float32)
    count_pixels(patch, np.empty((ROWS, COLUMNS), float32), histograms)
    discount_surroundings(histograms)
    return histograms[:BANDS].reshape(-1)


class Gallery:
    """Up to `capacity` signatures. When it is full, a new one replaces the most redundant."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self.views = np.empty((0, SIGNATURE_LENGTH), float32)

    def similarity(self, signature: Floats) -> float:
        return max((self.views @ signature).tolist(), default=0.0)

    def add(self, signature: Floats) -> None:
        if self.similarity(signature) > REDUNDANT:
            return
        views = np.vstack([self.views, signature])
        if len(views) > self._capacity:
            # Of the two closest views the later one goes, so the first view always stays.
            closest_earlier = np.tril(views @ views.T, -1).max(axis=1)
            views = np.delete(views, closest_earlier.argmax(), axis=0)
        self.views = views


class Identity:
    """Views of an object, and of strangers: things that were in view with it, so are not it."""

    def __init__(self, first: Floats) -> None:
        self.gallery, self.strangers = Gallery(MAX_VIEWS), Gallery(MAX_STRANGERS)
        self.gallery.add(first)

    def similarity(self, signature: Floats) -> float:
        """To the closest view of the object."""
        return self.gallery.similarity(signature)

    def learn(self, signature: Floats, least: float = RECOGNISED) -> None:
        """Add a clear view, unless its similarity is under `least` or a stranger's is higher."""
        if self.similarity(signature) > max(least, self.strangers.similarity(signature)):
            self.gallery.add(signature)


@kernel
def count_pixels(patch: Frame, grey: Floats, histograms: Floats) -> None:
    """Fill a row of `histograms` for each band of the box, and the last for its surroundings."""
    for y in range(ROWS):
        for x in range(COLUMNS):
            grey[y, x] = float32(patch[y, x, 0]) + float32(patch[y, x, 1]) + float32(patch[y, x, 2])
    for y in range(1, ROWS - 1):
        v = float32((y + 0.5) * 3 / ROWS - 1.5)
        for x in range(1, COLUMNS - 1):
            u = float32((x + 0.5) * 3 / COLUMNS - 1.5)
            if max(abs(u), abs(v)) < 1:
                # The middle of a box is more surely the object than its sides are.
                band, weight = int((v + 1) * BANDS / 2), float((1 - u * u) * (1 - 0.5 * v * v))
            elif max(abs(u), abs(v)) > 1.1 and (x + y) % 2:  # half of the ring is plenty
                band, weight = BANDS, 1.0
            else:
                continue
            blue, green = float32(patch[y, x, 0]), float32(patch[y, x, 1])
            red, total = float32(patch[y, x, 2]), grey[y, x]
            brightness = np.sqrt(total * float32(1 / 766))
            unit = float32(TYPICAL_CHROMA) * (total + float32(DARKNESS))
            first = compressed(red - green, unit)
            second = compressed(float32(0.5) * (red + green) - blue, unit)
            level = brightness * float32(COLOUR_LEVELS - 1)
            vote(histograms, band, 0, level, first, second, float32(weight))
            across = compressed(grey[y, x + 1] - grey[y, x - 1], float32(2 * TYPICAL_GRADIENT))
            down = compressed(grey[y + 1, x] - grey[y - 1, x], float32(2 * TYPICAL_GRADIENT))
            level = brightness * float32(STRUCTURE_LEVELS - 1)
            vote(histograms, band, COLOUR_BINS, level, across, down, float32(weight))


@kernel
def compressed(value: float32, typical: float32) -> float32:
    """The place of a signed value among `SIGNED_LEVELS` bins, which are finest around zero."""
    return float32((SIGNED_LEVELS - 1) / 2) * (float32(1) + value / (abs(value) + typical))


@kernel
def vote(
    histograms: Floats, band: int, start: int, a: float32, b: float32, c: float32, weight: float32
) -> None:
    """Share `weight` among the eight bins around the place (a, b, c)."""
    i, j, k = int(a), int(b), int(c)
    a, b, c = a - float32(i), b - float32(j), c - float32(k)
    for di in range(2):
        for dj in range(2):
            share = weight * (a if di else float32(1) - a) * (b if dj else float32(1) - b)
            index = start + ((i + di) * SIGNED_LEVELS + j + dj) * SIGNED_LEVELS + k
            histograms[band, np.uint64(index)] += share * (float32(1) - c)
            histograms[band, np.uint64(index + 1)] += share * c


@kernel
def discount_surroundings(histograms: Floats) -> None:
    """Turn each band's histograms h into h / √(h + ring), scaled to their share of unit length."""
    for start, end, share in (
        (0, COLOUR_BINS, 1 - STRUCTURE_SHARE),
        (COLOUR_BINS, BINS, STRUCTURE_SHARE),
    ):
        ring = histograms[BANDS, start:end]
        for band in range(BANDS):
            own = histograms[band, start:end]
            own_total = ring_total = power = float32(0)
            for n in range(len(own)):
                own_total += own[n]
                ring_total += ring[n]
            for n in range(len(own)):
                own[n] /= np.sqrt(own[n] + ring[n] * (own_total / ring_total) + float32(1e-6))
                power += own[n] * own[n]
            for n in range(len(own)):
                own[n] *= np.sqrt(float32(share / BANDS) / power)
