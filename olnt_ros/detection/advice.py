"""Says what the detector has seen, for a user who gets no tracks or a flood of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from olnt_ros.detection.background import TOLERANCE
from olnt_ros.detection.objects import Objects
from olnt_ros.detection.segmenter import Segmentation
from olnt_ros.detection.shadows import SHADOW
from olnt_ros.settings.detector import DetectorSettings

CAMERA_MOVES = (
    "the camera keeps moving, and motion is only detected from a fixed one: use the mobile_robot "
    "launch file, or give olnt track --box or --detections"
)

_NOTABLE = 0.5  # seconds of something, before it is worth a word
_NOTABLE_SHADOW = 0.002  # of the image
_FLOOD = 20  # tracks, at the least,
_SHORT = 1.0  # most of which last less than this many seconds


@dataclass
class Observations:
    """For how many seconds each thing has been seen."""

    watched: float = 0.0
    objects: float = 0.0
    too_small: float = 0.0
    too_faint: float = 0.0
    shadows: float = 0.0
    ignored: float = 0.0
    particles: float = 0.0
    camera_moving: float = 0.0
    unusable: float = 0.0

    def add(self, found: Segmentation, objects: Objects, dt: float) -> None:
        if len(objects.rows):
            self.objects += dt
        elif objects.mask.any() or (found.blobs["ignored"] > 0.5).any():
            self.ignored += dt
        else:
            self.too_small += dt * bool(objects.too_small)
            self.too_faint += dt * bool(objects.too_faint)
            shaded = (found.shadows[::4, ::4] == SHADOW) & (found.change[::4, ::4] > 2 * TOLERANCE)
            self.shadows += dt * bool(np.count_nonzero(shaded) > _NOTABLE_SHADOW * shaded.size)
        self.particles += dt * found.particles

    def advice(self, settings: DetectorSettings, track_seconds: Sequence[float] | None) -> str:
        if self.camera_moving > 0.2 * self.watched:
            return CAMERA_MOVES
        if track_seconds is None:
            return "" if self.objects else self._why_nothing(settings)
        if not len(track_seconds):
            return self._why_nothing(settings)
        if len(track_seconds) >= _FLOOD and median(track_seconds) < _SHORT:
            return f"most tracks lasted under {_SHORT:g} s: {self._why_a_flood(settings)}"
        return ""

    def _why_nothing(self, settings: DetectorSettings) -> str:
        more = _more_sensitivity(settings)
        causes = [
            (
                self.objects,
                f"something changed, but never travelled as an object does: {more} if it is faint",
            ),
            (
                self.too_small,
                f"only things under min_size ({settings.min_size:g}) moved: "
                f"try min_size={settings.min_size / 3:.2g}",
            ),
            (
                self.ignored,
                "things moved only in the ignored regions: check ignore_polygons and ignore_image",
            ),
            (
                self.particles,
                "only small, fast, bright specks moved, which count as snow, rain or insects: "
                "if they are the objects, move the camera closer",
            ),
            (
                self.unusable,
                "the picture was blank or kept changing as a whole: check the light and the mount",
            ),
            (self.shadows, "only what looks like shadows moved: try remove_shadows=false"),
            (self.too_faint, f"only faint or tiny changes were seen: {more}"),
        ]
        # A cause explains the run if it lasts about as long as any other; the first are surest.
        longest = max(seconds for seconds, _ in causes)
        least = max(min(_NOTABLE, self.watched / 4), longest / 3)
        nothing = f"nothing moved in {self.watched:.1f} s: if something did, {more}"
        return next((text for seconds, text in causes if seconds > least), nothing)

    def _why_a_flood(self, settings: DetectorSettings) -> str:
        larger = f"min_size={min(max(3 * settings.min_size, 0.02), 0.5):.2g}"
        if self.camera_moving:
            return CAMERA_MOVES
        if self.particles > 0.2 * self.watched:
            return f"there seem to be snow, rain or insects: try {larger}"
        return (
            f"unless the objects are that quick, try {larger}, a lower sensitivity, "
            "or ignore_polygons over leaves, water and screens"
        )


def _more_sensitivity(settings: DetectorSettings) -> str:
    size = f"working_size={min(2 * settings.working_size, 4096)} for tiny objects"
    if settings.sensitivity >= 4:
        return f"try {size}"
    return f"try sensitivity={min(2 * settings.sensitivity, 4):g}, or {size}"
