"""Finds the best place for the object in one window, and measures how like the object it is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from olnt_ros.frames import Floats, Frame
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.trackers.fused.appearance import Appearance
from olnt_ros.trackers.fused.correlation import spectrum_of
from olnt_ros.trackers.fused.fourier import SIDE, Spectrum
from olnt_ros.trackers.fused.features import CHANNELS, describe, sample_cells
from olnt_ros.trackers.fused.parts import Parts
from olnt_ros.trackers.fused.peaks import highest, prefer_centre, refined, suppress
from olnt_ros.trackers.fused.pixels import ObjectPixels
from olnt_ros.trackers.fused.pose import Grid, Pose
from olnt_ros.trackers.fused.template import support_of

OBJECT_CELLS = 10.8  # a side, in the search window
MIN_CELL = 1.9  # pixels: a tiny object gets fewer cells, and so a wider search
MIN_OBJECT_CELLS = 4.0
CLOSE_CELLS, CLOSE_PADDING = 11.5, 1.5
POSTERIOR_WEIGHT = 2.4  # of its response, beside the filter's
DISTANCE_COST = 0.24  # in response, far beyond the expected spread
PULL = 0.17
DISSENT, DISSENT_PEAK, VERIFY, DISSENT_COST = 0.1, 0.3, 0.31, 0.046
APART = 0.5  # of the object's sides: a nearer peak belongs to the same thing
LOOKALIKE = 0.79  # of the object's usual response

_MIDDLE = (SIDE - 1) / 2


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


class Match(NamedTuple):
    pose: Pose
    window: Window
    view: View
    model: Appearance
    correlations: list[float]  # with the template of each model asked for
    colour: float  # the posterior's response
    peak: float  # the filter's response
    lead: float  # of their sum, over the best other place in the window
    lookalikes: list[complex]  # places in the window that respond almost as the object does


class Locator:
    def __init__(self, frame: Frame, pose: Pose, seed: int, parts: Parts) -> None:
        self._cells = min(max(pose.size / MIN_CELL, MIN_OBJECT_CELLS), OBJECT_CELLS)
        self.wide = Grid.fitting(pose, self._cells, 1)._replace(columns=SIDE, rows=SIDE)
        self.close = Grid.fitting(pose, CLOSE_CELLS, CLOSE_PADDING)
        self.pixels = ObjectPixels(sample_cells(frame, pose, self.wide), self.wide, seed)
        self._support = support_of(self.close)
        self._apart = APART * self.wide.across, APART * self.wide.down
        self._posterior_weight = POSTERIOR_WEIGHT if parts.posterior else 0.0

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
        if mask is None:
            return View(cells, self._support)
        free = self.close.sample(mask, pose).reshape(-1) != Owner.OTHERS.value
        return View(cells, self._support * free)

    def match(
        self,
        frame: Frame,
        mask: PlacedMap | None,
        around: Pose,
        spread: float,
        model: Appearance,
        pool: Sequence[Appearance],
        others: Sequence[complex] = (),
    ) -> Match:
        """The best place about `spread` object sizes from `around` that is none of `others`."""
        window = self.window(frame, around, mask)
        peaks = model.filter.respond(window.spectrum)
        colours = self.pixels.respond(window.posterior)
        response = cv2.scaleAdd(colours, self._posterior_weight, peaks)
        score = np.empty_like(response)
        prefer_centre(
            response,
            spread * self._cells,
            DISTANCE_COST,
            PULL * min(spread, 1.0) ** 2 * (spread < 9),
            score,
        )
        followed = []
        for point in others:
            right, down = self.cells_to(window, point)
            if max(abs(right), abs(down)) < _MIDDLE:
                followed.append(highest(peaks, right + _MIDDLE, down + _MIDDLE, *self._apart))
                suppress(score, *followed[-1], *self._apart)
        column, row = cv2.minMaxLoc(score)[3]
        ranked = score.copy()
        suppress(score, column, row, *self._apart)
        rival = cv2.minMaxLoc(score)[3]
        best, second = float(response[row, column]), float(response[rival[1], rival[0]])
        alike = [
            self._pose_at(around, x, y).centre
            for x, y in [*followed, rival]
            if peaks[y, x] > LOOKALIKE * max(peaks[row, column], model.usual_peak)
        ]

        def examined(surface: Floats, x: int, y: int) -> Match:
            pose = self._pose_at(around, *refined(surface, x, y))
            view = self.view(frame, pose, mask)
            correlations = [each.template.correlation(*view) for each in pool]
            colour, peak = float(colours[y, x]), float(peaks[y, x])
            return Match(
                pose, window, view, model, correlations, colour, peak, best - second, alike
            )

        match = examined(response, column, row)
        # A change of light misleads the posterior, so the filter's own choice gets a hearing.
        x, y = cv2.minMaxLoc(cv2.scaleAdd(colours, -self._posterior_weight, ranked))[3]
        if max(abs(x - column), abs(y - row)) > 1 and peaks[y, x] > max(
            match.peak + DISSENT, DISSENT_PEAK
        ):
            dissent = examined(peaks, x, y)
            if (
                max(dissent.correlations) + VERIFY * dissent.colour
                > max(match.correlations) + VERIFY * match.colour + DISSENT_COST
            ):
                return dissent._replace(lead=dissent.peak - match.peak, lookalikes=[])
        return match

    def serves(self, window: Window, pose: Pose) -> bool:
        """Whether a window shows a pose near enough to its centre and scale to learn from."""
        stretch = max(abs(math.log(pose.w / window.pose.w)), abs(math.log(pose.h / window.pose.h)))
        return stretch < 0.1 and window.pose.distance(pose.centre) < 0.5

    def cells_to(self, window: Window, point: complex) -> tuple[float, float]:
        """How many cells right and down of the window's centre a point is."""
        right, down = window.pose.offset(point)
        return right * self.wide.across, down * self.wide.down

    def _pose_at(self, around: Pose, column: float, row: float) -> Pose:
        grid = self.wide
        return around.changed((column - _MIDDLE) / grid.across, (row - _MIDDLE) / grid.down)
