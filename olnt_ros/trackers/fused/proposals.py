"""Where else to look for an object that is not where it was expected."""

import math
from collections import deque

import cv2
import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import sample_patch
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.olnt.classifier import PixelClassifier

SAMPLES, SAMPLES_PER_SIZE = 64, 4  # along a side of the posterior that suggests places
SCALES = (1.0, 1.0, 0.75, 1.0, 1.35)  # the object may come back nearer or further
# Steps of the R2 sequence, which covers a square evenly however many points are taken.
_STEPS = (0.7548776662, 0.5698402910)


class Proposals:
    def __init__(self, classifier: PixelClassifier, parameters: Parameters) -> None:
        self._classifier, self._parameters = classifier, parameters
        self._turn = self._tiles = 0
        self._tried: deque[Pose] = deque(maxlen=5)  # these are not suggested again

    def next(self, frame: Frame, last: Pose, elapsed: float) -> Pose:
        """By turns, where the posterior stands out most, and a spot of an even sweep."""
        self._turn += 1
        if self._turn % 2:
            place = self.standing_out(frame, last, elapsed)
        else:
            spot = self._tile(frame, last, elapsed, 2 * last.size, self._turn // 2)
            place = last.at(complex(*spot.centre))
        scale = math.log(SCALES[self._turn // 2 % len(SCALES)]) * min(elapsed, 1.0)
        return place.changed(0, 0, scale, scale)

    def standing_out(self, frame: Frame, last: Pose, elapsed: float) -> Pose:
        self._tiles += 1
        step = last.size / SAMPLES_PER_SIZE
        tile = self._tile(frame, last, elapsed, SAMPLES * step, self._tiles)
        columns, rows = max(round(tile.w / step), 3), max(round(tile.h / step), 3)
        patch = sample_patch(frame, tile, columns, rows)
        posterior = self._classifier.posterior(self._classifier.features(patch))
        across, down = (2 * int(side / step / 2) + 1 for side in last.box[2:])
        own = cv2.blur(posterior, (across, down))
        surround = cv2.blur(posterior, (2 * across + 1, 2 * down + 1))
        score = cv2.addWeighted(own, 1, surround, -self._parameters.surround_weight, 0)
        sx, sy = tile.w / columns, tile.h / rows
        for x, y, *_ in (last, *self._tried):
            centre = round((x - tile.x) / sx), round((y - tile.y) / sy)
            cv2.circle(score, centre, SAMPLES_PER_SIZE, (-1.0,), cv2.FILLED)
        row, column = divmod(int(np.argmax(score)), columns)
        self._tried.append(
            last.at(complex(tile.x + (column + 0.5) * sx, tile.y + (row + 0.5) * sy))
        )
        return self._tried[-1]

    def _tile(self, frame: Frame, last: Pose, elapsed: float, side: float, number: int) -> Box:
        """One of the squares that in time cover all that the object may have reached."""
        reach = 2 * last.size * (3 + self._parameters.widening * elapsed)
        area = Box.around(last.x, last.y, reach, reach).clipped(frame.shape[1], frame.shape[0])
        right, down = ((0.5 + step * number) % 1 for step in _STEPS)
        w, h = min(side, area.w), min(side, area.h)
        return Box(area.x + right * (area.w - w), area.y + down * (area.h - h), w, h)
