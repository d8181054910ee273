"""What each blob and each of its pixels has done so far."""

from typing import NamedTuple

import numpy as np

from olnt_ros.clock import blend_rate
from olnt_ros.detection.reference import TOLERANCE, Reference
from olnt_ros.detection.regions import NEIGHBOURS, Flags, Integers, Regions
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

_TRAVEL = 0.3  # of a blob's longer side
_DISTINCT = 0.55
_OUTLINE_SECONDS = 1.0
_NOISY = 12.0  # grey levels
_REACH = 3  # pixels between a blob and the one that it continues
# Columns of a trail: its first bounds, the bounds of all that it has covered, and the rest.
_FIRST, _HULL = 0, 4
_AGE, _CONFINED_FOR, _OUTLINE, _TRAVELLED, _ADMITTED, _COLUMNS = range(8, 14)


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
    """In or near restless background."""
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
        self._colours = image.copy()
        self._bounds = np.zeros((0, 4), np.int64)
        self._trails = np.zeros((0, _COLUMNS), np.float32)
        self._all_travelled = empty

    def update(
        self,
        image: Frame,
        reference: Reference,
        change: Frame,
        mask: Frame,
        blobs: Regions,
        ignored: Frame,
        dt: float,
    ) -> Facts:
        expected, variance = reference.expected, reference.variance[0]
        _time(image, expected, change, self.covered, blobs.pixels, dt, self._colours, self.pixels)
        means = np.zeros((9, len(blobs.bounds)), np.float32)
        _average(
            change, variance, self.pixels, ignored, reference.age, blobs.pixels, blobs.starts, means
        )
        _outline(image, expected, mask, blobs.pixels, blobs.starts, means[1])
        trails = np.zeros((len(blobs.bounds), _COLUMNS), np.float32)
        trails[:, _OUTLINE] = means[1]
        _follow(blobs.bounds, self._bounds, self._trails, dt, mask.shape[::-1], trails)
        trails[:, _OUTLINE] += blend_rate(dt, _OUTLINE_SECONDS) * (means[1] - trails[:, _OUTLINE])
        trails[means[6] < 0.5, _ADMITTED] = 1
        if self._all_travelled:
            trails[:, _TRAVELLED], self._all_travelled = 1, False
        self.covered, self._bounds, self._trails = mask, blobs.bounds, trails
        # Gusts travel through leaves too, but give them no outline that the reference lacks.
        distinct = trails[:, _OUTLINE] > _DISTINCT
        trails[~distinct, _TRAVELLED] = 0
        trails[~distinct, _FIRST:_HULL] = blobs.bounds[~distinct]
        flags = distinct, trails[:, _TRAVELLED] > 0, trails[:, _ADMITTED] > 0
        return Facts._make((*means, trails[:, _AGE], trails[:, _CONFINED_FOR], *flags))

    def absorbed(self, where: Flags, age: float) -> None:
        """The reference image has taken these pixels from the frame."""
        flat, pixels = np.flatnonzero(where), self.pixels.reshape(4, -1)
        pixels[UNSEEN_FOR, flat] = age - pixels[STILL_FOR, flat]


@kernel
def _distance(first: Frame, y: int, x: int, second: Frame, v: int, u: int) -> int:
    total = 0
    for c in range(3):
        total += abs(np.int32(first[c, y, x]) - np.int32(second[c, v, u]))  # type: ignore[assignment]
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
            v = min(max(y + _REACH * down, 0), change.shape[0] - 1)
            u = min(max(x + _REACH * across, 0), change.shape[1] - 1)
            noisy += max(variance[y, x], variance[v, u]) > _NOISY**2
            hidden += ignored[y, x] > 0
        area = starts[blob + 1] - starts[blob]
        means[0, blob] = strength / area / TOLERANCE
        means[7, blob], means[8, blob] = noisy / area, doubtful / area
        means[2, blob], means[3, blob] = covered_for / area, still / area
        means[4, blob], means[5, blob], means[6, blob] = idle / area, guessed / area, hidden / area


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


@kernel
def _follow(
    bounds: Integers,
    last_bounds: Integers,
    last_trails: Floats,
    dt: float,
    size: tuple[int, ...],
    trails: Floats,
) -> None:
    """Each blob continues the trail of the last frame's blob that it overlaps most."""
    for i in range(len(bounds)):
        box = bounds[i]
        most, parent = 0, -1
        for j in range(len(last_bounds)):
            down = min(box[3], last_bounds[j, 3]) - max(box[1], last_bounds[j, 1]) + _REACH
            if down > 0:
                across = min(box[2], last_bounds[j, 2]) - max(box[0], last_bounds[j, 0]) + _REACH
                if across * down > most:
                    most, parent = across * down, j
        if parent < 0:
            for k in range(4):
                trails[i, _FIRST + k] = trails[i, _HULL + k] = box[k]
            continue
        for k in range(trails.shape[1]):
            trails[i, k] = last_trails[parent, k]
        trails[i, _AGE] += dt
        trails[i, _CONFINED_FOR] += dt
        for k in range(4):
            if (box[k] - trails[i, _HULL + k]) * (-1 if k < 2 else 1) > 1:
                trails[i, _HULL + k], trails[i, _CONFINED_FOR] = box[k], 0
        # Growing, shrinking, splitting and merging never move opposite sides the same way.
        enough = max(_TRAVEL * max(box[2] - box[0], box[3] - box[1]), 3.0)
        for k in range(2):
            near, far = box[k] - trails[i, _FIRST + k], box[k + 2] - trails[i, _FIRST + k + 2]
            margin = size[k] // 20  # shake hides some of the border
            entering = box[k] <= margin and far >= enough
            entering |= box[k + 2] >= size[k] - margin and near <= -enough
            if entering or min(near, far) >= enough or max(near, far) <= -enough:
                trails[i, _TRAVELLED] = 1
