"""Visits to one zone."""

import math

import cv2
import numpy as np

from olnt_ros.settings.site import Corners, Point, area, sides
from olnt_ros.site.events import DEAD_BAND, Count, Event, FrameTime, TrackPoint, moment_between

_SETTLED = 1.0  # seconds inside, after which an object has entered however near the edge it stays


class Zone:
    def __init__(self, name: str) -> None:
        self.name = name
        self.corners: Corners = ()
        self._visits: dict[int, FrameTime] = {}  # by track, when it entered
        self._crossing: dict[int, FrameTime] = {}  # tracks past the edge, but within its dead band
        self.clear()

    def place(self, corners: Corners, image_size: tuple[int, int]) -> None:
        """The corners are shares of the image. A zone that moves keeps its totals and visits."""
        self.corners = corners
        width, height = image_size
        pixels = tuple((x * width, y * height) for x, y in corners)
        self._outline = np.array(pixels, np.float32)
        # Nothing crosses a side that lies on the image's border, so it needs no dead band.
        self._edges = [
            edge for edge, side in zip(sides(pixels), sides(corners)) if not _on_border(*side)
        ]
        # A narrow zone would be all dead band. This is a quarter of a strip's width.
        self._widest_band = area(pixels) / sum(math.dist(*side) for side in sides(pixels)) / 2

    def follow(self, before: TrackPoint, after: TrackPoint) -> Event | None:
        number = after.track.number
        inside = cv2.pointPolygonTest(self._outline, (after.x, after.y), False) >= 0
        if inside == (number in self._visits):
            self._crossing.pop(number, None)
            return None
        depth = self._distance(after)
        if number not in self._crossing:
            approach = self._distance(before)
            share = approach / (approach + depth) if 0 < depth < math.inf else 1.0
            self._crossing[number] = moment_between(before.moment, after.moment, share)
        band = DEAD_BAND * after.track.box.size
        if not inside:
            return self.end(after, "moved") if depth > band else None
        since = self._crossing[number]
        if depth > min(band, self._widest_band) or after.moment.elapsed - since.elapsed >= _SETTLED:
            self._visits[number] = self._crossing.pop(number)
            self._entered += 1
            return after.event(since, "enter", self.name)
        return None

    def end(self, last: TrackPoint, reason: str) -> Event | None:
        """End a track's visit, if it has one, when it was last seen inside."""
        entered = self._visits.pop(last.track.number, None)
        left = self._crossing.pop(last.track.number, None)
        if entered is None:
            return None
        moment = left or last.moment
        dwell = moment.elapsed - entered.elapsed
        self._ended += 1
        self._dwell += dwell
        event = last.event(moment, "leave", self.name)
        return event._replace(dwell=dwell, reason="moved" if left else reason)

    def clear(self) -> None:
        self._entered, self._ended, self._dwell = 0, 0, 0.0

    @property
    def count(self) -> Count:
        totals = {"entered": self._entered, "inside": len(self._visits)}
        return Count(self.name, self.corners, totals, self._ended, self._dwell)

    def _distance(self, step: TrackPoint) -> float:
        return min((_from_edge(step.x, step.y, *edge) for edge in self._edges), default=math.inf)


def _on_border(a: Point, b: Point) -> bool:
    return any(a[axis] == b[axis] and a[axis] in (0, 1) for axis in (0, 1))


def _from_edge(x: float, y: float, start: Point, end: Point) -> float:
    x, y, dx, dy = x - start[0], y - start[1], end[0] - start[0], end[1] - start[1]
    along = min(max((x * dx + y * dy) / (dx * dx + dy * dy or 1.0), 0.0), 1.0)
    return math.hypot(x - along * dx, y - along * dy)
