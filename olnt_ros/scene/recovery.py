"""Re-identification: gives a missing object what nothing else explains."""

import math
from collections.abc import Sequence

from olnt_ros.boxes import Box, Detection
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.following import resume
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import best_pairs, touching
from olnt_ros.scene.target import Target

GATE = 3.0  # spreads
SPREAD_RANGE = (0.3, 1.5)  # sizes
MOST_GROWTH = 0.6  # of the logarithm of size
LEAST_LIKENESS = 0.5
DISTANCE_WEIGHT, GROWTH_WEIGHT, CROWDED_WEIGHT, TRACKER_WEIGHT = 0.03, 0.3, 0.5, 0.2
MOST_TRIED = 4  # objects for each detection
EMERGING_TIME = 1.0  # s


def recover(
    targets: Sequence[Target],
    detections: Sequence[Detection],
    moments: Sequence[Moment],
    mask: PlacedMap | None,
) -> list[Detection]:
    """Resume the objects that are found again in `moments[0]`, and return the other detections.

    Candidates are offered too, since a first glimpse is often too little to go by.
    """
    then = moments[0]
    young = [t for t in targets if not (t.number or t.unseen or t.misses) and t.key in then.boxes]
    offers = [*detections, *(Detection(then.boxes[t.key], t.score, t.label) for t in young)]
    missing = [target for target in targets if _missing(target)] if offers else []
    boxes = [then.boxes.get(target.key, target.box) for target in missing]
    spreads = [_spread(target) for target in missing]
    gates = [Box.around(*b.centre, 2 * GATE * s, 2 * GATE * s) for b, s in zip(boxes, spreads)]
    costs: dict[int, list[tuple[float, int]]] = {}
    for target in young:
        target.view.emerging = False
    for i, j in touching(gates, [offer.box for offer in offers]):
        (box, _, label), target = offers[j], missing[i]
        candidate = young[j - len(detections)] if j >= len(detections) else None
        distance = math.dist(boxes[i].centre, box.centre) / spreads[i]
        growth = math.log(box.size / boxes[i].size)
        if distance > GATE or label not in ("", target.label or label):
            continue
        if candidate and not (target.number and (target.hidden or target.view.crowded)):
            continue
        if (
            candidate
            and target.hidden
            and growth < -MOST_GROWTH / 2
            and candidate.age < EMERGING_TIME
        ):
            candidate.view.emerging |= candidate.travel < 1 and not target.at_edge
        if abs(growth) < MOST_GROWTH:
            cost = DISTANCE_WEIGHT * distance**2 + GROWTH_WEIGHT * abs(growth)
            costs.setdefault(j, []).append((cost, i))

    frame = then.full_frame() if costs else then.frame
    scores = {
        (i, j): _evidence(missing[i], offers[j].box, cost, frame, mask)
        for j, nearby in costs.items()
        for cost, i in sorted(nearby)[:MOST_TRIED]
    }
    found = {j: missing[i] for i, j in best_pairs(scores)}
    for j, target in found.items():
        resume(target, offers[j].box, moments, elsewhere=True)
        target.detected(*offers[j][1:], moments[-1].time - then.time)
        if j >= len(detections):
            young[j - len(detections)].ended = True
    return [detection for j, detection in enumerate(detections) if j not in found]


def _missing(target: Target) -> bool:
    unsure = (target.misses > 0 or target.view.crowded) and not target.chosen
    return not target.ended and (target.hidden or unsure)


def _spread(target: Target) -> float:
    least, most = (limit * target.box.size for limit in SPREAD_RANGE)
    return min(math.hypot(target.motion.spread, least), most)


def _evidence(target: Target, box: Box, cost: float, frame: Frame, mask: PlacedMap | None) -> float:
    """Above zero if the box is this object."""
    evidence = target.likeness(frame, box, mask) - LEAST_LIKENESS - cost
    if target.view.crowded and not target.hidden:  # It must look better there than where it is.
        here = target.likeness(frame, target.box, mask)
        evidence -= CROWDED_WEIGHT * max(here - LEAST_LIKENESS, 0)
    if target.tracker and evidence > -TRACKER_WEIGHT / 2:
        similarity = target.tracker.similarity(frame, box, mask)
        if target.chosen and similarity < 0.5:  # Better lost than on another object.
            return 0.0
        evidence += TRACKER_WEIGHT * (similarity - 0.5)
    return evidence
