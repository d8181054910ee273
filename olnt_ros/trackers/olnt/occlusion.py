"""How much of the object is in sight, and where to seek it when none is (OLNT section V.D)."""

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.trackers.base import LOST_AFTER

# Shares of the nominal density.
SUDDEN_DROP = 0.8  # from one frame to the next: sets OCCLUDE
KEEP_SIZE_BELOW = 0.75
KEEP_MODEL_BELOW = 0.25  # the paper's 0.5 takes a change of light for an occluder
GONE_BELOW = 0.1  # the paper's "all pixels are background", with room for stray ones
FOUND_ABOVE = 0.5

COVERED_ABOVE = 0.6  # share of the box behind other objects: dynamic occlusion
MIN_DENSITY = 0.05
NOMINAL_TIME = 0.5  # seconds over which the nominal density is averaged
OCCLUDED_TIME = 2.0  # the same while OCCLUDE is set
VELOCITY_TIME = 0.17  # the paper's five frames
SPEED_TIME = 0.1  # and its three
DIRECTIONS = (((-1, 0), (1, 0), (0, -1), (0, 1)), ((-1, -1), (1, 1), (1, -1), (-1, 1)))
REACHES = (0.75, 1.5, 2.5)  # the least distances to search at, in box sides


class Visibility:
    """The object's density in its box, against what is normal for it."""

    def __init__(self, density: float) -> None:
        self.nominal = max(density, MIN_DENSITY)
        self.share = 1.0
        self.occluded = False  # OCCLUDE

    @property
    def may_resize(self) -> bool:
        return self.share >= KEEP_SIZE_BELOW

    @property
    def may_learn(self) -> bool:
        """ADAPT."""
        return self.share >= KEEP_MODEL_BELOW

    def observe(self, density: float, hidden: float, dt: float) -> None:
        share = density / self.nominal * (1 - hidden)
        if share < SUDDEN_DROP * min(self.share, 1.0):
            self.occluded = True
        elif share >= SUDDEN_DROP:
            self.occluded = False
        self.share = share
        rate = blend_rate(dt, OCCLUDED_TIME if self.occluded else NOMINAL_TIME)
        self.nominal = max(self.nominal + rate * (density - self.nominal), MIN_DENSITY)

    def vouch(self) -> None:
        """The object is known to be in sight, however it looks."""
        self.share, self.occluded = 1.0, False


class RecentMotion:
    """The object's recent motion, in box sides a second, so that it holds at any resolution."""

    def __init__(self) -> None:
        self._velocity = self._speed = 0j  # x + yj
        self._looks = 0

    def record(self, last: Box, box: Box, dt: float) -> None:
        (x0, y0), (x1, y1) = last.centre, box.centre
        step = complex((x1 - x0) / box.w, (y1 - y0) / box.h) / dt
        self._velocity += blend_rate(dt, VELOCITY_TIME) * (step - self._velocity)
        size = complex(abs(step.real), abs(step.imag))
        self._speed += blend_rate(dt, SPEED_TIME) * (size - self._speed)
        self._looks = 0

    def coasted(self, box: Box, dt: float) -> Box:
        return box.shifted(self._velocity.real * box.w * dt, self._velocity.imag * box.h * dt)

    def places(self, box: Box, unseen: float) -> list[Box]:
        """Four places to either side, as far as the object would have come at its last speed.

        It may have sped up or turned, so they change reach and direction from search to search.
        Once it is lost, the four are spread over as many frames.
        """
        search, turn = divmod(self._looks, 4)
        least = REACHES[search % len(REACHES)]
        dx = box.w * max(min(self._speed.real * unseen, 2 * least), least)
        dy = box.h * max(min(self._speed.imag * unseen, 2 * least), least)
        directions = DIRECTIONS[search % 2][turn : turn + 1 if unseen > LOST_AFTER else None]
        self._looks += len(directions)
        return [box.shifted(x * dx, y * dy) for x, y in directions]
