"""An object's distance, from the depth of the pixels that are its own."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats
from olnt_ros.maps import PlacedMap

Silhouette = NDArray[np.bool_]  # which samples of a box are its object's

_GRID = 24  # samples along each side of the box
_LEAST_KNOWN = 0.25  # of the object's pixels must have a depth


class Distance(NamedTuple):
    middle: float  # metres along the optical axis, to the visible surface
    extent: float  # between that surface's near and far parts


def in_metres(depth: NDArray[Any]) -> Floats:
    """From uint16 millimetres or float32 metres, with NaN where it is unknown (REP 118)."""
    metres = np.multiply(depth, 0.001 if depth.dtype == np.uint16 else 1, dtype=np.float32)
    return np.where((metres > 0) & (metres < np.inf), metres, np.float32(np.nan))


def silhouette(posterior: PlacedMap, box: Box) -> Silhouette:
    weights = posterior.resampled(box, _GRID, _GRID)
    low, high = min(float(weights.min()), 0.5), float(weights.max())
    return (weights >= (low + high) / 2) & (high > 0)


def object_distance(depth: PlacedMap, own: Silhouette, box: Box) -> Distance | None:
    """None if the object is mostly a hole in the depth: what surrounds it says nothing of it."""
    metres = in_metres(depth.resampled(box, _GRID, _GRID)[own])  # beyond the image it is 0
    known = np.sort(metres[~np.isnan(metres)])
    if len(known) <= _LEAST_KNOWN * len(metres):
        return None
    near, middle, far = (float(known[int(share * len(known))]) for share in (0.25, 0.5, 0.75))
    # Stray background cannot move the quartiles; for an even slope they span half of it.
    return Distance(middle, 2 * (far - near))
