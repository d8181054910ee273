"""Tells two corners from a corner and a size, in a table of boxes that has no header."""

import logging
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from olnt_ros.errors import InputError

_ENOUGH_ROWS = 10  # fewer may fit both readings by chance
_OVERHANG = 1.1  # of the image's sides; a detector's box seldom reaches farther
_MOT_COLUMNS = 9  # a table this wide was written to MOTChallenge's rules

_log = logging.getLogger(__name__)


def holds_corners(
    rows: NDArray[np.float64], image_size: tuple[float, float] | None, path: Path
) -> bool:
    """Whether columns 5 and 6 are the far corner. Refuses a table that may be read either way."""
    near, far = rows[:, 2:4], rows[:, 4:6]
    limit = _OVERHANG * np.array(image_size or (np.inf, np.inf))
    if not len(rows) or not ((near < far) & (far <= limit)).all():
        return False
    # A far corner moves with the near one, and a size does not.
    moves_along = len(rows) >= _ENOUGH_ROWS and (far - near).var(0).sum() < far.var(0).sum() / 4
    sizes_overhang = (near + far > limit).any()
    # With no image to go by, as in scoring, only the boxes' movement raises a doubt.
    unknown_writer = image_size is not None and rows.shape[1] < _MOT_COLUMNS
    if sizes_overhang and (moves_along or unknown_writer):
        _log.warning("%s: read as corners x1,y1,x2,y2, since as sizes they leave the image", path)
        return True
    if moves_along or (unknown_writer and len(rows) >= _ENOUGH_ROWS):
        raise InputError(
            f"{path} may hold corners or sizes: name all its columns in a first line, "
            "beginning with frame,id,x1,y1,x2,y2 or frame,id,x,y,w,h"
        )
    return False
