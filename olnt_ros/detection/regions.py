"""Connected regions as lists of pixels, so that later steps cost nothing where nothing moves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from olnt_ros.frames import Frame
from olnt_ros.jit import kernel

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

NEIGHBOURS = ((0, -1), (0, 1), (-1, 0), (1, 0))


class Regions(NamedTuple):
    pixels: Integers
    """Row and column of every pixel, region after region."""
    starts: Integers
    """Region i is pixels[starts[i] : starts[i + 1]]."""
    bounds: Integers
    """Left, top, right and bottom of each region, the last two exclusive."""

    @property
    def areas(self) -> Integers:
        return self.starts[1:] - self.starts[:-1]

    def pixels_of(self, index: int) -> Integers:
        return self.pixels[self.starts[index] : self.starts[index + 1]]

    def paint(self, values: Frame, picture: Frame) -> None:
        """Give each region's pixels its value."""
        _paint(self.pixels, self.starts, values, picture)


def connected_regions(mask: Flags) -> Regions:
    """The 4-connected regions of a mask, which is cleared."""
    seeds = np.flatnonzero(mask)
    pixels = np.empty((len(seeds), 2), np.int64)
    starts = np.zeros(len(seeds) + 1, np.int64)
    bounds = np.empty((len(seeds), 4), np.int64)
    count = _flood(mask, seeds, pixels, starts, bounds)
    return Regions(pixels, starts[: count + 1], bounds[:count])


@kernel
def _flood(
    mask: Flags, seeds: Integers, pixels: Integers, starts: Integers, bounds: Integers
) -> int:
    height, width = mask.shape
    flat = mask.reshape(height * width)
    count = end = 0
    for seed in seeds:
        if not flat[seed]:
            continue
        flat[seed] = False
        top = bottom = seed // width
        left = right = seed - top * width
        pixels[end, 0], pixels[end, 1] = top, left
        head = end
        end += 1
        while head < end:
            y, x = pixels[head, 0], pixels[head, 1]
            head += 1
            left, right, bottom = min(left, x), max(right, x), max(bottom, y)
            for down, across in NEIGHBOURS:
                v, u = y + down, x + across
                if 0 <= v < height and 0 <= u < width and mask[v, u]:
                    mask[v, u] = False
                    pixels[end, 0], pixels[end, 1] = v, u
                    end += 1
        bounds[count, 0], bounds[count, 1] = left, top
        bounds[count, 2], bounds[count, 3] = right + 1, bottom + 1
        count += 1
        starts[count] = end
    return count


@kernel
def _paint(pixels: Integers, starts: Integers, values: Frame, picture: Frame) -> None:
    for region in range(len(values)):
        for i in range(starts[region], starts[region + 1]):
            picture[pixels[i, 0], pixels[i, 1]] = values[region]
