"""Size, aspect and angle: from the template while it fits, from the posterior when it does not."""

import math

from olnt_ros.trackers.fused.appearance import paced
from olnt_ros.trackers.fused.locator import Match
from olnt_ros.trackers.fused.outline import Outline
from olnt_ros.trackers.fused.parts import Parts
from olnt_ros.trackers.fused.pose import Pose

# The share of the template's step that is taken, and the largest step that is believed.
SHIFT_GAIN, SCALE_GAIN, ASPECT_GAIN, TURN_GAIN = 0.52, 0.93, 0.27, 0.68
MAX_SHIFT, MAX_STRETCH, MAX_TURN = 0.07, 0.1, 0.2
POOR_FIT, GOOD_FIT = 0.2, 0.64  # correlations between which the template comes to be trusted

# The share of the outline's step, at 30 frames a second.
OUTLINE_SHIFT, OUTLINE_SCALE, OUTLINE_ASPECT, OUTLINE_TURN = 0.034, 0.07, 0.073, 0.28
RIGID_FIT, DEFORMED_FIT = 0.67, 0.4  # correlations between which the outline comes to be needed
FAINT, DISTINCT = 0.2, 0.64  # responses between which the posterior comes to be trusted
HABIT_RATE, HABIT_INTERVAL = 0.038, 4  # while the template fits, every nth frame is enough

# An object that turns or is partly covered seems to shrink, so shrinking is believed less.
SHRINK_GAIN, OUTLINE_SHRINK = 0.9, 0.81
# Errors add up, so in doubt each eases back to its first value.
SCALE_RETURN, ASPECT_RETURN, TURN_RETURN = 0.011, 0.01, 0.029


class Shape:
    def __init__(self, outline: Outline, first: Pose, parts: Parts) -> None:
        self.first = first
        self._outline, self._parts = outline, parts
        self._frames = 0

    def fit(self, match: Match, dt: float) -> Pose:
        pose, pace = self.aligned(match), paced(1, dt)
        doubt = _ramp(max(match.correlations), RIGID_FIT, DEFORMED_FIT)
        self._frames += 1
        if self._parts.signatures and (doubt or self._frames % HABIT_INTERVAL == 0):
            rate = pace * HABIT_RATE * (1 - doubt if doubt else HABIT_INTERVAL)
            errors = self._outline.errors(match.window.posterior, match.window.pose, pose, rate)
            pose = _outlined(pose, errors, pace * doubt * _ramp(match.colour, FAINT, DISTINCT))
        return self._eased_back(pose, pace * doubt) if doubt else pose

    def aligned(self, match: Match, haste: float = 1.0) -> Pose:
        if not self._parts.alignment:
            return match.pose
        trust = haste * _ramp(max(match.correlations), POOR_FIT, GOOD_FIT)
        return stepped(match.pose, match.model.template.alignment(*match.view), trust, SHIFT_GAIN)

    def turned(self, match: Match) -> Pose | None:
        """Where a long object lies, if it has turned further than the template can follow."""
        if not self._parts.signatures:
            return None
        return self._outline.turned(match.window.posterior, match.window.pose, match.pose)

    def _eased_back(self, pose: Pose, share: float) -> Pose:
        wider, taller = math.log(self.first.w / pose.w), math.log(self.first.h / pose.h)
        scale = share * SCALE_RETURN * (wider + taller) / 2
        aspect = share * ASPECT_RETURN * (wider - taller) / 2
        turn = -share * TURN_RETURN * math.sin(pose.angle)
        return pose.changed(0.0, 0.0, scale + aspect, scale - aspect, turn)


def stepped(pose: Pose, step: list[float], trust: float, shift_gain: float) -> Pose:
    """`pose` after as much of a template's step as is believed."""
    right, down, wider, taller, turn = step
    scale = trust * SCALE_GAIN * _limited((wider + taller) / 2, MAX_STRETCH)
    aspect = trust * ASPECT_GAIN * _limited((wider - taller) / 2, MAX_STRETCH)
    scale *= SHRINK_GAIN if scale < 0 else 1
    return pose.changed(
        shift_gain * _limited(right, MAX_SHIFT),
        shift_gain * _limited(down, MAX_SHIFT),
        scale + aspect,
        scale - aspect,
        TURN_GAIN * _limited(turn, MAX_TURN),
    )


def _outlined(pose: Pose, errors: list[float], trust: float) -> Pose:
    right, down, wider, taller, turn = (trust * error for error in errors)
    wider, taller = (value * (OUTLINE_SHRINK if value < 0 else 1) for value in (wider, taller))
    scale, aspect = OUTLINE_SCALE * (wider + taller) / 2, OUTLINE_ASPECT * (wider - taller) / 2
    right, down, turn = OUTLINE_SHIFT * right, OUTLINE_SHIFT * down, OUTLINE_TURN * turn
    return pose.changed(right, down, scale + aspect, scale - aspect, turn)


def _limited(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value


def _ramp(value: float, start: float, end: float) -> float:
    """0 at `start`, 1 at `end`, and level beyond them."""
    return 0.5 + _limited((value - start) / (end - start) - 0.5, 0.5)
