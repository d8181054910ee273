"""Size, aspect and angle: from the template while it fits, from the posterior when it does not."""

import cmath
import math

from olnt_ros.frames import Floats
from olnt_ros.trackers.fused.appearance import paced
from olnt_ros.trackers.fused.locator import Locator, Match
from olnt_ros.trackers.fused.parts import Parts
from olnt_ros.trackers.fused.pose import Pose

# The share of the template's step that is taken, and the largest step that is believed.
SHIFT_GAIN, SCALE_GAIN, ASPECT_GAIN, TURN_GAIN = 0.52, 0.8, 0.33, 0.68
MAX_SHIFT, MAX_STRETCH, MAX_TURN = 0.07, 0.1, 0.2
POOR_FIT, GOOD_FIT = 0.2, 0.62  # correlations between which the template comes to be trusted

# The same for the posterior's outline, at 30 frames a second.
OUTLINE_SHIFT, OUTLINE_SCALE, OUTLINE_ASPECT, OUTLINE_TURN = 0.037, 0.07, 0.07, 0.31
MAX_OUTLINE_STEP = 0.88
OUTLINE_SHRINK, SCALE_RETURN = 0.78, 0.0024
RIGID_FIT, DEFORMED_FIT = 0.71, 0.4
FAINT, DISTINCT = 0.2, 0.67  # responses between which the posterior comes to be trusted
HABIT_RATE = 0.037
LONG, ASKEW = 0.41, 0.3

# Errors add up, so in doubt the aspect and the angle ease back to those of the first box.
ASPECT_RETURN, TURN_RETURN = 0.0071, 0.024


class Shape:
    def __init__(self, locator: Locator, first: Pose, posterior: Floats, parts: Parts) -> None:
        self._locator, self._parts = locator, parts
        self._aspect = math.log(first.w / first.h) / 2
        self._habit = locator.pixels.outline(
            posterior, 0.0, 0.0
        )  # how the outline differs from a box that is right
        self._axis = locator.pixels.axis(posterior, first, 0.0, 0.0)[2]
        self.size = first.size

    def turned(self, match: Match) -> Pose | None:
        """The pose along the posterior's long axis, if it has a clear one that lies askew."""
        place = self._locator.cells_to(match.window, match.pose.centre)
        right, down, axis = self._locator.pixels.axis(match.window.posterior, match.pose, *place)
        turn = cmath.phase(axis * self._axis.conjugate()) / 2
        if (
            min(abs(axis), abs(self._axis)) < LONG
            or abs(turn) < ASKEW
            or not self._parts.signatures
        ):
            return None
        return match.pose.changed(right, down, turn=turn)

    def aligned(self, match: Match, haste: float = 1.0) -> Pose:
        if not self._parts.alignment:
            return match.pose
        right, down, wider, taller, turn = match.model.template.alignment(*match.view)
        trust = haste * _ramp(max(match.correlations), POOR_FIT, GOOD_FIT)
        scale = trust * SCALE_GAIN * _limited((wider + taller) / 2, MAX_STRETCH)
        aspect = trust * ASPECT_GAIN * _limited((wider - taller) / 2, MAX_STRETCH)
        return match.pose.changed(
            SHIFT_GAIN * _limited(right, MAX_SHIFT),
            SHIFT_GAIN * _limited(down, MAX_SHIFT),
            scale + aspect,
            scale - aspect,
            TURN_GAIN * _limited(turn, MAX_TURN),
        )

    def fit(self, match: Match, dt: float) -> Pose:
        pose = self.aligned(match)
        doubt, pace = _ramp(max(match.correlations), RIGID_FIT, DEFORMED_FIT), paced(1, dt)
        right = down = wider = taller = turn = 0.0
        if self._parts.signatures:
            place = self._locator.cells_to(match.window, pose.centre)
            outline = self._locator.pixels.outline(match.window.posterior, *place)
            errors = [_believed(a - b) for a, b in zip(outline, self._habit)]
            rate = pace * HABIT_RATE * (1 - doubt)
            self._habit = [old + rate * error for old, error in zip(self._habit, errors)]
            trust = pace * doubt * _ramp(match.colour, FAINT, DISTINCT)
            right, down, wider, taller = (trust * error for error in errors)
            axis = self._locator.pixels.axis(match.window.posterior, match.window.pose, *place)[2]
            change = axis * self._axis.conjugate()
            turn = trust * abs(change) * cmath.phase(change) / 2
            self._axis += rate * (axis - self._axis)
        wider, taller = (value * (OUTLINE_SHRINK if value < 0 else 1) for value in (wider, taller))
        skew = math.log(pose.w / pose.h) / 2 - self._aspect
        scale = OUTLINE_SCALE * (wider + taller) / 2 - pace * doubt * SCALE_RETURN * math.log(
            pose.size / self.size
        )
        aspect = OUTLINE_ASPECT * (wider - taller) / 2 - pace * doubt * ASPECT_RETURN * skew
        turn = OUTLINE_TURN * turn - pace * doubt * TURN_RETURN * math.sin(pose.angle)
        right, down = OUTLINE_SHIFT * right, OUTLINE_SHIFT * down
        return pose.changed(right, down, scale + aspect, scale - aspect, turn)


def _limited(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value


def _believed(error: float) -> float:
    """An outline that is far off has run into something else, or lost a part."""
    return error * max(1 - (error / MAX_OUTLINE_STEP) ** 2, 0.0)


def _ramp(value: float, start: float, end: float) -> float:
    """0 at `start`, 1 at `end`, and level beyond them."""
    return 0.5 + _limited((value - start) / (end - start) - 0.5, 0.5)
