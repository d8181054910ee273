"""Intersection over union, for many boxes at once."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]


def overlaps(a: Numbers, b: Numbers) -> Numbers:
    """Boxes lie along the last axis, and the others broadcast. A NaN box overlaps nothing."""
    low = np.maximum(a[..., :2], b[..., :2])
    high = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    sides = np.maximum(high - low, 0)
    shared = sides[..., 0] * sides[..., 1]
    union = a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared
    ratio = np.divide(shared, union, out=np.zeros_like(shared), where=shared > 0)
    return np.minimum(ratio, 1)
