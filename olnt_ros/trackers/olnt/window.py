"""The cells around a box, with the probability that each is the object's."""

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import Owner, PlacedMap, sample_patch
from olnt_ros.trackers.grid import covered_cells, in_cells
from olnt_ros.trackers.olnt.classifier import PixelClassifier
from olnt_ros.trackers.olnt.signature import LABEL_THRESHOLD

BOX_CELLS = 28  # along each side of the box, whatever its size in pixels
CELLS = 2 * BOX_CELLS
LARGE = 2 * BOX_CELLS  # pixels: from this size on, a cell is a region of 2 × 2 samples

FOREGROUND, BACKGROUND, OTHERS = Owner.FOREGROUND.value, Owner.BACKGROUND.value, Owner.OTHERS.value


def new_classifier(frame: Frame, box: Box, seed: int) -> PixelClassifier:
    """Pixel features for a small object, region colour moments for a large one."""
    cell = 2 if box.size >= LARGE else 1
    patch = sample_patch(frame, box.grown(2), CELLS * cell, CELLS * cell)
    return PixelClassifier(patch, cell=cell, seed=seed)


class ClassifiedWindow:
    """Twice the box's width and height. `hidden` is 1 in the cells that other objects cover."""

    def __init__(
        self, classifier: PixelClassifier, frame: Frame, box: Box, mask: PlacedMap | None
    ) -> None:
        self.region = box.grown(2)
        samples = CELLS * classifier.cell
        self._features = classifier.features(sample_patch(frame, self.region, samples, samples))
        self._classifier = classifier
        self._in_view = np.zeros((CELLS, CELLS), np.float32)
        self._in_view[self._cells(Box(0, 0, frame.shape[1], frame.shape[0]))] = 1
        self._owners = None if mask is None else mask.resampled(self.region, CELLS, CELLS)
        self.hidden = np.zeros((CELLS, CELLS), np.float32)
        self.classify()

    def classify(self) -> None:
        self.posterior = self._classifier.posterior(self._features)
        self.posterior *= self._in_view
        if self._owners is not None:
            # Motion that nobody else claims decides for a colour that the network is unsure of.
            np.sqrt(self.posterior, out=self.posterior, where=self._owners == FOREGROUND)
            self.posterior *= self._owners < BACKGROUND
            self.hidden[:] = self._owners == OTHERS

    def learn(self, box: Box, margin: float, mask: PlacedMap | None, rate: float) -> None:
        """Teach the classifier `box` against all that lies beyond `margin` times its sides."""
        inside, outside = np.zeros((CELLS, CELLS), np.float32), self._in_view.copy()
        cells, near = self._cells(box), self._cells(box.grown(margin))
        inside[cells] = self._in_view[cells]
        if mask is None:
            outside[near] = 0
        else:
            owners = mask.resampled(self.region, CELLS, CELLS)
            inside *= owners < BACKGROUND
            outside[near] *= owners[near] == BACKGROUND
            outside *= (owners != OTHERS) & (owners != FOREGROUND)
        self._classifier.learn(self._features, inside, outside, rate)

    def clutter(self, box: Box) -> float:
        """The density of object labels around `box`, relative to that inside it."""
        labels = self.posterior > LABEL_THRESHOLD
        inner = labels[self._cells(box)]
        inside = int(np.count_nonzero(inner))
        around = (int(np.count_nonzero(labels)) - inside) / max(labels.size - inner.size, 1)
        return around * inner.size / inside if inside else 1.0

    @property
    def map(self) -> PlacedMap:
        return PlacedMap(self.posterior, self.region)

    def offset(self, box: Box) -> float:
        """How far `box` is from the middle, in box sides."""
        x, y = in_cells(box, self.region, CELLS).centre
        return max(abs(x - CELLS / 2), abs(y - CELLS / 2)) / BOX_CELLS

    def _cells(self, box: Box) -> tuple[slice, slice]:
        return covered_cells(box, self.region, CELLS)
