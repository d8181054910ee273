"""A memory of what else was in view: what was seen beside the object is not the object."""

from collections import deque
from typing import Any, NamedTuple

import cv2

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import sample_patch
from olnt_ros.trackers.fused.peaks import suppress
from olnt_ros.trackers.fused.pose import Pose

PIXELS_PER_SIZE = 12
MAX_SIDE = 160  # pixels of a snapshot
INTERVAL, MIN_FRAMES = 0.4, 8  # between snapshots: seconds, and frames to bound the cost
REACH = 1.5  # object sizes around a candidate in which its earlier self is sought
OWN_REACH = 0.4  # and within which two places are one
PADDING = 1.2
MIN_LIKENESS = 0.6  # below this a correlation is chance
TIE = 0.05  # between equals, the one that stood here is the likelier
TWIN, SURELY_TWIN = 0.7, 0.85  # correlations at which it may be, and is, the very same thing
VETO = 1.5  # an objection that even a perfect match does not outweigh


class Snapshot(NamedTuple):
    picture: Frame
    region: Box
    pose: Pose

    @property
    def step(self) -> float:
        return float(self.region.w / self.picture.shape[1])

    def likeness(self, look: Frame, around: complex, reach: float, but: complex | None) -> float:
        """The best correlation within `reach` object sizes of a point, but not at another."""
        rows, columns = look.shape
        corner = complex(self.region.x, self.region.y) + complex(columns, rows) * self.step / 2
        at, margin = (around - corner) / self.step, round(reach * PIXELS_PER_SIZE)
        left, top = max(round(at.real) - margin, 0), max(round(at.imag) - margin, 0)
        right, bottom = round(at.real) + margin + columns, round(at.imag) + margin + rows
        part = self.picture[top : max(bottom, 0), left : max(right, 0)]
        if part.shape[0] < rows or part.shape[1] < columns:
            return 0.0
        scores: Any = cv2.matchTemplate(part, look, cv2.TM_CCOEFF_NORMED)
        if but is not None:
            at = (but - corner) / self.step - complex(left, top)
            reaches = round(OWN_REACH * columns), round(OWN_REACH * rows)
            suppress(scores, round(at.real), round(at.imag), *reaches)
        return float(scores.max())


class Surroundings:
    def __init__(self) -> None:
        self._snapshots: deque[Snapshot] = deque(maxlen=2)
        self._age = INTERVAL
        self._twin: Pose | None = None  # refused once more, since one look can fail by chance

    def remember(self, frame: Frame, pose: Pose, dt: float) -> None:
        self._age += min(dt, INTERVAL / MIN_FRAMES)
        if self._age < INTERVAL:
            return
        self._age, self._twin = 0.0, None
        step = pose.size / PIXELS_PER_SIZE
        region = Box.around(pose.x, pose.y, MAX_SIDE * step, MAX_SIDE * step)
        region = region.clipped(frame.shape[1], frame.shape[0])
        self._snapshots.append(Snapshot(_picture(frame, region, step), region, pose))

    def move(self, step: complex) -> None:
        """Follow the camera."""
        self._twin = self._twin and self._twin.shifted(step)
        for index, (picture, region, pose) in enumerate(self._snapshots):
            region = region.shifted(step.real, step.imag)
            self._snapshots[index] = Snapshot(picture, region, pose.shifted(step))

    def objection(self, frame: Frame, candidate: Pose) -> float:
        """How much more a candidate is like something that stood near it than like the object."""
        if not self._snapshots:
            return 0.0
        snapshot = self._snapshots[0]
        own = snapshot.pose.centre
        look = _picture(frame, candidate.box.grown(PADDING), snapshot.step)
        itself = snapshot.likeness(look, own, OWN_REACH, None)
        other = snapshot.likeness(look, candidate.centre, REACH, own)
        twin = max(TWIN, min(itself - TIE, SURELY_TWIN))
        if other > twin and snapshot.likeness(look, candidate.centre, OWN_REACH, own) > twin:
            self._twin = candidate  # it stood right there, beside the object
            return VETO
        if self._twin and self._twin.distance(candidate.centre) < OWN_REACH:
            self._twin = None
            return VETO
        return max(other - max(itself, MIN_LIKENESS) + TIE, 0.0)


def _picture(frame: Frame, region: Box, step: float) -> Frame:
    """Grey, with one pixel for each `step` of the frame's, averaged from four samples."""
    columns, rows = (min(max(round(side / step), 2), MAX_SIDE) for side in region[2:])
    grey = cv2.cvtColor(sample_patch(frame, region, 2 * columns, 2 * rows), cv2.COLOR_BGR2GRAY)
    picture: Any = cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_AREA)
    return picture
