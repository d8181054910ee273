"""What each foreground pixel has done so far, summed up for each blob."""

from typing import NamedTuple

import numpy as np

from olnt_ros.detection.reference import TOLERANCE, Reference
from olnt_ros.detection.regions import NEIGHBOURS, Flags, Integers, Regions
from olnt_ros.detection.trails import Trails
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

# Planes of `History.pixels`.
COVERED_FOR = 0  # seconds in the foreground
STILL_FOR = 1  # seconds in one colour
GUESSED = 2  # 1 where the reference image shows what was never seen
UNSEEN_FOR = 3  # seconds of the reference's age in which its present colour did not show

STILL_SECONDS = 0.15
IDLE_SECONDS = 5.0
YOUNG_SECONDS = 4.0

_NOISY = 12.0  # grey levels
_NEAR = 3  # pixels
# The first fields of `Facts`.
_STRENGTH, _OUTLINE, _COVERED, _STILL, _IDLE, _GUESSED, _IGNORED, _NOISE, _DOUBT, _MEANS = range(10)


class Facts(NamedTuple):
    """One value for each blob."""

    strength: Floats
    """Mean change, in tolerances."""
    outline: Floats
    """Of the edges along its outline, the share in the frame rather than in the reference."""
    covered_for: Floats
    still: Floats
    """The share of its pixels that are still; the next five are shares too."""
    idle: Floats
    guessed: Floats
    ignored: Floats
    noisy: Floats
    """Near restless background or a shadow."""
    doubtful: Floats
    """Still, where the reference's colour has been seen only briefly."""
    age: Floats
    confined_for: Floats
    """Seconds since it last covered new ground."""
    distinct: Flags
    """Of late, its outline has been mostly in the frame."""
    travelled: Flags
    admitted: Flags
    """It has been outside the ignored regions."""


class History:
    def __init__(self, image: Frame, empty: bool) -> None:
        """`empty`: the reference shows no object, so what differs in the first frame is one."""
        height, width = image.shape[1:]
        self.covered = np.zeros((height, width), np.uint8)
        self.pixels = np.zeros((4, height, width), np.float32)
        self.pixels[UNSEEN_FOR] = -np.inf if empty else 0
        self.erased_colours = image.copy()  # what the reference showed where it is guessed
        self._colours = image.copy()
        self._trails = Trails((width, height), empty)

    def update(
        self,
        image: Frame,
        reference: Reference,
        change: Frame,
        shadow: Frame,
        mask: Frame,
        blobs: Regions,
        ignored: Frame,
        dt: float,
    ) -> Facts:
        expected, variance = reference.expected, reference.variance[0]
        _time(image, expected, change, self.covered, blobs.pixels, dt, self._colours, self.pixels)
        means = np.zeros((_MEANS, len(blobs.bounds)), np.float32)
        _average(
            change,
            shadow,
            variance,
            self.pixels,
            ignored,
            reference.age,
            blobs.pixels,
            blobs.starts,
            means,
        )
        _outline(image, expected, mask, blobs.pixels, blobs.starts, means[_OUTLINE])
        self.covered = mask
        trails = self._trails.follow(blobs.bounds, means[_OUTLINE], means[_IGNORED], dt)
        return Facts._make((*means, *trails))

    def guessed(self, where: Flags, picture: Frame) -> None:
        """The object that `picture` shows here has been painted out of the reference image."""
        self.erased_colours[:, where] = picture[:, where]
        self.pixels[GUESSED][where], self.covered[where] = 1, 255

    def absorbed(self, where: Flags, age: float) -> None:
        """The reference image has taken these pixels from the frame."""
        flat, pixels = np.flatnonzero(where), self.pixels.reshape(4, -1)
        pixels[UNSEEN_FOR, flat] = age - pixels[STILL_FOR, flat]


@kernel
def _distance(first: Frame, y: int, x: int, second: Frame, v: int, u: int) -> int:
    total = 0
    for c in range(3):
        total += abs(int(np.int64(first[c, y, x]) - np.int64(second[c, v, u])))
    return total


@kernel
def _time(
    image: Frame,
    expected: Frame,
    change: Frame,
    covered: Frame,
    pixels: Integers,
    dt: float,
    colours: Frame,
    state: Floats,
) -> None:
    for i in range(len(pixels)):
        y, x = pixels[i, 0], pixels[i, 1]
        state[UNSEEN_FOR, y, x] += dt * (change[y, x] >= TOLERANCE)
        if covered[y, x]:
            state[COVERED_FOR, y, x] += dt
            drift = _distance(image, y, x, colours, y, x)
            if drift < 18 + 0.1 * _distance(image, y, x, expected, y, x):
                state[STILL_FOR, y, x] += dt
                continue
        else:
            state[COVERED_FOR, y, x] = state[GUESSED, y, x] = 0
        state[STILL_FOR, y, x] = 0
        for c in range(3):
            colours[c, y, x] = image[c, y, x]


@kernel
def _average(
    change: Frame,
    shadow: Frame,
    variance: Floats,
    state: Floats,
    ignored: Frame,
    age: float,
    pixels: Integers,
    starts: Integers,
    means: Floats,
) -> None:
    for blob in range(len(starts) - 1):
        strength = covered_for = still = idle = guessed = hidden = noisy = doubtful = 0.0
        for i in range(starts[blob], starts[blob + 1]):
            y, x = pixels[i, 0], pixels[i, 1]
            strength += change[y, x]
            covered_for += state[COVERED_FOR, y, x]
            still += state[STILL_FOR, y, x] >= STILL_SECONDS
            young = age - state[UNSEEN_FOR, y, x] < YOUNG_SECONDS
            doubtful += young and state[STILL_FOR, y, x] >= STILL_SECONDS
            idle += state[STILL_FOR, y, x] >= IDLE_SECONDS
            guessed += state[GUESSED, y, x]
            down, across = NEIGHBOURS[i % 4]
            v = min(max(y + _NEAR * down, 0), change.shape[0] - 1)
            u = min(max(x + _NEAR * across, 0), change.shape[1] - 1)
            noisy += max(variance[y, x], variance[v, u]) > _NOISY**2 or shadow[v, u] > 0
            hidden += ignored[y, x] > 0
        area = starts[blob + 1] - starts[blob]
        means[_STRENGTH, blob] = strength / area / TOLERANCE
        means[_COVERED, blob], means[_STILL, blob] = covered_for / area, still / area
        means[_IDLE, blob], means[_GUESSED, blob] = idle / area, guessed / area
        means[_IGNORED, blob], means[_NOISE, blob] = hidden / area, noisy / area
        means[_DOUBT, blob] = doubtful / area


@kernel
def _outline(
    image: Frame, expected: Frame, mask: Frame, pixels: Integers, starts: Integers, share: Floats
) -> None:
    """Compare steps from just inside each blob to just outside, in the frame and the reference."""
    height, width = mask.shape
    for blob in range(len(starts) - 1):
        seen = known = 1
        for i in range(starts[blob], starts[blob + 1]):
            y, x = pixels[i, 0], pixels[i, 1]
            if not (1 < y < height - 2 and 1 < x < width - 2):
                continue
            for down, across in NEIGHBOURS:
                if not mask[y + down, x + across]:
                    inward = 1 if mask[y - down, x - across] else 0
                    p, q = y - inward * down, x - inward * across
                    v, u = y + 2 * down, x + 2 * across
                    seen += _distance(image, p, q, image, v, u)
                    known += _distance(expected, p, q, expected, v, u)
        share[blob] = seen / (seen + known)
