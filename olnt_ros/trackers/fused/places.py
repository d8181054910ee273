"""Where else to look for an object that is not where it was expected: one place a frame."""

import math
from collections import deque

import cv2
import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import sample_patch
from olnt_ros.trackers.fused.pixels import SURROUND_WEIGHT
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.olnt.classifier import PixelClassifier

FIRST_RADIUS = 3.0  # object sizes
WIDENING = 12.0  # object sizes a second
SAMPLES = 64  # a side, of the posterior that suggests places
SAMPLES_PER_SIZE = 4
SCALES = (1.0, 1.0, 0.75, 1.0, 1.35)  # it may come back nearer or further
REMEMBERED = 5  # suggestions that are not made again
# Steps of the R2 sequence, which covers a square evenly however many points are taken.
_STEPS = (0.7548776662, 0.5698402910)


class Places:
    def __init__(self, classifier: PixelClassifier) -> None:
        self._classifier = classifier
        self._turn = 0
        self._tried: deque[Pose] = deque(maxlen=REMEMBERED)

    def next(self, frame: Frame, last: Pose, elapsed: float) -> Pose:
        """By turns, where the posterior stands out most, and a spot of an even sweep."""
        self._turn += 1
        height, width = frame.shape[:2]
        side = 2 * last.size * (FIRST_RADIUS + WIDENING * elapsed)
        area = Box.around(last.x, last.y, side, side).clipped(width, height)
        sweep = [(0.5 + step * (self._turn // 2)) % 1 for step in _STEPS]
        if self._turn % 2:
            place = self._standing_out(frame, last, area, sweep)
            self._tried.append(place)
        else:
            place = last.at(complex(*_within(area, 2 * last.size, sweep).centre))
        scale = math.log(SCALES[self._turn // 2 % len(SCALES)]) * min(elapsed, 1.0)
        return place.changed(0, 0, scale, scale)

    def _standing_out(self, frame: Frame, last: Pose, area: Box, sweep: list[float]) -> Pose:
        step = last.size / SAMPLES_PER_SIZE
        tile = _within(area, SAMPLES * step, sweep)
        columns, rows = max(round(tile.w / step), 3), max(round(tile.h / step), 3)
        patch = sample_patch(frame, tile, columns, rows)
        posterior = self._classifier.posterior(self._classifier.features(patch))
        across, down = (2 * int(side / step / 2) + 1 for side in last.box[2:])
        surround = cv2.blur(posterior, (2 * across + 1, 2 * down + 1))
        score = cv2.addWeighted(
            cv2.blur(posterior, (across, down)), 1, surround, -SURROUND_WEIGHT, 0
        )
        sx, sy = tile.w / columns, tile.h / rows
        for x, y, *_ in (last, *self._tried):
            centre = round((x - tile.x) / sx), round((y - tile.y) / sy)
            cv2.circle(score, centre, SAMPLES_PER_SIZE, (-1.0,), cv2.FILLED)
        row, column = divmod(int(np.argmax(score)), columns)
        return last.at(complex(tile.x + (column + 0.5) * sx, tile.y + (row + 0.5) * sy))


def _within(area: Box, side: float, shares: list[float]) -> Box:
    """A square in the area, or as much of one as fits, placed by two numbers in 0..1."""
    w, h = min(side, area.w), min(side, area.h)
    return Box(area.x + shares[0] * (area.w - w), area.y + shares[1] * (area.h - h), w, h)
