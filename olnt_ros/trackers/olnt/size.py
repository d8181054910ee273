"""What a signature fit does to the box (OLNT section III.D)."""

import math
from statistics import median

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.trackers.olnt.signature import fit_box
from olnt_ros.trackers.olnt.target import Localisation

MAX_CLUTTER = 0.4  # with this much around the box, a fit says nothing about the size
SCALE_TIME, ASPECT_TIME = 0.6, 4.0  # seconds in which the box follows a fit with no clutter
CALIBRATION_TIME = 0.15  # seconds of such fits that show how much of the box the object fills
RETURN_TIME = 6.0  # seconds in which clutter returns the box to its first size
MAX_CHANGE = 0.3  # of the logarithm of a side, in one fit
MIN_SIDE = 4.0


class SizeFollower:
    """Scales the box as the fit scales. The two need not be equal: a fit may find a shirt alone."""

    def __init__(self) -> None:
        self._fill_w = self._fill_h = 0.0  # log(fit / box) while the box was right
        self._calibrated = 0.0
        self._drift = 0.0  # log(size / first size)

    def follow(self, found: Localisation, dt: float, image_size: tuple[int, int]) -> Box:
        box, window = found.box, found.window
        # Half the object's own density: stray labels would pass the paper's 5%.
        fit = fit_box(window.map, box, found.density / 2)
        trusted = dt * (1 - window.clutter(box) / MAX_CLUTTER)
        if fit is None or trusted <= 0:
            return box
        wider, taller = math.log(fit.w / box.w), math.log(fit.h / box.h)
        if self._calibrated < CALIBRATION_TIME:
            self._calibrated += trusted
            self._fill_w += trusted / self._calibrated * (wider - self._fill_w)
            self._fill_h += trusted / self._calibrated * (taller - self._fill_h)
        wider = median([-MAX_CHANGE, wider - self._fill_w, MAX_CHANGE])
        taller = median([-MAX_CHANGE, taller - self._fill_h, MAX_CHANGE])
        # A change of scale shows in both signatures; a neighbour or an occluder mostly in one.
        scale = blend_rate(trusted, SCALE_TIME) * median([wider, taller, 0.0])
        scale -= blend_rate(dt - trusted, RETURN_TIME) * self._drift
        self._drift += scale
        aspect = blend_rate(trusted, ASPECT_TIME) * (wider - taller) / 2
        w = median([min(box.w, MIN_SIDE), box.w * math.exp(scale + aspect), image_size[0]])
        h = median([min(box.h, MIN_SIDE), box.h * math.exp(scale - aspect), image_size[1]])
        return Box.around(*box.centre, w, h)
