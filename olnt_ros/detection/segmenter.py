"""Motion segmentation against one reference image (OLNT section IV), at the working size."""

import math
from typing import NamedTuple

import numpy as np

from olnt_ros.detection.camera import Camera, View
from olnt_ros.detection.erasing import Eraser
from olnt_ros.detection.ghosts import find_uncovered
from olnt_ros.detection.history import Facts, History
from olnt_ros.detection.reference import ABSORB, SHADE, TOLERANCE, Reference, dilated
from olnt_ros.detection.regions import Flags, Integers, Regions, connected_regions
from olnt_ros.detection.shadows import Shadows
from olnt_ros.detection.shapes import join_pieces, solid_shapes
from olnt_ros.detection.verdicts import Verdicts, judge
from olnt_ros.frames import Frame
from olnt_ros.settings.detector import DetectorSettings

_BURST = 0.25  # of the image: so much new change is a lamp, and is learned around the objects


class Objects(NamedTuple):
    mask: Frame
    bounds: Integers
    travelled: Flags


class Segmenter:
    def __init__(self, image: Frame, *, empty: bool = False) -> None:
        """`empty`: the image is known to show no object."""
        self._reference = Reference(image)
        self._camera = Camera(self._reference, trusted=empty)
        self._history = History(image, empty)
        self._eraser = Eraser(self._reference, self._history, empty)
        self._shadows = Shadows()
        self._changed = image[0].size if empty else 0

    def look(self, image: Frame, dt: float) -> View:
        return self._camera.look(image, self._history.covered, dt)

    def segment(self, view: View, ignored: Frame, settings: DetectorSettings, dt: float) -> Objects:
        image = view.image
        change, changed = self._change(view, settings.sensitivity)
        shadow = self._shadows.find(image, self._reference, changed, view.light.noise, dt)
        mask = solid_shapes(change & ~shadow if settings.remove_shadows else change)
        blobs = connected_regions(mask > 0)
        facts = self._history.update(
            image, self._reference, change, shadow, mask, blobs, ignored, dt
        )
        verdicts = judge(facts, blobs.areas, math.hypot(*mask.shape), settings)
        objects = _objects(blobs, facts, verdicts, mask.shape)

        lessons = (shadow | dilated(objects.mask, 1)) & np.uint8(SHADE)
        blobs.paint(verdicts.lessons, lessons)
        self._clear_ghosts(view, blobs, facts, verdicts, lessons)
        areas = blobs.areas * (verdicts.mobile & facts.travelled)
        self._reference.saw_objects(float(facts.strength @ areas / (areas.sum() + 100)), dt)
        self._reference.learn(image, view.light, lessons, dt)
        if lessons.max() == ABSORB:
            absorbed = lessons == ABSORB
            self._reference.replace(absorbed, image, view.light)
            self._history.absorbed(absorbed, self._reference.age)
        return objects

    def _change(self, view: View, sensitivity: float) -> tuple[Frame, Integers]:
        """Each pixel's change, and the flat indices of those beyond their tolerance."""
        change = self._reference.compare(view.image, view.light, sensitivity)
        changed = np.flatnonzero(change >= TOLERANCE)
        if len(changed) - self._changed > _BURST * change.size:
            self._reference.replace(dilated(self._history.covered, 4) == 0, view.image, view.light)
            self._changed = change.size
            return self._change(view, sensitivity)
        self._changed = len(changed)
        return change, changed

    def _clear_ghosts(
        self, view: View, blobs: Regions, facts: Facts, verdicts: Verdicts, lessons: Frame
    ) -> None:
        reference, history = self._reference, self._history
        self._eraser.take_back(view, lessons)
        self._eraser.erase_stirred(view, lessons)
        suspect = (facts.still > 0) & (facts.strength > 1.5) & (verdicts.lessons != ABSORB)
        suspect &= ~facts.travelled | (facts.doubtful > 0)
        for i in np.flatnonzero(suspect).tolist():
            if find_uncovered(view.image, reference, history, blobs, facts, i, lessons):
                self._eraser.erase_uncovered(view, blobs.bounds[i], lessons)


def _objects(blobs: Regions, facts: Facts, verdicts: Verdicts, shape: tuple[int, ...]) -> Objects:
    """An object that crosses an ignored region stays in the mask, so that its track can follow."""
    bounds, owners = join_pieces(blobs, verdicts.real & facts.admitted, facts, math.hypot(*shape))
    shown = (verdicts.mobile & facts.admitted)[owners]
    mask = np.zeros(shape, np.uint8)
    blobs.paint(shown.view(np.uint8) * np.uint8(255), mask)
    reported = shown & (owners == np.arange(len(owners))) & (facts.ignored < 0.5)
    travelled = facts.travelled & (facts.guessed < 0.5)  # An erased object has yet to leave.
    return Objects(mask, bounds[reported], travelled[reported])
