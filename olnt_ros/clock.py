"""Time steps from image stamps."""

import math

from olnt_ros.errors import InputError


class Clock:
    """Follows real time where the stamps give one, and the nominal frame rate elsewhere."""

    def __init__(self, fps: float, stamp: float | None = None) -> None:
        if not 0 < fps < math.inf:
            raise InputError(f"fps is {fps}: give a positive number of frames a second")
        self.period = 1 / fps
        self._stamp = stamp

    def step(self, stamp: float | None) -> float:
        """Seconds since the last frame; 1/fps if the stamp is missing, repeated or earlier."""
        last, self._stamp = self._stamp, stamp
        if stamp is None or last is None or not 0 < stamp - last < math.inf:
            return self.period
        return stamp - last


def blend_rate(dt: float, time_constant: float) -> float:
    """The weight of a new sample in an average that forgets with this time constant."""
    return 1 - math.exp(-dt / time_constant)
