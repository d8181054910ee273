"""Which parts of its box an object fills, and in what colours: this tells whose a pixel is."""

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel
from olnt_ros.maps import Owner, PlacedMap, sample_patch

CELLS = 20
COLOUR_TOLERANCE = 45.0  # the BGR distance at which two colours agree by half

_FOREGROUND, _UNKNOWN, _OTHERS = int(Owner.FOREGROUND), int(Owner.UNKNOWN), int(Owner.OTHERS)
_NO_MASK = np.zeros((CELLS, CELLS), np.uint8)
_axis = np.linspace(-1, 1, CELLS)
# With no foreground to say otherwise, an object is taken to fill the middle of its box.
_OVAL = np.clip(1.6 - 1.6 * np.hypot(*np.meshgrid(_axis, _axis)), 0, 1).astype(np.float32)


class Look:
    """`cells` holds blue, green, red and the share of time that the cell is the object's."""

    def __init__(self, frame: Frame, box: Box, mask: PlacedMap | None) -> None:
        self.cells = np.zeros((4, CELLS, CELLS), np.float32)
        self.cells[3] = 0.5 * _OVAL
        self.density = _blend(self.cells, *_sample(frame, box, mask), _OVAL, 1.0)
        self.usual_agreement = 0.7

    def learn(self, frame: Frame, box: Box, mask: PlacedMap | None, rate: float) -> None:
        patch, owners = _sample(frame, box, mask)
        agreement = max(_agreement(self.cells, patch, owners), 0.1)
        self.usual_agreement += rate * (agreement - self.usual_agreement)
        self.density = _blend(self.cells, patch, owners, _OVAL, rate)

    def agreement(self, frame: Frame, box: Box, mask: PlacedMap | None = None) -> float:
        """How well the colours in `box` agree with the object's, cell by cell, 0..1."""
        return _agreement(self.cells, *_sample(frame, box, mask))

    def relight(self, gain: float) -> None:
        self.cells[:3] *= gain


def _sample(frame: Frame, box: Box, mask: PlacedMap | None) -> tuple[Frame, Frame]:
    owners = _NO_MASK if mask is None else mask.resampled(box, CELLS, CELLS)
    return sample_patch(frame, box, CELLS, CELLS), owners


@kernel
def _blend(cells: Floats, patch: Frame, owners: Frame, oval: Floats, rate: float) -> float:
    """Returns the share of the box that the object fills."""
    total = 0.0
    for row in range(CELLS):
        for column in range(CELLS):
            owner = owners[row, column]
            if owner == _OTHERS:
                total += cells[3, row, column]
                continue
            own = oval[row, column] if owner == _UNKNOWN else 1.0 * (owner == _FOREGROUND)
            share = cells[3, row, column] + rate * (own - cells[3, row, column])
            cells[3, row, column] = share
            total += share
            # Colours are averaged only over the frames in which the cell was the object's.
            weight = rate * (own + 1e-3) / (share + 1e-3)
            for channel in range(3):
                change = patch[row, column, channel] - cells[channel, row, column]
                cells[channel, row, column] += weight * change
    return total / CELLS**2


@kernel
def _agreement(cells: Floats, patch: Frame, owners: Frame) -> float:
    total, mass = 0.0, 1e-6
    for row in range(CELLS):
        for column in range(CELLS):
            owner = owners[row, column]
            if owner in (_UNKNOWN, _FOREGROUND):
                distance = 0.0
                for channel in range(3):
                    distance += (patch[row, column, channel] - cells[channel, row, column]) ** 2
                total += cells[3, row, column] / (1 + distance / COLOUR_TOLERANCE**2)
                mass += cells[3, row, column]
    return total / mass
