"""The minimum barrier distance: how far each pixel stands out from a picture's border."""

import numpy as np

from olnt_ros.frames import Frame
from olnt_ros.jit import kernel


def barrier_distances(planes: Frame) -> Frame:
    """The least range of colours on a path from each pixel to the edge; planes come first."""
    distances = np.empty(planes.shape[1:], np.uint8)
    _scan(planes.copy(), planes.copy(), planes.copy(), distances)
    return distances


@kernel
def _scan(image: Frame, lowest: Frame, highest: Frame, barrier: Frame) -> None:
    """The minimum barrier distance, by the raster scans of Zhang et al. (2015)."""
    height, width = barrier.shape
    for y in range(height):
        for x in range(width):
            barrier[y, x] = 255 if 0 < y < height - 1 and 0 < x < width - 1 else 0
    for way in (1, -1, 1):
        for i in range(1, height - 1):
            y = i if way > 0 else height - 1 - i
            for j in range(1, width - 1):
                x = j if way > 0 else width - 1 - j
                for v, u in ((y - way, x), (y, x - way)):
                    span = barrier[v, u]
                    for c in range(3):
                        own = image[c, y, x]
                        high, low = max(highest[c, v, u], own), min(lowest[c, v, u], own)
                        span = max(span, np.uint8(high - low))
                    if span < barrier[y, x]:
                        barrier[y, x] = span
                        for c in range(3):
                            lowest[c, y, x] = min(lowest[c, v, u], image[c, y, x])
                            highest[c, y, x] = max(highest[c, v, u], image[c, y, x])
