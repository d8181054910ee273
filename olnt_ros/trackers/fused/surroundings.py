"""A memory of what else was in view: what was seen beside the object is not the object."""

from collections import deque
from typing import NamedTuple

import cv2

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import sample_patch
from olnt_ros.trackers.fused.pose import Pose

PIXELS_PER_SIZE = 12
MAX_SIDE = 192  # pixels of a snapshot
INTERVAL = 0.4  # seconds between snapshots
REACH = 1.5  # object sizes around a candidate in which its earlier self is sought
PADDING = 1.2


class Snapshot(NamedTuple):
    picture: Frame
    region: Box
    pose: Pose


class Surroundings:
    def __init__(self) -> None:
        self._snapshots: deque[Snapshot] = deque(maxlen=2)
        self._age = INTERVAL

    def remember(self, frame: Frame, pose: Pose, dt: float) -> None:
        self._age += dt
        if self._age < INTERVAL:
            return
        self._age = 0.0
        step = pose.size / PIXELS_PER_SIZE
        region = Box.around(pose.x, pose.y, MAX_SIDE * step, MAX_SIDE * step)
        region = region.clipped(frame.shape[1], frame.shape[0])
        self._snapshots.append(Snapshot(_picture(frame, region, step), region, pose))

    def move(self, step: complex) -> None:
        """Follow the camera."""
        for index, (picture, region, pose) in enumerate(self._snapshots):
            region = region.shifted(step.real, step.imag)
            self._snapshots[index] = Snapshot(picture, region, pose.shifted(step))

    def likeness(self, frame: Frame, candidate: Pose) -> tuple[float, float]:
        """The candidate's best correlations with the object, and with anything else, back then."""
        picture, region, pose = self._snapshots[0]
        step = region.w / picture.shape[1]
        look = _picture(frame, candidate.box.grown(PADDING), step)
        rows, columns = look.shape
        if rows > picture.shape[0] or columns > picture.shape[1]:
            return 0.0, 0.0
        scores = cv2.matchTemplate(picture, look, cv2.TM_CCOEFF_NORMED)

        def around(centre: Pose, across: float, down: float) -> tuple[slice, slice]:
            x, y = (
                (centre.x - region.x) / step - columns / 2,
                (centre.y - region.y) / step - rows / 2,
            )
            return (
                slice(max(round(y - down), 0), max(round(y + down) + 1, 0)),
                slice(max(round(x - across), 0), max(round(x + across) + 1, 0)),
            )

        own = around(pose, 0.4 * columns, 0.4 * rows)
        itself = float(scores[own].max(initial=0))
        scores[own] = 0
        reach = REACH * PIXELS_PER_SIZE
        return itself, float(scores[around(candidate, reach, reach)].max(initial=0))


def _picture(frame: Frame, region: Box, step: float) -> Frame:
    """Grey, with one pixel for each `step` of the frame's, averaged from four samples."""
    columns, rows = (min(max(round(side / step), 2), MAX_SIDE) for side in region[2:])
    grey = cv2.cvtColor(sample_patch(frame, region, 2 * columns, 2 * rows), cv2.COLOR_BGR2GRAY)
    picture: Frame = cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_AREA)
    return picture
