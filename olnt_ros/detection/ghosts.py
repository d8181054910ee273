"""Objects that the reference image itself shows, because they were there when it was learned.

Once such an object has moved clear, its ghost is a blob whose outline is in the reference and not
in the frame. Until then the two form one blob, which this module takes apart pixel by pixel.
"""

import numpy as np

from olnt_ros.detection.history import (
    GUESSED,
    STILL_FOR,
    STILL_SECONDS,
    UNSEEN_FOR,
    YOUNG_SECONDS,
    Facts,
    History,
)
from olnt_ros.detection.reference import ABSORB, Reference
from olnt_ros.detection.regions import Integers, Regions
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

_HUES, _LEVELS = 5, 18
_CLEAN = 0.65  # an outline so much in the frame has no ghost in it
_EDGE = 20  # grey levels
_LIKELY, _CERTAIN = 6.0, 25.0
_MIN_PIXELS = 4


def find_uncovered(
    image: Frame,
    reference: Reference,
    history: History,
    blobs: Regions,
    facts: Facts,
    index: int,
    lessons: Frame,
) -> bool:
    """Absorb those of a blob's still pixels that are likelier background than the reference's."""
    counts = np.zeros(_HUES * _HUES * _LEVELS, np.float32)
    _count_surroundings(image, history.covered, blobs.bounds[index], counts)
    clean = facts.outline[index] > _CLEAN or facts.guessed[index] > 0.1
    kind = bool(facts.travelled[index]), bool(clean)
    state = history.erased_colours, history.pixels, reference.age
    found = _absorb(
        image, reference.expected, counts, blobs.pixels_of(index), *state, *kind, lessons
    )
    return found >= _MIN_PIXELS


@kernel
def _colour_bin(image: Frame, y: int, x: int) -> int:
    b, g, r = np.int64(image[0, y, x]), np.int64(image[1, y, x]), np.int64(image[2, y, x])
    blue = min(max(int(b - g + 50) // 20, 0), _HUES - 1)
    red = min(max(int(r - g + 50) // 20, 0), _HUES - 1)
    return (blue * _HUES + red) * _LEVELS + int(b + g + r) // 48 + 1


@kernel
def _count_surroundings(image: Frame, mask: Frame, bounds: Integers, counts: Floats) -> None:
    """A histogram of the background around a blob, smoothed over brightness."""
    height, width = mask.shape
    reach = max(bounds[2] - bounds[0], bounds[3] - bounds[1]) // 2 + 4
    step = max(reach // 8, 1)
    for y in range(max(bounds[1] - reach, 0), min(bounds[3] + reach, height), step):
        for x in range(max(bounds[0] - reach, 0), min(bounds[2] + reach, width), step):
            if not mask[y, x]:
                k = _colour_bin(image, y, x)
                counts[k - 1] += 0.3
                counts[k] += 1
                counts[k + 1] += 0.3


@kernel
def _absorb(
    image: Frame,
    expected: Frame,
    counts: Floats,
    pixels: Integers,
    erased: Frame,
    state: Floats,
    age: float,
    travelled: bool,
    clean: bool,
    lessons: Frame,
) -> int:
    """A new colour must outlast the reference's, unless it is far more usual nearby."""
    height, width = lessons.shape
    total = 1.0
    for count in counts:
        total += count
    found = 0
    for i in range(len(pixels)):
        y, x = pixels[i, 0], pixels[i, 1]
        still, seen = state[STILL_FOR, y, x], age - state[UNSEEN_FOR, y, x]
        if still < STILL_SECONDS or (travelled and seen > YOUNG_SECONDS):
            continue
        known = erased if state[GUESSED, y, x] else expected
        now, before = counts[_colour_bin(image, y, x)], counts[_colour_bin(known, y, x)]
        odds = now / (before + 0.001 * total)  # the ratio of OLNT Eq. 1
        if odds < _LIKELY and (clean or seen > YOUNG_SECONDS or state[GUESSED, y, x]):
            continue
        wait = min(seen, YOUNG_SECONDS) + STILL_SECONDS
        # The inside of a plain object stays one colour as it moves; an edge does not.
        step = np.int64(image[1, y, min(x + 1, width - 1)]) - image[1, y, max(x - 1, 0)]
        rise = np.int64(image[1, min(y + 1, height - 1), x]) - image[1, max(y - 1, 0), x]
        if np.abs(step) + np.abs(rise) > _EDGE:
            wait *= 0.3
        if still >= wait or odds > _CERTAIN:
            lessons[y, x] = ABSORB
            found += odds > _LIKELY
    return found
