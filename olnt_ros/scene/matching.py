"""Matches detections to the tracks by their boxes, on the frame that they were made from."""

import math
from collections import Counter
from collections.abc import Sequence

from olnt_ros.boxes import Box, Detection
from olnt_ros.clock import blend_rate
from olnt_ros.scene.following import resume
from olnt_ros.scene.history import Moment
from olnt_ros.scene.pairs import best_pairs, between, covered, touching
from olnt_ros.scene.target import Target

LEAST_OVERLAP, LEAST_DOUBTFUL_OVERLAP = 0.25, 0.5
DUPLICATE = 0.5  # the overlap at which a second detection is of the same object
LOOK_WEIGHT = 0.5
GROWTH_WEIGHT = 2.0  # of the longer side, which an occluder or a stride changes least
LEAST_LIKENESS = 0.75
CENTRE_MEMORY, SIZE_MEMORY = 0.08, 0.45  # s
DRIFT_MEMORY = 0.7  # s: late corrections that keep one direction are a velocity
SHARED_TRUST = 0.3  # in a detection that takes in another track too
ODD_TRUST = 0.5  # in one that fits its track badly


def apply(
    targets: Sequence[Target],
    detections: Sequence[Detection],
    moments: Sequence[Moment],
    start_score: float,
    blobs: bool,
) -> list[Detection]:
    """Correct each track by its detection in `moments[0]`, and return those of no track."""
    then = moments[0]
    known = [target for target in targets if target.key in then.boxes]
    boxes = [then.boxes[target.key] for target in known]
    near = touching(boxes, [detection.box for detection in detections])
    used: set[int] = set()
    if blobs:
        near = [(i, j) for i, j in near if _nested(boxes[i], detections[j].box)]
        used = {j for _, j in near}
        for i, j in near:
            known[i].detected(detections[j].score, "", moments[-1].time - then.time)
        tracks_in = Counter(j for _, j in near)
        near = [(i, j) for i, j in near if tracks_in[j] == 1]

    overlaps = {(i, j): boxes[i].overlap(detections[j].box) for i, j in near}
    scores = {
        (i, j): overlap
        for (i, j), overlap in overlaps.items()
        if overlap > _least_overlap(known[i], detections[j], start_score, blobs)
    }
    _weigh_looks(scores, known, detections, then)
    pairs = best_pairs(scores)
    holders = Counter(
        j for i, j in near if known[i].number and covered(boxes[i], detections[j].box) > 0.5
    )
    for i, j in pairs:
        _correct(known[i], detections[j].box, moments, shared=holders[j] > 1)
        if not blobs:
            known[i].detected(*detections[j][1:], moments[-1].time - then.time)
        used.add(j)
    matched = {i for i, _ in pairs}
    for (i, j), overlap in overlaps.items():
        if i in matched and overlap > DUPLICATE:
            used.add(j)
    return [detection for j, detection in enumerate(detections) if j not in used]


def _nested(first: Box, second: Box) -> bool:
    return max(covered(first, second), covered(second, first)) > 0.5


def _least_overlap(target: Target, detection: Detection, start_score: float, blob: bool) -> float:
    other_class = detection.label and target.label not in ("", detection.label)
    doubtful = blob or other_class or target.chosen or detection.score < start_score
    return LEAST_DOUBTFUL_OVERLAP if doubtful else LEAST_OVERLAP


def _weigh_looks(
    scores: dict[tuple[int, int], float],
    targets: Sequence[Target],
    detections: Sequence[Detection],
    moment: Moment,
) -> None:
    """Looks and sizes decide any choice, and looks keep a hidden track off whatever hides it."""
    rows, columns = Counter(i for i, _ in scores), Counter(j for _, j in scores)
    unsure = [(i, j) for i, j in scores if rows[i] > 1 or columns[j] > 1 or targets[i].hidden]
    frame = moment.full_frame() if unsure else moment.frame
    for i, j in unsure:
        likeness = targets[i].likeness(frame, detections[j].box)
        growth = abs(math.log(max(detections[j].box[2:]) / max(moment.boxes[targets[i].key][2:])))
        scores[i, j] += LOOK_WEIGHT * likeness - GROWTH_WEIGHT * growth
        if targets[i].hidden and likeness < LEAST_LIKENESS:
            del scores[i, j]


def _correct(target: Target, detected: Box, moments: Sequence[Moment], shared: bool) -> None:
    """Move a track by its error in `moments[0]`, there and in every frame since."""
    then = moments[0].boxes[target.key]
    waited = max(target.undetected - (moments[-1].time - moments[0].time), moments[0].dt)
    # A chosen object's tracker sets its size afresh in each frame, so small corrections are lost.
    memory = CENTRE_MEMORY if target.chosen else SIZE_MEMORY
    size_rate = max(blend_rate(waited, memory), 1 / (target.size_samples + 1))
    target.size_samples += 1
    if target.hidden:
        resume(target, between(then, detected, 1, size_rate), moments)
        return
    trust = (SHARED_TRUST if shared else 1) * (ODD_TRUST if then.overlap(detected) < 0.5 else 1)
    size_rate = max(size_rate * trust, 1 / target.size_samples)
    better = between(then, detected, trust * blend_rate(waited, CENTRE_MEMORY), size_rate)
    dx, dy = better.centre[0] - then.centre[0], better.centre[1] - then.centre[1]

    def moved(box: Box) -> Box:
        x, y = box.centre
        return Box.around(x + dx, y + dy, box.w * better.w / then.w, box.h * better.h / then.h)

    for moment in moments:
        if target.key in moment.boxes:
            moment.boxes[target.key] = moved(moment.boxes[target.key])
    if target.view.sighting:
        target.view.sighting = moved(target.view.sighting)
    else:
        target.move(moved(target.box))
        target.motion.velocity += complex(dx, dy) / max(waited, DRIFT_MEMORY)
