"""An object's distance, from the depth of the pixels that are its own."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats
from olnt_ros.maps import PlacedMap

Silhouette = NDArray[np.bool_]  # which samples of a box are its object's

_GRID = 24  # samples along each side of the box
_BESIDE = 10  # samples across a box and the strips beside it
_LEAST_KNOWN = 0.25  # of the object's pixels must have a depth, and of those be its own


class Depths(NamedTuple):
    """In metres, along the optical axis."""

    own: Floats  # of the object's pixels, sorted
    beside: tuple[float, float] = (np.inf, np.inf)  # just left and right of its box


class Distance(NamedTuple):
    middle: float  # metres along the optical axis, to the visible surface
    extent: float  # between that surface's near and far parts
    hidden: float = 0.0  # the share of the pixels that show another surface


def in_metres(depth: NDArray[Any]) -> Floats:
    """From uint16 millimetres or float32 metres, with NaN where it is unknown (REP 118)."""
    metres = np.multiply(depth, 0.001 if depth.dtype == np.uint16 else 1, dtype=np.float32)
    return np.where((metres > 0) & (metres < np.inf), metres, np.float32(np.nan))


def silhouette(posterior: PlacedMap, box: Box) -> Silhouette:
    weights = posterior.resampled(box, _GRID, _GRID)
    low, high = min(float(weights.min()), 0.5), float(weights.max())
    return (weights >= (low + high) / 2) & (high > 0)


def sample_depths(depth: PlacedMap, own: Silhouette, box: Box) -> Depths | None:
    """None if the object is mostly a hole in the depth: what surrounds it says nothing of it."""
    metres = in_metres(depth.resampled(box, _GRID, _GRID)[own])  # beyond the image it is 0
    known = np.sort(metres[~np.isnan(metres)])
    if len(known) <= _LEAST_KNOWN * len(metres):
        return None
    wider = Box.around(*box.centre, box.w * _BESIDE / (_BESIDE - 2), box.h)
    strips = in_metres(depth.resampled(wider, _BESIDE, _BESIDE)[:, :: _BESIDE - 1])
    left, right = np.sort(strips, axis=0)[_BESIDE // 2].tolist()  # unknown sorts as far
    return Depths(known, (left, right))


def object_distance(depths: Floats, low: float = 0.0, high: float = np.inf) -> Distance | None:
    """Of an object that is between `low` and `high`; None if too little of it is seen."""
    first, last = depths.searchsorted((low, high)).tolist()
    if last - first < _LEAST_KNOWN * len(depths):
        return None
    hidden = first / len(depths)
    # An object may be deeper than the interval, so cut its depths only if most are another's.
    if first > len(depths) / 4 or last < len(depths) / 2:
        depths = depths[first:last]
    near, middle, far = (float(depths[int(share * len(depths))]) for share in (0.25, 0.5, 0.75))
    # Stray background cannot move the quartiles; for an even slope they span half of it.
    return Distance(middle, 2 * (far - near), hidden)
