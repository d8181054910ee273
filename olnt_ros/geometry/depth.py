"""An object's distance, from the depth of the pixels that are its own."""

from typing import NamedTuple

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats
from olnt_ros.maps import PlacedMap

_GRID = 24  # samples along each side of the box
_LEAST_KNOWN = 0.25  # of the object's pixels must have a depth


class Distance(NamedTuple):
    middle: float  # metres along the optical axis, to the visible surface
    extent: float  # between that surface's near and far parts


def object_distance(depth: PlacedMap, posterior: PlacedMap, box: Box) -> Distance | None:
    """None if the object is mostly a hole in the depth: what surrounds it says nothing of it."""
    weights = posterior.resampled(box, _GRID, _GRID)
    low, high = min(float(weights.min()), 0.5), float(weights.max())
    own = weights >= (low + high) / 2
    metres: Floats = depth.resampled(box, _GRID, _GRID)[own]
    known = np.sort(metres[metres > 0])  # false for NaN, and for 0 beyond the image
    if high <= 0 or len(known) < _LEAST_KNOWN * len(metres):
        return None
    near, middle, far = (float(known[int(share * len(known))]) for share in (0.25, 0.5, 0.75))
    # Stray background cannot move the quartiles; for an even slope they span half of it.
    return Distance(middle, 2 * (far - near))
