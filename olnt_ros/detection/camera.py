"""Whether the camera still shows the view of the reference image, and in what light."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from olnt_ros.clock import blend_rate
from olnt_ros.detection.lighting import Lighting, even_lighting, fit_lighting
from olnt_ros.detection.reference import Reference
from olnt_ros.detection.shake import STILL, Warp, align, find_edges, steadied
from olnt_ros.frames import Frame

_MIN_AGREEMENT = 0.4
_GOOD_AGREEMENT = 0.6
_MAX_GAIN = 8.0
_DISPLACED = 0.008  # of the image's diagonal

# How long each condition must last before the reference image is given up, in seconds.
_MOVED_SECONDS = 0.3
_DISPLACED_SECONDS = 1.0
_BLIND_SECONDS = 2.0


class Sight(Enum):
    USUAL = auto()
    UNUSABLE = auto()  # for now: the reference image is kept
    RELIT = auto()  # for good, by light that cannot be allowed for
    MOVED = auto()  # for good


class View(NamedTuple):
    sight: Sight
    image: Frame
    """Steadied onto the reference image."""
    light: Lighting
    warp: Warp


class Camera:
    def __init__(self, reference: Reference, *, trusted: bool) -> None:
        """`trusted`: the first frame must agree with the reference, not set what is usual."""
        self._reference = reference
        self._edges = find_edges(reference.colour[1])
        self._edges_age = 0.0
        self._warp = STILL
        self._light = even_lighting(*reference.colour.shape[1:])
        self._usual = np.array([1.0, 5.0]) if trusted else None  # agreement and noise
        self._unusable_for = 0.0
        self._displaced_for = 0.0
        self._offset = np.zeros(2)

    def look(self, image: Frame, covered: Frame, dt: float) -> View:
        reference, colour = self._reference, self._reference.colour
        self._edges_age += dt
        if self._edges_age > 1:
            self._edges, self._edges_age = find_edges(colour[1]), 0.0
        # Light cannot be fitted to a shifted frame, so the last frame's is tried first.
        light = self._light
        warp, agreement, _ = align(image[1], colour[1], self._edges, light, covered, self._warp)
        if agreement < _GOOD_AGREEMENT:
            light = fit_lighting(image, colour, reference.variance[0], covered)
            warp, agreement, _ = align(image[1], colour[1], self._edges, light, covered, self._warp)
        self._warp = warp
        if warp is not STILL:
            image = steadied(image, warp, reference.expected)
        light = fit_lighting(image, colour, reference.variance[0], covered)
        if self._stays_displaced(warp, covered.shape, dt):
            return View(Sight.MOVED, image, light, warp)
        return View(self._sight(image, light, agreement, dt), image, light, warp)

    def _stays_displaced(self, warp: Warp, shape: tuple[int, ...], dt: float) -> bool:
        """Shake swings back; a bumped camera stays off to one side."""
        if warp is STILL:
            self._displaced_for = 0.0
            return False
        height, width = shape
        points = np.array([[1, 3, 1, 3], [1, 1, 3, 3], [4, 4, 4, 4]]) * [[width], [height], [1]] / 4
        offset = ((warp - STILL) @ points).ravel()
        reach = 2 * _DISPLACED * math.hypot(width, height)  # the norm over four points
        if self._displaced_for == 0 or np.linalg.norm(offset - self._offset) > reach / 2:
            self._displaced_for, self._offset = 0.0, offset
        self._displaced_for = self._displaced_for + dt if np.linalg.norm(offset) > reach else 0.0
        return self._displaced_for > _DISPLACED_SECONDS

    def _sight(self, image: Frame, light: Lighting, agreement: float, dt: float) -> Sight:
        now = np.array([agreement, light.noise])
        usual = now if self._usual is None else self._usual
        # Edges that never agree, such as those of noise or water, say nothing about the camera.
        elsewhere = agreement < _MIN_AGREEMENT and usual[0] > _GOOD_AGREEMENT
        lit = 1 / _MAX_GAIN < light.gain[1] < _MAX_GAIN
        if lit and not elsewhere and light.noise < 10 + 3 * usual[1]:
            self._usual = usual + blend_rate(dt, 2.0) * (now - usual)
            self._light, self._unusable_for = light, 0.0
            return Sight.USUAL
        first = self._unusable_for == 0
        self._unusable_for += dt
        blind = _contrast(image[1]) < 0.25 * _contrast(self._reference.expected[1])
        if first or self._unusable_for < (_BLIND_SECONDS if blind else _MOVED_SECONDS):
            return Sight.UNUSABLE
        return Sight.MOVED if elsewhere and not blind else Sight.RELIT


def _contrast(plane: Frame) -> float:
    return float(plane[::4, ::4].std())
