"""Motion segmentation against one background (OLNT section IV), at the working size."""

import math
from typing import Any, NamedTuple

import numpy as np

from olnt_ros.clock import blend_rate
from olnt_ros.detection.background import ABSORB, TOLERANCE, Background
from olnt_ros.detection.blobs import BLOB, PixelHistory
from olnt_ros.detection.camera import AlignedFrame
from olnt_ros.detection.classification import attach_fragments, classify, update_mask
from olnt_ros.detection.clutter import Clutter
from olnt_ros.detection.ghosts import absorb_uncovered
from olnt_ros.detection.inpainting import Inpainter
from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.regions import Integers, Table, dilated
from olnt_ros.detection.shadows import Shadows
from olnt_ros.detection.shapes import solid_shapes, threshold
from olnt_ros.detection.trails import follow_trails
from olnt_ros.frames import Frame
from olnt_ros.settings.detector import DetectorSettings

_LAMP = 0.25  # of the image: so much new change at once is a lamp


class Segmentation(NamedTuple):
    blobs: Table
    runs: Integers
    change: Frame
    peak: Frame
    """The greatest change within two pixels."""
    shadows: Frame
    particles: bool


class Segmenter:
    """It knows nothing of `sensitivity` and `min_size`, which only choose among its results."""

    def __init__(self, image: Frame, p: Parameters, *, empty: bool = False) -> None:
        """`empty`: the image is known to show no object, so whatever differs from it is one."""
        self._p, self._all_are_objects = p, empty
        self.background = Background(image, p)
        self.history = PixelHistory(self.background, empty, p)
        self._shadows = Shadows(self.background, p)
        self._inpainter = Inpainter(self.background, self.history, empty, p)
        self._blobs = np.zeros(0, BLOB)
        self._changed = float(empty)  # the largest share of the image, of late
        self.clutter = Clutter(p)

    def segment(
        self, view: AlignedFrame, ignored: Frame, settings: DetectorSettings, dt: float
    ) -> Segmentation:
        image, p = view.image, self._p
        diagonal, clutter = math.hypot(*ignored.shape), self.clutter

        # 1. Subtract the background.
        change = self._subtract(view, dt)
        peak = dilated(change, 2)

        # 2. Threshold, without shadows.
        shadows = self._shadows.find(image, change, peak, view.light.noise, dt)
        removed = shadows if settings.remove_shadows else np.zeros_like(shadows)
        mask = threshold(change, peak, removed, p)

        # 3. Group the pixels into blobs, and follow those.
        regions = clutter.remove(mask, shadows, image, self.background.expected, dt)
        regions = solid_shapes(mask, regions, change, p)
        blobs = self.history.measure(image, change, shadows, mask, regions, ignored, dt)
        follow_trails(blobs, self._blobs, mask.shape, dt, p.record)
        if self._all_are_objects:
            blobs["travelled"], self._all_are_objects = True, False
        self._blobs = blobs

        # 4. Tell objects from ghosts, persistent change and particles.
        clutter.count_particles(blobs, diagonal, dt)
        particles = clutter.particle_width
        strength = classify(blobs, diagonal, float(settings.absorb_after), particles, p.record)
        attach_fragments(blobs, 0.0 if particles else p.fragment_reach, diagonal, p.record)

        # 5. Learn.
        self.background.learn_contrast(strength, dt)
        self._learn(view, regions.runs, update_mask(regions.runs, blobs, shadows), dt)
        return Segmentation(blobs, regions.runs, change, peak, removed, particles > 0)

    def _subtract(self, view: AlignedFrame, dt: float) -> Frame:
        """A lamp that the lighting model cannot explain is learned at once, around the objects."""
        change = self.background.compare(view.image, view.light)
        sample: Any = change[::8] >= TOLERANCE
        usual, now = self._changed, np.count_nonzero(sample) / sample.size
        self._changed = max(now, usual * (1 - blend_rate(dt, 1.0)))
        if now - usual < _LAMP:
            return change
        free = np.flatnonzero(dilated(self.history.covered, 4) == 0)
        self.background.replace(free, view.image, view.light)
        return self.background.compare(view.image, view.light)

    def _learn(self, view: AlignedFrame, runs: Integers, updates: Frame, dt: float) -> None:
        background, blobs = self.background, self._blobs
        self._inpainter.review(view, updates)
        self._inpainter.paint_slow_objects(view, updates)
        ghosts = absorb_uncovered(
            view.image, background, self.history, runs, blobs, self._p, updates
        )
        for index in ghosts:
            self._inpainter.paint_rest(view, blobs[index]["box"].astype(int), updates)
        background.learn(view.image, view.light, updates, dt, hurry=self.clutter.ribs)
        if len(absorbed := np.flatnonzero(updates == ABSORB)):
            background.replace(absorbed, view.image, view.light)
            self.history.absorbed(absorbed)
