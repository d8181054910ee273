"""When a candidate has earned an id."""

import math
from collections.abc import Sequence
from statistics import median

from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import covered, touching
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.target import Target

LEAST_HITS = 3
SURE = 0.9  # of the score that the source usually gives
UNSURE_WAIT = 0.4  # s
PART_WAIT = 1.0  # s, for one inside a track as well: it may be a part of that object
LEAST_TRAVEL, ODD_TRAVEL = 0.2, 1.5  # sizes; the second for a blob far smaller than the rest
DETECTOR_TRAVEL = 0.3  # sizes
SWAY_WAIT = 0.25  # s
LEAST_STEP = 0.01  # of the image's diagonal
LEAST_DENSITY = 0.1
MOSTLY_IN = 0.7  # of the usual bulk, for an entering one


def proved(targets: Sequence[Target], now: Moment, sizes: SizeModel) -> list[Target]:
    candidates = [t for t in targets if not (t.number or t.unseen or t.misses or t.ended)]
    if not candidates:
        return []
    usual_score = median(target.score for target in targets)
    tracks = [target.box for target in targets if target.number and not target.lost]
    pairs = touching([target.box for target in candidates], tracks)
    inside = {i for i, j in pairs if covered(candidates[i].box, tracks[j]) > 0.6}
    return [
        target
        for i, target in enumerate(candidates)
        if (
            _moved(target, now, sizes)
            if target.from_motion
            else _sure(target, usual_score, i in inside)
        )
    ]


def _sure(target: Target, usual_score: float, inside_another: bool) -> bool:
    if target.score >= SURE * usual_score:
        return target.hits >= LEAST_HITS or not inside_another
    wait = PART_WAIT if inside_another else UNSURE_WAIT
    return target.hits >= LEAST_HITS and target.age - target.undetected >= wait


def _moved(target: Target, now: Moment, sizes: SizeModel) -> bool:
    typical, alike = sizes.typical(target.box), sizes.alike[2]
    bulk = target.filled / typical.filled if typical else 1.0
    travel = ODD_TRAVEL if bulk < (0.3 if alike else 0.2) else LEAST_TRAVEL
    least = max(travel * target.box.size, LEAST_STEP * math.hypot(*now.size))
    hits = 2 if alike and bulk > 0.5 and target.solitary else LEAST_HITS
    # The detector gives full score to a blob that has travelled, and less to one that has only
    # changed in place, as what sways does.
    distance = abs(target.journey)
    if target.score < 1:
        distance = min(distance, target.drift)
    elif target.solitary:
        distance = max(distance, DETECTOR_TRAVEL * target.box.size)
    target.away = target.away + now.dt if distance >= least else 0.0
    gone = target.away > (0 if target.score >= 1 or target.travel > 1 else SWAY_WAIT)
    entering = alike and target.at_edge and bulk < MOSTLY_IN
    solid = target.view.alone > 0.5 and target.look.density > LEAST_DENSITY
    return solid and target.hits >= hits and gone and not (entering or target.view.emerging)
