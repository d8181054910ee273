"""Crossings of one line."""

import math

from olnt_ros.settings.site import Corners
from olnt_ros.site.events import DEAD_BAND, Count, Event, FrameTime, TrackPoint, moment_between


class CountingLine:
    def __init__(self, name: str) -> None:
        self.name = name
        self.corners: Corners = ()
        self._totals: dict[str, int] = {}
        self._crossing: dict[int, FrameTime] = {}  # tracks past the line, but within its dead band

    def place(self, ends: Corners, image_size: tuple[int, int]) -> None:
        """The ends are shares of the image. A line that moves keeps its totals."""
        if ends != self.corners:
            self.corners, self._crossing = ends, {}
        (x0, y0), (x1, y1) = ends
        upright = abs(y1 - y0) >= abs(x1 - x0)
        self._directions = ("left", "right") if upright else ("up", "down")
        self._totals = dict.fromkeys(self._directions, 0) | self._totals
        if y1 < y0 if upright else x1 > x0:  # so that distances are positive right of it, or below
            (x0, y0), (x1, y1) = (x1, y1), (x0, y0)
        width, height = image_size
        self._x, self._y = x0 * width, y0 * height
        dx, dy = (x1 - x0) * width, (y1 - y0) * height
        self._length = math.hypot(dx, dy)
        self._dx, self._dy = dx / self._length, dy / self._length

    def follow(self, before: TrackPoint, after: TrackPoint) -> Event | None:
        was, now = self._distance(before), self._distance(after)
        number = after.track.number
        if (was > 0) != (now > 0) and self._crossing.pop(number, None) is None:
            share = was / (was - now)
            along = (1 - share) * self._along(before) + share * self._along(after)
            if 0 <= along <= self._length:
                self._crossing[number] = moment_between(before.moment, after.moment, share)
        if number in self._crossing and abs(now) > DEAD_BAND * after.track.box.size:
            return self._count(after)
        return None

    def end(self, last: TrackPoint, reason: str) -> Event | None:
        """A track that ends just past the line has crossed it, as into a doorway."""
        return self._count(last) if last.track.number in self._crossing else None

    def clear(self) -> None:
        self._totals = dict.fromkeys(self._directions, 0)

    @property
    def count(self) -> Count:
        return Count(self.name, self.corners, dict(self._totals))

    def _count(self, step: TrackPoint) -> Event:
        direction = self._directions[1 if self._distance(step) > 0 else 0]
        self._totals[direction] += 1
        moment = self._crossing.pop(step.track.number)
        return step.event(moment, "cross", self.name)._replace(direction=direction)

    def _distance(self, step: TrackPoint) -> float:
        return (step.x - self._x) * self._dy - (step.y - self._y) * self._dx

    def _along(self, step: TrackPoint) -> float:
        return (step.x - self._x) * self._dx + (step.y - self._y) * self._dy
