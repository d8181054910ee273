"""Size, aspect and angle, from one Gauss–Newton step against the templates."""

import math

from olnt_ros.trackers.fused.locator import Match
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.fused.template import Template

MAX_SHIFT, MAX_STRETCH, MAX_TURN = 0.07, 0.1, 0.2  # a longer step is beyond the linear model


def aligned(
    match: Match, p: Parameters, first: tuple[Template, float] | None = None, haste: float = 1.0
) -> Pose:
    """The pose of a match, refined.

    A template that learns from its own boxes learns their errors too, so the box would settle on
    a part or lag behind a change of scale. The `first` template cannot, and counts while it fits.
    It comes with its correlation.
    """
    step = match.model.template.alignment(*match.view)
    if first and (share := p.first_view_share * _trust(first[1], p)):
        pairs = zip(step, first[0].alignment(*match.view))
        step = [own + share * (old - own) for own, old in pairs]
    trust = _trust(match.correlation, p)
    pose = stepped(match.pose, step, haste * trust, p.shift_gain, p)
    return pose.changed(0, 0, turn=(trust - 1) * p.turn_return * math.sin(pose.angle))


def stepped(pose: Pose, step: list[float], trust: float, shift_gain: float, p: Parameters) -> Pose:
    """`pose` after as much of a template's step as is believed."""
    right, down, wider, taller, turn = step
    scale = trust * p.scale_gain * _limited((wider + taller) / 2, MAX_STRETCH)
    aspect = trust * p.aspect_gain * _limited((wider - taller) / 2, MAX_STRETCH)
    return pose.changed(
        shift_gain * _limited(right, MAX_SHIFT),
        shift_gain * _limited(down, MAX_SHIFT),
        scale + aspect,
        scale - aspect,
        p.turn_gain * _limited(turn, MAX_TURN),
    )


def _limited(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value


def _trust(correlation: float, p: Parameters) -> float:
    """0 up to a third of a good fit, and 1 from a good fit on."""
    return 0.5 + _limited(1.5 * correlation / p.good_fit - 1, 0.5)
