"""When a track is lost, and when it ends."""

import math
from collections.abc import Sequence

from olnt_ros.boxes import Box
from olnt_ros.scene.confirming import LEAST_DENSITY, LEAST_HITS, LEAST_STEP
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import covered, touches_edge, touching
from olnt_ros.scene.target import Target

STILL_TIME = 5.0  # s
HIDDEN_TIME = 1.0  # s
MISS_TIME = 0.6  # s
REDUNDANT = 0.4  # of its life
STILL_IN = 0.6  # the share of a leaving object that must be in view


def review(targets: Sequence[Target], now: Moment, forget_after: float) -> list[Target]:
    """Mark the objects that are covered or lost, and return those that live on."""
    _note_overlaps([target for target in targets if target.chosen or not target.lost], now.dt)
    return [
        target
        for target in targets
        if target.chosen or (not _false(target, now) and _remembered(target, now, forget_after))
    ]


def _note_overlaps(targets: Sequence[Target], dt: float) -> None:
    boxes = [target.box for target in targets]
    cover, doubled = [0.0] * len(targets), set()
    for i, j in touching(boxes, boxes):
        if i != j and targets[j].number:
            share = covered(boxes[i], boxes[j])
            cover[i] += 0.0 if targets[j].unseen else share
            if share > 0.6 and _senior(targets[j], targets[i]):
                doubled.add(i)
    for i, target in enumerate(targets):
        target.cover, doubts = cover[i], target.doubts
        unbacked = target.from_motion or target.misses
        redundant = i in doubled and target.view.alone < 0.3 and unbacked
        doubts.redundant = max(doubts.redundant + target.pace * (dt if redundant else -dt), 0.0)
        doubts.hollow = doubts.hollow + dt if target.look.density < LEAST_DENSITY else 0.0


def _senior(target: Target, other: Target) -> bool:
    """Whether it is the likelier to be real, of two tracks on one object."""
    if target.chosen or other.chosen or abs(target.proof - other.proof) < 0.5:
        return target.rank < other.rank
    return target.proof > other.proof or not other.number


def _false(target: Target, now: Moment) -> bool:
    """Whether the track has turned out not to be an object of its own."""
    if target.ended:
        return True
    if not target.number:
        vanished = target.unseen > max(0.1, 1.5 * now.dt) or target.doubts.redundant > 0.1
        return vanished or (not target.from_motion and target.misses >= 2)
    if not target.from_motion:
        return target.hits <= LEAST_HITS and target.misses > max(target.hits, 2)
    # OLNT V.A and V.C: boxes of low density go, and so do still blobs, if they never travelled.
    reach = target.travel * target.box.size / math.hypot(*now.size)
    still = (target.travel < 0.25 or reach < 2 * LEAST_STEP) and target.age > STILL_TIME
    return still or target.doubts.hollow > MISS_TIME or (_unbacked(target) and target.travel < 1)


def _unbacked(target: Target) -> bool:
    """The source has been reporting other objects, and not this one, for longer than it did."""
    backed = target.age - target.undetected
    return target.misses > 0 and target.undetected > max(MISS_TIME, backed)


def _remembered(target: Target, now: Moment, forget_after: float) -> bool:
    """Notes whether the object is lost. One that has left the view is soon forgotten."""
    target.at_edge = any(touches_edge(target.box, now.size))
    if not target.at_edge:
        target.whole_area = target.box.area
    in_view = target.box.intersection(Box(0, 0, *now.size)).area
    leaving = target.going and in_view <= STILL_IN * target.whole_area
    left = target.at_edge and (target.unseen > 0 or leaving)
    # The longer a track has lived, the longer it may lie wholly behind another.
    lived = target.solitary if target.from_motion else target.age
    redundant = target.doubts.redundant > min(max(REDUNDANT * lived, 0.3), 6)
    denied = not target.from_motion and _unbacked(target)
    if left or redundant or denied or (not target.placed and target.unseen > HIDDEN_TIME):
        target.doubts.redundant = 0.0
        target.lost = True
    gone = left and now.foreground is not None  # A camera that moves may turn back to it.
    return not target.lost or target.unseen <= min(forget_after, HIDDEN_TIME if gone else math.inf)
