"""Small images that describe a region of a frame, and sampling at a cost independent of size."""

from enum import IntEnum
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame


class Owner(IntEnum):
    """The values of a mask, as seen by the tracker that is given it."""

    UNKNOWN = 0  # nothing is known: the tracker judges by appearance
    FOREGROUND = 1  # moving, and claimed by no other object
    BACKGROUND = 2
    OTHERS = 3  # another object's: counts neither for nor against this one


class PlacedMap(NamedTuple):
    """`values`, at any resolution, stretched over `region` of the frame."""

    values: NDArray[Any]
    region: Box

    def resampled(self, region: Box, columns: int, rows: int) -> NDArray[Any]:
        """The nearest values on a grid over another region; 0 where this map does not reach."""
        return self.warped(grid_to_image(region, columns, rows), columns, rows)

    def warped(self, matrix: NDArray[np.float64], columns: int, rows: int) -> NDArray[Any]:
        """The same through any `matrix` from the grid to the image."""
        (a, b, x), (c, d, y) = matrix.tolist()
        sx, sy = self.values.shape[1] / self.region.w, self.values.shape[0] / self.region.h
        x, y = (x + 0.5 - self.region.x) * sx - 0.5, (y + 0.5 - self.region.y) * sy - 0.5
        matrix = np.array(((sx * a, sx * b, x), (sy * c, sy * d, y)))
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self.values, matrix, (columns, rows), flags=flags)


def grid_to_image(region: Box, columns: int, rows: int) -> NDArray[np.float64]:
    """The affine map from a grid's indices to pixel indices, whose centres lie at n + 0.5."""
    sx, sy = region.w / columns, region.h / rows
    return np.array([[sx, 0, region.x + sx / 2 - 0.5], [0, sy, region.y + sy / 2 - 0.5]])


def warped_patch(frame: Frame, matrix: NDArray[np.float64], columns: int, rows: int) -> Frame:
    """A new BGR patch through `matrix` (grid to image); the frame's edge continues outwards."""
    patch: Any = cv2.warpAffine(
        frame,
        matrix,
        (columns, rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return patch if patch.ndim == 3 else cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR)


def sample_patch(frame: Frame, region: Box, columns: int, rows: int) -> Frame:
    return warped_patch(frame, grid_to_image(region, columns, rows), columns, rows)
