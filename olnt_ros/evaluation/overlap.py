"""Intersection over union, for many boxes at once."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]


def overlaps(a: Numbers, b: Numbers) -> Numbers:
    """Boxes lie along the last axis, and the others broadcast. A NaN box overlaps nothing."""
    across, down = (
        np.minimum(a[..., n] + a[..., n + 2], b[..., n] + b[..., n + 2])
        - np.maximum(a[..., n], b[..., n])
        for n in (0, 1)
    )
    shared = np.maximum(across, 0) * np.maximum(down, 0)
    union = a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared
    ratio = np.divide(shared, union, out=np.zeros_like(shared), where=shared > 0)
    return np.minimum(ratio, 1)
