"""When a candidate becomes a track, and when a track is lost or ends."""

from collections.abc import Sequence

from olnt_ros.boxes import Box
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import covered, touching
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.target import Target
from olnt_ros.settings.tracker import TrackerSettings

LEAST_TRAVEL = 0.25  # sizes
ODD_TRAVEL = 3.0
LEAST_HITS = 3
SURE = 0.9
TRAVELLED = 1.0
HIDDEN_TIME = 1.0  # s
MISS_TIME = 0.6  # s
COVER = 0.4


def proved(target: Target, sizes: SizeModel) -> bool:
    """A detected object needs a second detection unless the first was sure. A blob must move."""
    if target.unseen or target.misses:
        return False
    if not target.from_motion:
        return target.hits >= 2 or target.confidence >= SURE
    usual = sizes.usual(target.box)
    travel = ODD_TRAVEL if usual and target.filled < 0.3 * usual.filled else LEAST_TRAVEL
    return target.hits >= LEAST_HITS and target.travel >= travel and target.alone > 0.5


def review(targets: Sequence[Target], now: Moment, settings: TrackerSettings) -> list[Target]:
    """Mark the objects that are covered or lost, and return those that live on."""
    _note_overlaps([target for target in targets if target.chosen or not target.lost], now.dt)
    return [t for t in targets if t.chosen or _lives(t, now, settings.forget_after)]


def _note_overlaps(targets: Sequence[Target], dt: float) -> None:
    boxes = [target.box for target in targets]
    cover, doubled = [0.0] * len(targets), set()
    for i, j in touching(boxes, boxes):
        if i != j and targets[j].number:
            share = covered(boxes[i], boxes[j])
            cover[i] += 0.0 if targets[j].unseen else share
            if share > 0.6 and targets[j].rank < targets[i].rank:
                doubled.add(i)
    for i, target in enumerate(targets):
        target.covered = cover[i] > COVER
        redundant = i in doubled and target.alone < 0.3 and (target.from_motion or target.misses)
        target.redundant = max(target.redundant + (dt if redundant else -dt), 0.0)


def _lives(target: Target, now: Moment, forget_after: float) -> bool:
    if target.ended:
        return False
    if not target.number:
        vanished = target.unseen > max(0.1, 1.5 * now.dt) or target.redundant > 0.1
        return not vanished and (target.from_motion or target.misses < 2)
    if target.redundant > min(max(0.4 * target.age, 0.3), 6):
        return False
    unsupported = target.undetected > max(MISS_TIME, target.age - target.undetected)
    if target.travel < TRAVELLED and target.misses and unsupported:
        return False
    view = Box(0, 0, *now.size)
    gone = covered(target.box, view) < 0.4 or (
        target.unseen and covered(target.box.grown(1.1), view) < 0.95
    )
    if gone or (not target.placed and target.unseen > HIDDEN_TIME):
        target.lost = True
    return not target.lost or target.unseen <= (min(1.0, forget_after) if gone else forget_after)
