"""Where an object is heading: a Kalman filter that learns how sharply its object manoeuvres."""

import math
from dataclasses import dataclass

from olnt_ros.boxes import MIN_SIDE, Box
from olnt_ros.clock import blend_rate

# Lengths are in object sizes, so the same values suit any resolution.
FIRST_SPEED = 4.0  # sizes/s: the spread of an unknown velocity,
FIRST_CROSSING = 0.4  # or this many image diagonals a second, if that is more
FIRST_AGILITY = 1.0  # sizes²/s³: the density of white-noise acceleration
AGILITY_RANGE = (0.05, 300.0)
AGILITY_RATE = 0.15
PRECISION = 0.05  # sizes: the error of a clear measurement
CRUISE_MEMORY = 0.6  # s
COASTING_TIME = 4.0  # s: an unmeasured velocity fades, since objects turn and stop
LONGEST_STEP = 1.0  # s: after a longer gap in the frames, the velocity says nothing more


@dataclass
class Kinematics:
    """Vectors are x + iy. The axes share one covariance: of position, of velocity, and between."""

    box: Box
    vv: float
    velocity: complex = 0j  # against the background
    carried: complex = 0j  # the background's own, while the camera turns
    cruise: complex = 0j  # the mean velocity, which is not misled by the frames before hiding
    agility: float = FIRST_AGILITY
    pp: float = PRECISION**2
    pv: float = 0.0
    _measured: float = 0.0

    @classmethod
    def unknown(cls, box: Box, image_size: tuple[int, int]) -> "Kinematics":
        """For an object that has been seen once."""
        speed = max(FIRST_SPEED, FIRST_CROSSING * math.hypot(*image_size) / box.size)
        return cls(box, speed**2)

    @property
    def spread(self) -> float:
        """The standard deviation of the next measurement, in pixels."""
        return math.sqrt(self.pp + PRECISION**2) * self.box.size

    @property
    def speed(self) -> float:
        """In sizes a second."""
        return abs(self.velocity) / self.box.size

    def predict(self, dt: float, coasting: bool, shift: complex) -> None:
        self.carried = shift / dt
        dt = min(dt, LONGEST_STEP)
        if coasting:
            self.velocity = self.cruise = self.cruise * math.exp(-dt / COASTING_TIME)
        else:
            self._measured += dt
            rate = max(blend_rate(dt, CRUISE_MEMORY), 2 * dt / (self._measured + dt))
            self.cruise += rate * (self.velocity - self.cruise)
        step = self.velocity * dt + shift
        self.box = self.box.shifted(step.real, step.imag)
        self.pp += dt * (2 * self.pv + dt * (self.vv + self.agility * dt / 3))
        self.pv += dt * (self.vv + self.agility * dt / 2)
        self.vv += self.agility * dt

    def observe(self, box: Box, doubt: float = 1.0) -> None:
        """Take the box's size, and its centre with `doubt` times the error of a clear view."""
        centre = complex(*self.box.centre)
        error = complex(*box.centre) - centre
        variance = self.pp + (doubt * PRECISION) ** 2
        surprise = min(abs(error) ** 2 / (2 * variance * self.box.area), 12.0)
        agility = self.agility * math.exp(AGILITY_RATE * (surprise - 0.5) / max(doubt, 1) ** 2)
        self.agility = min(max(agility, AGILITY_RANGE[0]), AGILITY_RANGE[1])
        gain, push = self.pp / variance, self.pv / variance
        centre += gain * error
        self.velocity += push * error
        self.vv -= push * self.pv
        self.pp, self.pv = (1 - gain) * self.pp, (1 - gain) * self.pv
        self.box = Box.around(centre.real, centre.imag, max(box.w, MIN_SIDE), max(box.h, MIN_SIDE))

    def rescale(self, sx: float, sy: float) -> None:
        self.box = self.box.rescaled(sx, sy)
        self.velocity, self.cruise = scaled(self.velocity, sx, sy), scaled(self.cruise, sx, sy)


def scaled(vector: complex, sx: float, sy: float) -> complex:
    return complex(vector.real * sx, vector.imag * sy)
