"""Recent frames with the estimate before each, for boxes and detections that arrive late."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import cv2

from olnt_ros.boxes import Box, Detection
from olnt_ros.frames import Floats, Frame
from olnt_ros.scene.camera_motion import CameraStep
from olnt_ros.trackers import Estimate
from olnt_ros.trackers.identity import signature

if TYPE_CHECKING:
    from olnt_ros.scene.estimator import Estimator
    from olnt_ros.scene.profile import Profile

SECONDS = 10.0
MOST_BYTES, LEAST_BYTES = 96_000_000, 32_000_000
FRAMES_IN_TRANSIT = 10  # held by the transport and the decoder; they come out of the same budget
REDUCED_PIXELS = 480 * 270
MOST_FRAMES = 300
STAMP_TOLERANCE = 0.5  # s: how far before the oldest frame a stamp may lie
REPLAY_STEP, MOST_REPLAYED = 0.09, 20  # s, and frames


@dataclass(eq=False)
class Moment:
    """A frame, and all that came with it or was measured once for it."""

    frame: Frame  # reduced once it is old
    size: tuple[int, int]  # of the frame as it came; boxes are in these pixels
    stamp: float | None
    time: float  # the scene's own, which runs on whatever the stamps do
    dt: float
    reduced: Frame = field(init=False)  # made while the frame is still in the processor's cache
    camera: CameraStep = field(default_factory=CameraStep)
    detections: list[Detection] | None = None
    foreground: Frame | None = None
    blobs: bool = False  # the detections are motion blobs, and the foreground is theirs
    before: "Estimator | None" = None  # None once late input has outdated it
    estimates: "dict[Profile, Estimate]" = field(default_factory=dict)  # of objects' own trackers
    choices: "list[tuple[Profile, Box]]" = field(default_factory=list)
    births: "dict[Box, Profile]" = field(default_factory=dict)  # by the detection

    def __post_init__(self) -> None:
        width, height = self.size
        # OpenCV is several times faster with a whole factor.
        factor = math.ceil(math.sqrt(width * height / REDUCED_PIXELS))
        size = -(-width // factor), -(-height // factor)
        reduced: Any = cv2.resize(self.frame, size) if factor > 1 else self.frame
        self.reduced = reduced

    def add_report(self, detections: list[Detection] | None, foreground: Frame | None) -> None:
        if detections is not None:
            both = (self.detections or []) + detections
            self.detections = sorted(both, key=lambda detection: -detection.score)
        if foreground is not None:
            # Motion has no class and comes with its mask. Any other detection is a whole object.
            self.foreground = foreground
            self.blobs = not any(detection.label for detection in self.detections or ())

    @property
    def bytes(self) -> int:
        full = None if self.frame is self.reduced else self.frame
        parts = full, self.reduced, self.foreground, self.before.states if self.before else None
        return sum(part.nbytes for part in parts if part is not None)

    def signature(self, box: Box) -> Floats:
        scale = self.frame.shape[1] / self.size[0]
        return signature(self.frame, box.rescaled(scale, scale))

    def full_frame(self) -> Frame:
        if self.frame.shape[1::-1] == self.size:
            return self.frame
        enlarged: Any = cv2.resize(self.frame, self.size)
        return enlarged


class FrameHistory:
    """Keeps the newest frames as they are, older ones reduced, and the oldest thinned out."""

    def __init__(self) -> None:
        self.moments: list[Moment] = []
        self._reduced = 0  # how many of them

    @property
    def latest(self) -> Moment | None:
        return self.moments[-1] if self.moments else None

    def add(self, moment: Moment) -> None:
        moments = self.moments
        moments.append(moment)
        half = max(MOST_BYTES - FRAMES_IN_TRANSIT * moment.frame.nbytes, LEAST_BYTES) // 2
        while len(moments) - self._reduced > min(max(half // moment.bytes, 1), MOST_FRAMES):
            moments[self._reduced].frame = moments[self._reduced].reduced
            self._reduced += 1
        while moment.time - moments[0].time > SECONDS:
            self._remove(0)
        old = moments[: self._reduced]
        if len(old) > 2 and len(old) > min(half // old[-1].bytes, MOST_FRAMES):
            # Leaves the smallest gap for its age.
            gaps = [(b.time - a.time) / (moment.time - a.time) for a, b in zip(old, old[2:])]
            anchor = max((i for i, m in enumerate(moments) if m.detections), default=0)
            if 0 < anchor <= len(gaps):  # Late detections are replayed from here.
                gaps[anchor - 1] = math.inf
            self._remove(1 + gaps.index(min(gaps)))

    def since(self, stamp: float | None) -> list[Moment]:
        """The frame nearest to a stamp and all later ones; none if it is no longer kept."""
        moments = self.moments
        stamped = [(m.stamp, index) for index, m in enumerate(moments) if m.stamp is not None]
        if stamp is None or not stamped:
            return moments[-1:]
        if not stamp >= min(stamped)[0] - STAMP_TOLERANCE:
            return []
        # Of frames with one stamp, the newest.
        return moments[min(reversed(stamped), key=lambda pair: abs(pair[0] - stamp))[1] :]

    def rewind(self, target: Moment) -> "tuple[Estimator, list[Moment]]":
        """The last estimate from before a frame, and the frames from there up to that one."""
        first = last = self.moments.index(target)
        while (before := self.moments[first].before) is None:
            first -= 1
        for outdated in self.moments[first + 1 :]:
            outdated.before = None
        return before, self.moments[first : last + 1]

    @staticmethod
    def strides(moments: Sequence[Moment]) -> Iterator[tuple[Moment, float, CameraStep]]:
        """Those of these frames that a replay needs, each with the time and motion up to it."""
        stride = max(REPLAY_STEP, sum(moment.dt for moment in moments) / MOST_REPLAYED)
        dt, camera = 0.0, CameraStep()
        for moment in moments:
            dt, camera = dt + moment.dt, camera.then(moment.camera)
            if dt >= stride or moment is moments[-1] or moment.choices or moment.detections:
                yield moment, dt, camera
                dt, camera = 0.0, CameraStep()

    def _remove(self, index: int) -> None:
        """The next frame takes over what a replay must not miss."""
        gone = self.moments.pop(index)
        heir = self.moments[index]
        self._reduced -= index < self._reduced
        if index or not heir.before:
            heir.before, heir.choices = gone.before, gone.choices + heir.choices
            heir.dt, heir.camera = gone.dt + heir.dt, gone.camera.then(heir.camera)
        gone.before, gone.estimates, gone.choices, gone.births = None, {}, [], {}
