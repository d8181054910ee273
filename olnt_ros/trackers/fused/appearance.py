"""The appearance model: a filter that finds the object, and a template that aligns it."""

import math
from copy import copy

from olnt_ros.frames import Floats
from olnt_ros.trackers.fused.correlation import CorrelationFilter
from olnt_ros.trackers.fused.fourier import Spectrum
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.fused.template import Template


def pace_of(dt: float) -> float:
    """The factor on each rate. A slower camera shows more change, but no less noise: so a root."""
    return math.sqrt(30 * min(dt, 0.3))


class Appearance:
    def __init__(
        self, filter: CorrelationFilter, template: Template, pose: Pose, parameters: Parameters
    ) -> None:
        self.filter, self.template, self._parameters = filter, template, parameters
        self.pose = pose  # when it last fitted well
        self._views, self._untrained = parameters.first_view_weight, 0.0

    def copy(self) -> "Appearance":
        twin = copy(self)
        twin.filter, twin.template = self.filter.copy(), self.template.copy()
        return twin

    def learn(self, spectrum: Spectrum, x: float, y: float, view: Floats, pace: float) -> None:
        """From a window whose object is at the cell (x, y), and a close view of it."""
        p = self._parameters
        self._views += 1
        rate = max(pace * p.filter_rate, 1 / self._views)
        self.filter.add(spectrum, x, y, rate)
        self.template.add(view, max(pace * p.template_rate, 1 / self._views), p.anchor)
        self._untrained += rate
        if self._untrained >= pace * p.train_after:
            self.filter.train()
            self._untrained = 0.0


class Checkpoints:
    """The second paper's backward validation: the model learns on trial, and copies can undo it.

    Doubt comes later than the error that causes it, so a copy is trusted only once the tracker has
    stayed sure for a while after it was taken.
    """

    def __init__(self, model: Appearance, parameters: Parameters) -> None:
        self.trusted = self.first = model.copy()  # the first becomes the mean of a few views
        self._pending: Appearance | None = None
        self._interval, self._age, self._views = parameters.checkpoint_time, 0.0, 0

    def confirm(self, model: Appearance, dt: float) -> None:
        self._views += 1
        self._age += dt
        if self._views == 6:
            self.trusted = self.first = model.copy()
        elif self._age > self._interval:
            self.trusted = self._pending or self.trusted
            self._pending, self._age = model.copy(), 0.0

    def doubt(self) -> None:
        self._pending = None
