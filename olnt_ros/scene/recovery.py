"""Re-identification: gives a missing object the detection that nothing else explains."""

import math
from collections.abc import Sequence

from olnt_ros.boxes import Box, Detection
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.following import resume
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import best_pairs, touching
from olnt_ros.scene.target import Target

GATE = 3.0  # spreads
SPREAD_RANGE = (0.3, 1.5)  # sizes
MOST_GROWTH = 0.6  # of the logarithm of size
LEAST_LIKENESS = 0.5
DISTANCE_WEIGHT = 0.03
MOST_TRIED = 4  # objects for each detection


def recover(
    targets: Sequence[Target],
    detections: Sequence[Detection],
    moments: Sequence[Moment],
    mask: PlacedMap | None,
) -> list[Detection]:
    """Resume the objects that are found again in `moments[0]`, and return the other detections."""
    then = moments[0]
    missing = [t for t in targets if t.hidden or (t.misses and not t.chosen)] if detections else []
    boxes = [then.boxes.get(target.key, target.box) for target in missing]
    spreads = [_spread(target) for target in missing]
    gates = [Box.around(*b.centre, 2 * GATE * s, 2 * GATE * s) for b, s in zip(boxes, spreads)]
    costs: dict[int, list[tuple[float, int]]] = {}
    for i, j in touching(gates, [detection.box for detection in detections]):
        box, _, label = detections[j]
        distance = math.dist(boxes[i].centre, box.centre) / spreads[i]
        growth = abs(math.log(box.size / boxes[i].size))
        if distance < GATE and growth < MOST_GROWTH and label in ("", missing[i].label or label):
            costs.setdefault(j, []).append((DISTANCE_WEIGHT * distance**2 + 0.3 * growth, i))

    frame = then.full_frame() if costs else then.frame
    scores = {
        (i, j): missing[i].likeness(frame, detections[j].box, mask) - LEAST_LIKENESS - cost
        for j, candidates in costs.items()
        for cost, i in sorted(candidates)[:MOST_TRIED]
    }
    found = {j: missing[i] for i, j in best_pairs(scores)}
    for j, target in found.items():
        resume(target, detections[j].box, moments, jumped=True)
        target.detected(*detections[j][1:], moments[-1].time - then.time)
    return [detection for j, detection in enumerate(detections) if j not in found]


def _spread(target: Target) -> float:
    least, most = (limit * target.box.size for limit in SPREAD_RANGE)
    return min(math.hypot(target.motion.spread, least), most)
