"""The target model, and localisation with it (OLNT section III.C)."""

import math
from typing import NamedTuple

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats
from olnt_ros.jit import kernel
from olnt_ros.trackers.grid import in_cells
from olnt_ros.trackers.olnt.signature import LABEL_THRESHOLD
from olnt_ros.trackers.olnt.window import BOX_CELLS, CELLS, ClassifiedWindow

FLOOR = 0.3  # the weight of a cell that has never been the object's, so that its shape may change
HIDDEN_WEIGHT = 0.9  # at 1, nothing would hold the box back from sliding under an occluder
MAX_STEPS = 12
MIDDLE = (CELLS - BOX_CELLS) // 2


class Localisation(NamedTuple):
    box: Box
    window: ClassifiedWindow
    density: float  # of the box's cells that are not hidden, the share that are the object's
    hidden: float  # the share of them that other objects cover


class TargetModel:
    """How often each cell of the box has been the object's: Eq. 9, averaged over time."""

    def __init__(self) -> None:
        self.cells = np.zeros((BOX_CELLS, BOX_CELLS), np.float32)
        self._anchor = 0.0, 0.0

    def learn(self, window: ClassifiedWindow, box: Box, rate: float) -> None:
        x, y, w, h = in_cells(box, window.region, CELLS)
        self._anchor = blend_target(self.cells, window.posterior, window.hidden, x, y, w, h, rate)

    def localise(self, window: ClassifiedWindow, steps: int = MAX_STEPS) -> Localisation:
        """Move the box until Eq. 18's centroid lies where the target model's own does.

        Against the box's centre, an object that is not symmetric would pull the box off itself.
        """
        x = y = float(MIDDLE)
        left = top = -1
        for _ in range(steps + 1):
            if (left, top) == (round(x), round(y)):
                break
            left, top = round(x), round(y)
            dx, dy, density, hidden = centroid(
                self.cells, window.posterior, window.hidden, left, top
            )
            if density > 0 and steps:
                x = min(max(left + dx - self._anchor[0], 0), 2 * MIDDLE)
                y = min(max(top + dy - self._anchor[1], 0), 2 * MIDDLE)
        origin_x, origin_y, w, h = window.region
        box = Box(origin_x + x * w / CELLS, origin_y + y * h / CELLS, w / 2, h / 2)
        return Localisation(box, window, density, hidden)


@kernel
def centroid(
    target: Floats, posterior: Floats, hidden: Floats, left: int, top: int
) -> tuple[float, float, float, float]:
    """OLNT Eq. 18 for the box at (left, top), from its centre; then its density and hidden share.

    Only the posterior above 0.5 counts, since 0.5 is what every unknown colour gets. A hidden cell
    counts as the target model expects it.
    """
    side = len(target)
    middle = np.float32((side - 1) / 2)
    mass = moment_x = moment_y = labelled = covered = np.float32(0)
    for row in range(side):
        model, seen, unseen = target[row], posterior[top + row, left:], hidden[top + row, left:]
        for column in range(side):
            excess = np.float32(2) * seen[column] - np.float32(1)
            excess = excess if excess > 0 else np.float32(0)
            expected = np.float32(HIDDEN_WEIGHT) * unseen[column] * model[column]
            weight = (excess + expected) * (model[column] + np.float32(FLOOR))
            mass += weight
            moment_x += weight * (np.float32(column) - middle)
            moment_y += weight * (np.float32(row) - middle)
            labelled += np.float32(seen[column] > np.float32(LABEL_THRESHOLD))
            covered += unseen[column]
    cells, total = side * side, max(float(mass), 1e-6)
    density = float(labelled) / max(cells - float(covered), 1.0)
    return float(moment_x) / total, float(moment_y) / total, density, float(covered) / cells


@kernel
def blend_target(
    target: Floats,
    posterior: Floats,
    hidden: Floats,
    left: float,
    top: float,
    width: float,
    height: float,
    rate: float,
) -> tuple[float, float]:
    """Move the model towards Eq. 9's labels in a box; returns Eq. 18 of the model with itself."""
    side = len(target)
    mass = moment_x = moment_y = 0.0
    for row in range(side):
        y = math.floor(top + (row + 0.5) * height / side)
        for column in range(side):
            x = math.floor(left + (column + 0.5) * width / side)
            value = target[row, column]
            if 0 <= y < len(posterior) and 0 <= x < len(posterior) and hidden[y, x] == 0:
                value += rate * ((posterior[y, x] > LABEL_THRESHOLD) - value)
                target[row, column] = value if value > 1e-6 else 0  # no slow denormals
            weight = value * (value + FLOOR)
            mass += weight
            moment_x += weight * (column - (side - 1) / 2)
            moment_y += weight * (row - (side - 1) / 2)
    return moment_x / max(mass, 1e-6), moment_y / max(mass, 1e-6)
