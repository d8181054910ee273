"""One model of the pool: a filter that finds the object and a template that recognises it."""

import math
from copy import copy

from olnt_ros.frames import Floats
from olnt_ros.trackers.fused.correlation import CorrelationFilter
from olnt_ros.trackers.fused.fourier import Spectrum
from olnt_ros.trackers.fused.pose import Grid, Pose
from olnt_ros.trackers.fused.template import Template

# Rates are per frame at 30 frames a second. They grow as the root of the time step: a slower
# camera shows more change in each frame, but no less noise.
FILTER_RATE, TEMPLATE_RATE = 0.014, 0.024
OWN_HASTE = 2.0  # of the map of which cells are the object's
PEAK_RATE = 0.1
TRIAL_HASTE = 1.7  # a copy on trial risks nothing, so it learns faster
FIRST_VIEW_WEIGHT = 4.7  # the first view is the only one whose box is certain
TRAIN_AFTER = 0.075  # the share of new samples at which the filter is solved again


def paced(rate: float, dt: float) -> float:
    return rate * math.sqrt(30 * min(dt, 0.3))


class Appearance:
    def __init__(
        self,
        spectrum: Spectrum,
        posterior: Floats,
        view: Floats,
        window: Grid,
        close: Grid,
        pose: Pose,
    ) -> None:
        self.filter = CorrelationFilter(spectrum, window, posterior)
        self.template = Template(view, close)
        self.views = FIRST_VIEW_WEIGHT
        self._untrained = 0.0
        self.usual_peak = 0.6
        self.pose = pose  # when it last fitted well

    def copy(self) -> "Appearance":
        twin = copy(self)
        twin.filter, twin.template = self.filter.copy(), self.template.copy()
        return twin

    def note(self, peak: float, pose: Pose | None) -> None:
        self.usual_peak += PEAK_RATE * (peak - self.usual_peak)
        self.pose = pose or self.pose

    def learn(
        self,
        spectrum: Spectrum,
        posterior: Floats,
        x: float,
        y: float,
        view: Floats,
        dt: float,
        on_trial: bool,
    ) -> None:
        self.views += 1
        haste = paced(TRIAL_HASTE if on_trial else 1.0, dt)
        rate = max(haste * FILTER_RATE, 1 / self.views)
        self.filter.add(spectrum, x, y, rate)
        self.template.add(view, max(haste * TEMPLATE_RATE, 1 / self.views))
        self._untrained += rate
        if self._untrained >= TRAIN_AFTER * paced(1, dt):
            self.filter.train(posterior, x, y, min(OWN_HASTE * self._untrained, 1.0))
            self._untrained = 0.0
