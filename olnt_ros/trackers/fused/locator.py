"""Finds the best place for the object in one window, and measures how like the object it is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olnt_ros.frames import Floats, Frame
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.trackers.fused.appearance import Appearance
from olnt_ros.trackers.fused.correlation import spectrum_of
from olnt_ros.trackers.fused.features import CHANNELS, describe, sample_cells
from olnt_ros.trackers.fused.fourier import SIDE, Spectrum
from olnt_ros.trackers.fused.parts import Parts
from olnt_ros.trackers.fused.peaks import Cell, best_of, distance_costs, highest, refined, suppress
from olnt_ros.trackers.fused.pixels import ObjectPixels
from olnt_ros.trackers.fused.pose import Grid, Pose
from olnt_ros.trackers.fused.template import support_of

OBJECT_CELLS = 11.4  # a side, in the search window
MIN_CELL = 2.4  # pixels: a tiny object gets fewer cells, and so a wider search
MIN_OBJECT_CELLS = 4.0
CLOSE_CELLS, CLOSE_PADDING = 11.5, 1.5
POSTERIOR_WEIGHT = 2.3  # of its response, beside the filter's
NOVICE = 2.0  # a filter that has seen few views mistakes background for the object, so counts less
# Charged for distance from the prediction: a jump beyond the spread, and each squared object size.
DISTANCE_COST, PULL = 0.29, 0.23
APART = 0.5  # of the object's sides: a nearer peak belongs to the same thing
LOOKALIKE = 0.84  # of the object's usual peak
DISSENT_PEAK, DISSENT_GAIN = 0.3, 0.1  # the filter's own choice is examined if it is this strong
DISSENT_COLOUR, DISSENT_COST = 0.3, 0.05  # and taken if correlation plus weighted colour is better
OTHERS = Owner.OTHERS.value


class Window(NamedTuple):
    """The surroundings of a pose in one frame."""

    pose: Pose
    patch: Frame
    spectrum: Spectrum
    features: Floats
    posterior: Floats
    owners: Frame | None  # `Owner` values, if a mask was given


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
    def __init__(self, pose: Pose, seed: int, parts: Parts) -> None:
        self._cells = min(max(pose.size / MIN_CELL, MIN_OBJECT_CELLS), OBJECT_CELLS)
        self.wide = Grid.fitting(pose, self._cells, 1)._replace(columns=SIDE, rows=SIDE)
        self.close = Grid.fitting(pose, CLOSE_CELLS, CLOSE_PADDING)
        self.pixels = ObjectPixels(self.wide, seed)
        self._support = support_of(self.close)
        self._apart = round(APART * self.wide.across), round(APART * self.wide.down)
        self._posterior_weight = POSTERIOR_WEIGHT if parts.posterior else 0.0

    def window(
        self, frame: Frame, pose: Pose, mask: PlacedMap | None, first: bool = False
    ) -> Window:
        """The `first` has the object at its centre, and teaches the posterior what that is."""
        patch = sample_cells(frame, pose, self.wide)
        cells, owners = describe(patch), None
        if mask is not None:
            owners = self.wide.sample(mask, pose)
            if owners.max() == OTHERS:
                cells *= (owners != OTHERS).astype(np.float32)
        features = self.pixels.start(patch, owners) if first else self.pixels.features(patch)
        posterior = self.pixels.posterior(features, owners)
        return Window(pose, patch, spectrum_of(cells), features, posterior, owners)

    def view(self, frame: Frame, pose: Pose, mask: PlacedMap | None) -> View:
        cells = describe(sample_cells(frame, pose, self.close)).reshape(CHANNELS, -1)
        if mask is None:
            return View(cells, self._support)
        free = self.close.sample(mask, pose).reshape(-1) != OTHERS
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
        response = peaks + self._posterior_weight * (1 + NOVICE / model.views) * colours
        bias = self._bias(spread)
        rivals = self._bar(around, others, peaks, bias)
        best, filters_own = best_of(response, bias), best_of(peaks, bias)
        suppress(bias, *best, *self._apart)
        rivals.append(best_of(response, bias))

        def examined(surface: Floats, cell: Cell, lead: float, alike: list[complex]) -> Match:
            pose = self.wide.pose_at(around, *refined(surface, *cell))
            view = self.view(frame, pose, mask)
            correlations = [each.template.correlation(*view) for each in pool]
            colour, peak = colours.item(cell[::-1]), peaks.item(cell[::-1])
            return Match(pose, window, view, model, correlations, colour, peak, lead, alike)

        least = LOOKALIKE * max(peaks.item(best[::-1]), model.usual_peak)
        alike = [self.wide.pose_at(around, x, y).centre for x, y in rivals if peaks[y, x] > least]
        lead = response.item(best[::-1]) - response.item(rivals[-1][::-1])
        match = examined(response, best, lead, alike)
        # A change of light misleads the posterior, so the filter's own choice gets a hearing.
        peak = peaks.item(filters_own[::-1])
        if math.dist(best, filters_own) >= 2 and peak > max(
            match.peak + DISSENT_GAIN, DISSENT_PEAK
        ):
            dissent = examined(peaks, filters_own, peak - match.peak, [])
            if _merit(dissent) > _merit(match) + DISSENT_COST:
                return dissent
        return match

    def serves(self, window: Window, pose: Pose) -> bool:
        """Whether a window shows a pose near enough to its centre and scale to learn from."""
        return window.pose.stretch(pose) < 0.1 and window.pose.distance(pose.centre) < 0.5

    def _bias(self, spread: float) -> Floats:
        bias = np.zeros((SIDE, SIDE), np.float32)
        if spread < math.inf:
            pull = PULL / (max(spread, 1.0) * self._cells) ** 2
            distance_costs(spread * self._cells, DISTANCE_COST, pull, bias)
        return bias

    def _bar(
        self, around: Pose, others: Sequence[complex], peaks: Floats, bias: Floats
    ) -> list[Cell]:
        """Rule out the peak that is nearest to each of `others`, and return those peaks."""
        places = (self.wide.cell_of(around, point) for point in others)
        inside = (place for place in places if min(place) > 0 and max(place) < SIDE - 1)
        cells = [highest(peaks, *place, *self._apart) for place in inside]
        for cell in cells:
            suppress(bias, *cell, *self._apart)
        return cells


def _merit(match: Match) -> float:
    return max(match.correlations) + DISSENT_COLOUR * match.colour
