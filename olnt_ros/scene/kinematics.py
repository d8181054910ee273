"""Where an object is heading: a Kalman filter that learns how sharply its object manoeuvres."""

import math
from dataclasses import dataclass

from olnt_ros.boxes import MIN_SIDE, Box

# Lengths are in object sizes, so the same values suit any resolution.
FIRST_SPEED = 4.0  # sizes/s: the spread of an unknown velocity
FIRST_AGILITY = 1.0  # sizes²/s³: the density of white-noise acceleration
AGILITY_RANGE = (0.05, 300.0)
AGILITY_RATE = 0.15
PRECISION = 0.05  # sizes: the error of a clear measurement
COASTING_TIME = 4.0  # s: an unmeasured velocity fades, since objects turn and stop


@dataclass
class Kinematics:
    """Both axes share one covariance: of position (pp), velocity (vv) and between them (pv)."""

    box: Box
    vx: float = 0.0
    vy: float = 0.0
    agility: float = FIRST_AGILITY
    pp: float = PRECISION**2
    pv: float = 0.0
    vv: float = FIRST_SPEED**2

    @property
    def spread(self) -> float:
        """The standard deviation of the next measurement, in pixels."""
        return math.sqrt(self.pp + PRECISION**2) * self.box.size

    @property
    def speed(self) -> float:
        """In sizes a second."""
        return math.hypot(self.vx, self.vy) / self.box.size

    def predict(self, dt: float, coasting: bool) -> None:
        self.box = self.box.shifted(self.vx * dt, self.vy * dt)
        self.pp += dt * (2 * self.pv + dt * (self.vv + self.agility * dt / 3))
        self.pv += dt * (self.vv + self.agility * dt / 2)
        self.vv += self.agility * dt
        if coasting:
            fade = math.exp(-dt / COASTING_TIME)
            self.vx, self.vy = self.vx * fade, self.vy * fade

    def observe(self, box: Box, doubt: float = 1.0) -> None:
        """Take the box's size, and its centre with `doubt` times the error of a clear view."""
        (x, y), (seen_x, seen_y) = self.box.centre, box.centre
        dx, dy = seen_x - x, seen_y - y
        variance = self.pp + (doubt * PRECISION) ** 2
        surprise = (dx * dx + dy * dy) / (2 * variance * self.box.area)
        agility = self.agility * math.exp(AGILITY_RATE * (min(surprise, 12.0) - 0.5) / doubt**2)
        self.agility = min(max(agility, AGILITY_RANGE[0]), AGILITY_RANGE[1])
        gain, push = self.pp / variance, self.pv / variance
        self.vx, self.vy = self.vx + push * dx, self.vy + push * dy
        self.pp, self.pv, self.vv = (
            (1 - gain) * self.pp,
            (1 - gain) * self.pv,
            self.vv - push * self.pv,
        )
        w, h = max(box.w, MIN_SIDE), max(box.h, MIN_SIDE)
        self.box = Box.around(x + gain * dx, y + gain * dy, w, h)

    def rescale(self, sx: float, sy: float) -> None:
        self.box = self.box.rescaled(sx, sy)
        self.vx, self.vy = self.vx * sx, self.vy * sy
