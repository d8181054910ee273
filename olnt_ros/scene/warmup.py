"""Runs each of the scene's kernels once, so that none is compiled while frames wait."""

from functools import cache

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.scene.backdrop import Backdrop
from olnt_ros.scene.look import Look
from olnt_ros.scene.pairs import touching
from olnt_ros.scene.sharing import Claimant, share_pixels


@cache
def warm_up() -> None:
    frame, box = np.zeros((24, 32, 3), np.uint8), Box(8, 8, 8, 8)
    mask = PlacedMap(np.full((24, 32), Owner.FOREGROUND, np.uint8), Box(0, 0, 32, 24))
    look = Look(frame, box, mask)
    look.agreement(frame, box)
    share_pixels([Claimant(look.cells, box, 1.0)], frame, mask)
    touching([box], [box])
    Backdrop((32, 24)).compare(frame)
