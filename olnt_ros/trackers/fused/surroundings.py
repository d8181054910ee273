"""Whether a box moves as its surroundings do, which a box that lies on the background must."""

import cv2
import numpy as np

from olnt_ros.clock import blend_rate
from olnt_ros.frames import Floats
from olnt_ros.trackers.fused.locator import Match
from olnt_ros.trackers.fused.pose import Grid

SIDE = 32  # cells around the match
MEMORY = 0.4  # seconds
PLAIN = 0.05  # a ring with less than this share of the detail says little, as a clear sky does


class Surroundings:
    def __init__(self, grid: Grid, gap: float) -> None:
        """The ring begins `gap` times the object's sides from its centre."""
        square = grid._replace(columns=SIDE, rows=SIDE)
        self._ring = (square.radius(*square.coordinates()) > gap).astype(np.float32).ravel()
        self._recent: Floats | None = None

    def detail(self, match: Match) -> Floats:
        """The fine detail of the ring around a match, relative to that of ring and box together."""
        brightness = cv2.getRectSubPix(match.window.features[0], (SIDE, SIDE), match.cell)
        detail = cv2.subtract(brightness, cv2.blur(brightness, (7, 7))).ravel()
        ring: Floats = detail * self._ring * (1 / (cv2.norm(detail) + 1e-6))
        return ring

    def stillness(self, detail: Floats) -> float:
        """Near 1 if the ring looks as it lately did, and near 0 if it streams past the box."""
        if self._recent is None:
            return 0.0
        return max(float(detail @ self._recent), 0.0) / (float(detail @ detail) + PLAIN)

    def add(self, detail: Floats | None, dt: float) -> None:
        """None starts afresh, after a leap."""
        if detail is None or self._recent is None:
            self._recent = detail
        else:
            cv2.accumulateWeighted(detail, self._recent, blend_rate(dt, MEMORY))
