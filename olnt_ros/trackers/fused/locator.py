"""Finds the best place for the object in one window, and measures how well it fits there."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olnt_ros.frames import Floats, Frame
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.trackers.fused.appearance import Appearance
from olnt_ros.trackers.fused.correlation import CorrelationFilter, spectrum_of
from olnt_ros.trackers.fused.features import CHANNELS, describe, sample_cells
from olnt_ros.trackers.fused.fourier import SIDE, Spectrum
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.peaks import Cell, best_of, distance_costs, highest, refined, suppress
from olnt_ros.trackers.fused.pixels import ObjectPixels
from olnt_ros.trackers.fused.pose import Grid, Pose
from olnt_ros.trackers.fused.template import Template, support_of

MAX_LEAD = 0.6  # a clearer lead says no more


class SearchWindow(NamedTuple):
    """The surroundings of a pose in one frame."""

    pose: Pose
    patch: Frame
    spectrum: Spectrum
    features: Floats
    posterior: Floats
    owners: Frame | None  # `Owner` values, if a mask was given


class CloseUp(NamedTuple):
    """A close look at a pose, as (channel, cell), and how much each cell counts."""

    cells: Floats
    weights: Floats


class Match(NamedTuple):
    pose: Pose
    cell: tuple[float, float]  # its column and row in the window
    window: SearchWindow
    view: CloseUp
    model: Appearance
    correlation: float  # with the model's template
    colour: float  # the posterior's response
    peak: float  # the filter's response
    lead: float  # of their sum, over the best other place in the window
    other_peaks: list[tuple[float, complex]]  # the filter's response at other places, and where


class Locator:
    def __init__(self, pose: Pose, seed: int, parameters: Parameters) -> None:
        self._parameters = p = parameters
        self._cells = min(max(pose.size / p.min_cell_pixels, 4.0), p.object_cells)
        self.wide = Grid.fitting(pose, self._cells, 1)._replace(columns=SIDE, rows=SIDE)
        self.close = Grid.fitting(pose, p.object_cells, 1.5)
        self.pixels = ObjectPixels(self.wide, seed, p)
        self._support = support_of(self.close, p.template_support)
        # A peak within half the object's sides belongs to the same thing.
        self._apart = round(self.wide.across / 2), round(self.wide.down / 2)

    def start(
        self, frame: Frame, pose: Pose, mask: PlacedMap | None
    ) -> tuple[SearchWindow, Appearance]:
        """The first window, and the model of the object at its centre."""
        window, p = self.window(frame, pose, mask, first=True), self._parameters
        template = Template(self.view(frame, pose, mask).cells, self.close)
        return window, Appearance(
            CorrelationFilter(window.spectrum, self.wide, p), template, pose, p
        )

    def window(
        self, frame: Frame, pose: Pose, mask: PlacedMap | None, first: bool = False
    ) -> SearchWindow:
        patch = sample_cells(frame, pose, self.wide)
        cells, owners = describe(patch), None
        if mask is not None:
            owners = self.wide.sample(mask, pose)
            cells *= owners != Owner.OTHERS.value
        features = self.pixels.start(patch, owners) if first else self.pixels.features(patch)
        posterior = self.pixels.posterior(features, owners)
        return SearchWindow(pose, patch, spectrum_of(cells), features, posterior, owners)

    def view(self, frame: Frame, pose: Pose, mask: PlacedMap | None) -> CloseUp:
        cells = describe(sample_cells(frame, pose, self.close)).reshape(CHANNELS, -1)
        if mask is None:
            return CloseUp(cells, self._support)
        free = self.close.sample(mask, pose).reshape(-1) != Owner.OTHERS.value
        return CloseUp(cells, self._support * free)

    def match(
        self,
        frame: Frame,
        mask: PlacedMap | None,
        around: Pose,
        spread: float,
        model: Appearance,
        barred: Sequence[complex] = (),
    ) -> Match:
        """The best place about `spread` object sizes from `around`, apart from the `barred`."""
        window = self.window(frame, around, mask)
        peaks = model.filter.respond(window.spectrum)
        colours = self.pixels.respond(window.posterior)
        response = peaks + self._parameters.posterior_weight * colours
        bias = self._bias(spread)
        others = self._bar(around, barred, peaks, bias)
        best, filters_own = best_of(response, bias), best_of(peaks, bias)
        suppress(bias, *best, *self._apart)
        others.append(best_of(response, bias))
        other_peaks = [
            (peaks.item(y, x), self.wide.pose_at(around, x, y).centre) for x, y in others
        ]

        def examined(surface: Floats, cell: Cell, rival: Cell) -> Match:
            place = refined(surface, *cell)
            pose = self.wide.pose_at(around, *place)
            view = self.view(frame, pose, mask)
            fit = (
                model.template.correlation(*view),
                colours.item(cell[::-1]),
                peaks.item(cell[::-1]),
            )
            lead = min(surface.item(cell[::-1]) - surface.item(rival[::-1]), MAX_LEAD)
            return Match(pose, place, window, view, model, *fit, lead, other_peaks)

        match = examined(response, best, others[-1])
        # A change of light misleads the posterior, so a clearly higher peak of the filter alone is
        # examined too.
        if (
            math.dist(best, filters_own) >= 2
            and peaks.item(filters_own[::-1]) > max(match.peak, 0.2) + 0.1
        ):
            dissent = examined(peaks, filters_own, best)
            if dissent.correlation - match.correlation > 0.05 + 0.3 * (
                match.colour - dissent.colour
            ):
                return dissent._replace(other_peaks=[])
        return match

    def _bias(self, spread: float) -> Floats:
        bias, p = np.zeros((SIDE, SIDE), np.float32), self._parameters
        if spread < math.inf:
            pull = p.distance_cost / (max(spread, 1.0) * self._cells) ** 2
            distance_costs(spread * self._cells, p.jump_cost, pull, bias)
        return bias

    def _bar(
        self, around: Pose, points: Sequence[complex], peaks: Floats, bias: Floats
    ) -> list[Cell]:
        """Rule out the peak that is nearest to each point, and return those peaks."""
        places = (self.wide.cell_of(around, point) for point in points)
        inside = (place for place in places if min(place) > 0 and max(place) < SIDE - 1)
        cells = [highest(peaks, *place, *self._apart) for place in inside]
        for cell in cells:
            suppress(bias, *cell, *self._apart)
        return cells
