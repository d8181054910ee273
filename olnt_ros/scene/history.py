"""Recent frames, for boxes and detections that arrive late."""

import math
from dataclasses import dataclass, field
from typing import Any

import cv2

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap

SECONDS = 10.0
MOST_BYTES, LEAST_BYTES = 96_000_000, 32_000_000
FRAMES_IN_TRANSIT = 10  # held by the transport and the decoder; they come out of the same budget
REDUCED_PIXELS = 480 * 270
MOST_FRAMES = 300
STAMP_TOLERANCE = 0.5  # s: how far before the oldest frame a stamp may lie


@dataclass(eq=False)
class Moment:
    """A frame, and where the objects were in it."""

    frame: Frame  # reduced once it is old
    size: tuple[int, int]  # of the frame as it came; boxes are in these pixels
    stamp: float | None
    time: float  # the scene's own, which runs on whatever the stamps do
    dt: float
    foreground: PlacedMap | None = None  # `Owner` values; kept for the latest frame only
    shift: complex = 0j  # how far the camera has carried the image since the frame before
    boxes: dict[int, Box] = field(default_factory=dict)  # by `Target.key`

    def full_frame(self) -> Frame:
        if self.frame.shape[1::-1] == self.size:
            return self.frame
        enlarged: Any = cv2.resize(self.frame, self.size)
        return enlarged


class History:
    """Keeps the newest frames as they are, older ones reduced, and the oldest thinned out."""

    def __init__(self) -> None:
        self._full: list[Moment] = []
        self._reduced: list[Moment] = []

    @property
    def latest(self) -> Moment | None:
        return self._full[-1] if self._full else None

    def add(self, moment: Moment) -> None:
        if self._full and self._full[-1].size != moment.size:
            self._full, self._reduced = [], []
        if self._full:
            self._full[-1].foreground = None
        self._full.append(moment)
        half = max(MOST_BYTES - FRAMES_IN_TRANSIT * moment.frame.nbytes, LEAST_BYTES) // 2
        room = min(max(half // moment.frame.nbytes, 1), MOST_FRAMES)
        while len(self._full) > room:
            self._reduced.append(_reduced(self._full.pop(0)))
        for moments in (self._reduced, self._full):
            while moments and moment.time - moments[0].time > SECONDS:
                del moments[0]
        old = self._reduced
        if old and len(old) > min(half // old[-1].frame.nbytes, MOST_FRAMES):
            # Leaves the smallest gap for its age.
            gaps = [(b.time - a.time) / (moment.time - a.time) for a, b in zip(old, old[2:])]
            del old[1 + gaps.index(min(gaps))]

    def since(self, stamp: float | None) -> list[Moment]:
        """The frame nearest to a stamp and all later ones; none if it is no longer kept."""
        moments = self._reduced + self._full
        stamped = [(m.stamp, index) for index, m in enumerate(moments) if m.stamp is not None]
        if stamp is None or not stamped:
            return moments[-1:]
        if not stamp >= min(stamped)[0] - STAMP_TOLERANCE:
            return []
        # Of frames with one stamp, the newest.
        return moments[min(reversed(stamped), key=lambda pair: abs(pair[0] - stamp))[1] :]


def _reduced(moment: Moment) -> Moment:
    width, height = moment.size
    # OpenCV is several times faster with a whole factor.
    factor = math.ceil(math.sqrt(width * height / REDUCED_PIXELS))
    if factor > 1:
        small: Any = cv2.resize(moment.frame, (-(-width // factor), -(-height // factor)))
        moment.frame = small
    return moment
