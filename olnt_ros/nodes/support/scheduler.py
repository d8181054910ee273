"""When a node works on what its callbacks have stored."""

import math
import time
from collections.abc import Callable

from rclpy.clock import Clock
from rclpy.node import Node

_SOON = 50e-6  # seconds
_MOST_TURNS = 10  # of the executor, so that a flood of messages cannot put the work off for ever


class Scheduler:
    """Calls `work` after each message, and at the deadline that it returns (by time.monotonic).

    An executor passes on one message at a time, oldest first. So where more may be queued, the
    work waits until a turn of the executor has brought nothing new. A node that has fallen behind
    then sees its newest frame, and an answer that came while it was busy does not count as late.
    """

    def __init__(self, node: Node, clock: Clock, work: Callable[[], float]) -> None:
        self._work = work
        self._timer = node.create_timer(1.0, self._on_timer, clock=clock)
        self._timer.cancel()
        self._deadline = math.inf
        self._busy_until = 0.0
        self._draining = self._heard = False
        self._turns = 0

    def wake(self, behind: bool = False) -> None:
        """A message came. `behind` says that there is a sign of a queue."""
        if self._draining:
            self._heard = True
        elif behind or not self._busy_until < time.monotonic() < self._deadline:
            self._drain()
        else:
            self._run()

    def _drain(self) -> None:
        # The timer may come first in the executor's next turn, so that turn proves nothing.
        self._draining, self._heard, self._turns = True, True, 0
        self._set_timer(_SOON)

    def _on_timer(self) -> None:
        if not self._draining:
            self._drain()
        elif self._heard and self._turns < _MOST_TURNS:
            self._heard, self._turns = False, self._turns + 1
            self._set_timer(_SOON)
        else:
            self._run()

    def _run(self) -> None:
        self._draining = False
        started = time.monotonic()
        self._deadline = self._work()
        ended = time.monotonic()
        # A node that works for over half of the time may be falling behind.
        self._busy_until = ended + (ended - started)
        if self._deadline < math.inf:
            self._set_timer(max(self._deadline - ended, _SOON))
        else:
            self._timer.cancel()

    def _set_timer(self, seconds: float) -> None:
        self._timer.timer_period_ns = round(seconds * 1e9)
        self._timer.reset()
