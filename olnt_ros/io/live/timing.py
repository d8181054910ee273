"""When a live camera's frames were taken."""

import math
import time

_LONGEST_DELAY = 1.0  # seconds; beyond it, the camera's own times have jumped or restarted
_DRIFT_RATE = 0.01  # the share of a frame's delay that is put down to a slow clock in the camera
_SHORTEST_STEP = 0.001  # seconds


class FrameTimes:
    """Unix times that always rise, even if this machine's clock is set back.

    The camera's own times give the steps, as the network does not disturb them. Arrivals tie them
    to our clock: a frame was taken no later than it arrived.
    """

    def __init__(self, use_own: bool) -> None:
        self._use_own = use_own
        self._epoch = time.time() - time.monotonic()
        self._taken, self._own = -math.inf, math.inf

    def stamp(self, arrival: float, own_time: float) -> float:
        """`arrival` is by time.monotonic, and `own_time` in seconds from any start."""
        step, self._own = own_time - self._own, own_time
        delay = arrival - (self._taken + step)
        if self._use_own and step > 0 and 0 < delay < _LONGEST_DELAY:
            arrival -= (1 - _DRIFT_RATE) * delay
        self._taken = max(arrival, self._taken + _SHORTEST_STEP)
        return self._epoch + self._taken
