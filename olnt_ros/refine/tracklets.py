"""A tracklet is a stretch of frames in which the scene saw one object without a break."""

import math
from array import array
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats
from olnt_ros.scene import Track
from olnt_ros.scene.tables import Numbers

# The columns of a tracklet's rows. A step is a frame's place in the recording, from 0.
STEP, TIME, X, Y, LOG_W, LOG_H, CONFIDENCE, ANGLE = range(8)
COLUMNS = ANGLE + 1
CUT = 1e7  # s: time jumps to a multiple of this where the view starts afresh or changes size
VIEWS = 5  # signatures that are kept of each end


def row_of(step: int, time: float, track: Track) -> tuple[float, ...]:
    box = track.box
    sides = math.log(box.w), math.log(box.h)
    return step, time, *box.centre, *sides, track.confidence, track.angle


def box_of(row: Numbers) -> Box:
    x, y, log_w, log_h = row[X : LOG_H + 1].tolist()
    return Box.around(x, y, math.exp(log_w), math.exp(log_h))


@dataclass(eq=False)
class Tracklet:
    track: Track  # as the scene last reported it
    values: "array[float]" = field(default_factory=lambda: array("d"))
    first_views: list[Floats] = field(default_factory=list)
    last_views: deque[Floats] = field(default_factory=lambda: deque(maxlen=VIEWS))
    viewed_at: float = -math.inf

    @property
    def rows(self) -> Numbers:
        return np.array(self.values).reshape(-1, COLUMNS)

    @property
    def end(self) -> float:
        return self.values[TIME - COLUMNS]

    def add_view(self, signature: Floats, time: float) -> None:
        view: Any = signature.astype(np.float16)  # a long recording has many
        self.viewed_at = time
        self.last_views.append(view)
        if len(self.first_views) < VIEWS:
            self.first_views.append(view)
