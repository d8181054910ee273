"""Finds the best place for the object in one window, and measures how like the object it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from olnt_ros.frames import Floats, Frame
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.trackers.fused.appearance import Appearance
from olnt_ros.trackers.fused.correlation import SIDE, Spectrum, spectrum_of
from olnt_ros.trackers.fused.features import CHANNELS, describe, sample_cells
from olnt_ros.trackers.fused.pixels import ObjectPixels
from olnt_ros.trackers.fused.pose import Grid, Pose

OBJECT_CELLS = 10  # a side, in the search window
MIN_CELL = 1.5  # pixels: a tiny object gets fewer cells, and so a wider search
MIN_OBJECT_CELLS = 4
CLOSE_CELLS, CLOSE_PADDING = 14, 1.5
POSTERIOR_WEIGHT = 1.0
REACH = 15.0  # cells: the deviation of the preference for the window's centre
RIVAL_DISTANCE = 0.5  # of the object's sides

_MIDDLE = (SIDE - 1) / 2
_OFFSETS = np.arange(SIDE, dtype=np.float32) - np.float32(_MIDDLE)


class Window(NamedTuple):
    """The surroundings of a pose in one frame."""

    pose: Pose
    patch: Frame
    spectrum: Spectrum
    features: Floats
    posterior: Floats
    owners: Frame | None


class View(NamedTuple):
    """A close look at a pose, as (channel, cell), and how much each cell counts."""

    cells: Floats
    weights: Floats


@dataclass
class Match:
    pose: Pose
    window: Window
    view: View
    model: Appearance
    correlations: list[float]  # with each model's template
    colour: float  # the posterior's response
    peak: float  # the filter's response
    lead: float  # over the best other place in the window
    rival: Pose  # that place
    evidence: float = 0.0

    def distances(self) -> list[tuple[float, float, float]]:
        return [(1 - value, 1 - self.colour, 1 - self.peak) for value in self.correlations]


class Locator:
    def __init__(self, frame: Frame, pose: Pose, mask: PlacedMap | None, seed: int) -> None:
        cells = min(max(pose.size / MIN_CELL, MIN_OBJECT_CELLS), OBJECT_CELLS)
        self.wide = Grid.fitting(pose, cells, 1)._replace(columns=SIDE, rows=SIDE)
        self.close = Grid.fitting(pose, CLOSE_CELLS, CLOSE_PADDING)
        self.pixels = ObjectPixels(sample_cells(frame, pose, self.wide), self.wide, seed)
        self._prior = np.exp(-0.5 * (_OFFSETS**2 + _OFFSETS[:, None] ** 2) / REACH**2)
        self.support: Floats | None = None

    def window(self, frame: Frame, pose: Pose, mask: PlacedMap | None) -> Window:
        patch = sample_cells(frame, pose, self.wide)
        cells, owners = describe(patch), None
        if mask is not None:
            owners = self.wide.sample(mask, pose)
            cells *= owners != Owner.OTHERS.value
        features = self.pixels.features(patch)
        posterior = self.pixels.posterior(features, owners)
        return Window(pose, patch, spectrum_of(cells), features, posterior, owners)

    def view(self, frame: Frame, pose: Pose, mask: PlacedMap | None) -> View:
        cells = describe(sample_cells(frame, pose, self.close)).reshape(CHANNELS, -1)
        weights = self.support
        if mask is not None and weights is not None:
            weights = weights * (self.close.sample(mask, pose).reshape(-1) != Owner.OTHERS.value)
        return View(cells, weights)

    def cells_to(self, window: Window, pose: Pose) -> tuple[float, float]:
        """How many cells right and down of the window's centre a pose is."""
        right, down = window.pose.offset(pose.x, pose.y)
        return right * self.wide.across, down * self.wide.down

    def match(
        self,
        frame: Frame,
        around: Pose,
        mask: PlacedMap | None,
        model: Appearance,
        pool: Sequence[Appearance],
        *,
        anywhere: bool = False,
        avoid: Sequence[tuple[float, float]] = (),
    ) -> Match:
        window = self.window(frame, around, mask)
        peaks, colours = (
            model.filter.respond(window.spectrum),
            self.pixels.respond(window.posterior),
        )
        response = cv2.scaleAdd(colours, POSTERIOR_WEIGHT, peaks)
        score = response.copy() if anywhere else response * self._prior
        for point in avoid:
            right, down = around.offset(*point)
            self._blank(score, right * self.wide.across + _MIDDLE, down * self.wide.down + _MIDDLE)
        column, row = best = cv2.minMaxLoc(score)[3]
        self._blank(score, column, row)
        rival = cv2.minMaxLoc(score)[3]
        pose = self._pose_at(around, *_refined(response, column, row))
        view = self.view(frame, pose, mask)
        return Match(
            pose,
            window,
            view,
            model,
            [each.template.correlation(*view) for each in pool],
            colour=float(colours[row, column]),
            peak=float(peaks[row, column]),
            lead=float(response[best[::-1]] - response[rival[::-1]]),
            rival=self._pose_at(around, *rival),
        )

    def _pose_at(self, around: Pose, column: float, row: float) -> Pose:
        return around.changed(
            (column - _MIDDLE) / self.wide.across, (row - _MIDDLE) / self.wide.down
        )

    def _blank(self, score: Floats, column: float, row: float) -> None:
        across, down = RIVAL_DISTANCE * self.wide.across, RIVAL_DISTANCE * self.wide.down
        rows = slice(max(round(row - down), 0), max(round(row + down) + 1, 0))
        score[rows, max(round(column - across), 0) : max(round(column + across) + 1, 0)] = -1


def _refined(response: Floats, column: int, row: int) -> tuple[float, float]:
    """The top of the parabolas through a peak and its neighbours."""
    if not (0 < column < SIDE - 1 and 0 < row < SIDE - 1):
        return column, row
    above, level, below = response[row - 1 : row + 2, column - 1 : column + 2].tolist()
    return column + _vertex(*level), row + _vertex(above[1], level[1], below[1])


def _vertex(before: float, here: float, after: float) -> float:
    bend = 2 * here - before - after
    return min(max((after - before) / (2 * bend), -0.5), 0.5) if bend > 1e-9 else 0.0
