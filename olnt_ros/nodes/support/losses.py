"""Counts the images that never reach a callback. Needs no ROS."""

from collections import deque
from statistics import median
from typing import Any


class Losses:
    """An image is lost in transport, or pushed out of the subscription's queue by newer ones.

    Fast DDS numbers its messages. Cyclone DDS does not, and Humble's rclpy hides the numbers: there
    a gap in the stamps counts, but only if the queue was full, since cameras skip frames too.
    """

    def __init__(self, queue: int) -> None:
        self.overflowed = 0
        self._queue = queue
        self._gaps = self._reported = 0
        self._batch = self._numbered = self._guessed = 0
        self._stamp = 0.0
        self._steps: deque[float] = deque(maxlen=9)

    @property
    def in_transport(self) -> int:
        return max(self._gaps, self._reported)

    def take_event(self, event: Any) -> None:
        """The middleware's own report of lost messages."""
        self._reported += event.total_count_change

    def add(self, stamp: float, missed: int | None) -> bool:
        """An image came, after `missed` others if that is known. True if any seem to be missing."""
        step, self._stamp = stamp - self._stamp if self._stamp else 0.0, stamp
        guess = 0
        if missed is None and step > 0:
            self._steps.append(step)
            guess = max(round(step / median(self._steps)) - 1, 0)
        self._batch += 1
        self._numbered += missed or 0
        self._guessed += guess
        return bool(missed or guess)

    def settle(self) -> None:
        """The queue has been emptied."""
        if self._batch >= self._queue:
            self.overflowed += self._numbered + self._guessed
        else:
            self._gaps += self._numbered
        self._batch = self._numbered = self._guessed = 0
