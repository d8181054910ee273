"""Which detection is which object: one gated matrix of log-likelihood ratios, lost objects too.

Each entry weighs "this detection is that object" against "it is a new object or a false box".
"""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from olnt_ros.frames import Floats
from olnt_ros.jit import kernel
from olnt_ros.scene.estimator import Estimator
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.report import Report
from olnt_ros.scene.tables import (
    SAME_OBJECT,
    Flags,
    Indices,
    Numbers,
    Row,
    Rows,
    Stage,
    covered,
    overlap,
    size_of,
)
from olnt_ros.trackers.identity import Identity

TAIL = 3.5  # the degrees of freedom of Student's t
MOST_IDENTITY = 3.5  # the evidence that the best likeness gives, so below its negative is the gate
UNMISTAKABLE = 1.5  # a chosen object that a view resembles this much outbids any other
CLEAR_LEAD = 7.0  # over another claimant, whose identity then need not be compared
UNLIKE = 0.4  # the similarity that no evidence makes up for
ANYWHERE = -2.5  # the evidence of any place for a lost chosen object, which is sought everywhere
OTHER_CLASS = -3.0
TURNED, BULK_SPREAD = 1.5, 0.15  # the misfit in size that a turn counts as; of the log area
OWNED = 8.0  # for a blob that its object alone explains
USUAL_AREA = 0.02  # of the image; the smaller an object, the rarer a new one just there
RECENT = 0.15  # s since a detection, within which an undisputed match needs no identity
CHANGED = 0.8  # the likeness of a template below which another object may be in its place
LONG_HIDDEN = 0.5  # s, after which even a crowded view must resemble the object
LONGEST_ABSENCE = 2.0  # s that count against a match
FRESH = 0.3  # s out of sight, within which a weak detection can extend a track


def associate(objects: Estimator, placements: Rows, report: Report, p: Parameters) -> Indices:
    """For each object the index of its detection, or -1."""
    states, detections = objects.states, report.rows
    matches = np.full(len(states), -1, np.int64)
    if not len(states) or not len(detections):
        return matches
    evidence = np.empty((len(states), len(detections)))
    doubtful, clear = np.zeros(evidence.shape, bool), np.ones(len(detections))
    scene = objects.silence, float(math.prod(report.moment.size)), p.record
    _weigh(states, report.labels, placements, detections, *scene, evidence)
    _mark_doubtful(states, placements, detections, objects.silence, evidence, doubtful, clear)
    for i, j in zip(*(indices.tolist() for indices in doubtful.nonzero())):
        profile = objects.profiles[i]
        # Better lost than on another object.
        trust = 1.0 if profile.chosen or states[i]["unseen"] > LONG_HIDDEN else clear[j]
        likeness = identity_evidence(profile.identity, report.signature(j), trust, p)
        evidence[i, j] += likeness
        if profile.chosen and likeness > UNMISTAKABLE and evidence[i, j] > 0:
            evidence[i, j] += 2 * OWNED  # Another track may have slipped onto it meanwhile.
    _limit_bids(states, p.record, evidence)
    rows, columns = linear_sum_assignment(evidence, maximize=True)
    matches[rows] = np.where(evidence[rows, columns] > 0, columns, -1)
    return matches


def identity_evidence(identity: Identity, view: Floats, clear: float, p: Parameters) -> float:
    """A poor likeness counts only as far as the view is `clear` of other objects."""
    similarity = identity.similarity(view)
    level = max(p.identity_level, identity.strangers.similarity(view))
    evidence = p.identity_weight * (similarity - level)
    return -math.inf if similarity < UNLIKE else min(max(evidence, evidence * clear), MOST_IDENTITY)


@kernel
def motion_evidence(state: Row, box: Numbers, detection: Row, p: Parameters) -> float:
    """Student's t in the centre and in each log side, for an object that seems to be at `box`."""
    area = size_of(box) ** 2
    # The pixels can carry an object astray, and the filter does not know it.
    drift = p.placement_drift**2 * min(state.undetected, 2.0) * area
    slack = p.size_spread**2 + p.size_slack * min(state.undetected, 0.5)
    distance, volume, sizes = 0.0, 1.0, 1.0
    for axis in range(2):
        noise = min(detection.noise[axis], detection.noise[axis + 2], 0.3) ** 2
        error = detection.box[axis] - box[axis] + (detection.box[axis + 2] - box[axis + 2]) / 2
        variance = state.covariance[axis, axis] + noise * box[axis + 2] ** 2 + drift
        distance += error**2 / variance
        if distance > 100:
            return -np.inf
        volume *= variance / area
        change = np.log(detection.box[axis + 2] / box[axis + 2])
        sizes *= 1 + change**2 / (state.covariance[axis + 2, axis + 2] + 2 * noise + slack) / TAIL
    if state.bulk and detection.bulk:  # A blob that has turned has other sides, but the same area.
        sizes = min(sizes, TURNED + (np.log(detection.bulk / state.bulk) / BULK_SPREAD) ** 2 / TAIL)
    place = (TAIL + 2) * np.log(1 + distance / TAIL)
    return p.match_evidence - (np.log(volume) + place + (TAIL + 1) * np.log(sizes)) / 2


@kernel
def _weigh(
    states: Rows,
    labels: Indices,
    placements: Rows,
    detections: Rows,
    silence: float,
    image_area: float,
    p: Parameters,
    evidence: Numbers,
) -> None:
    """Motion, class and score."""
    for i in range(len(states)):
        state, placement = states[i], placements[i]
        box, lost = placement.box if placement.seen else state.box, state.stage >= Stage.LOST
        prior = np.log(USUAL_AREA * image_area / (box[2] * box[3])) / 2
        if not state.chosen and (state.carried[0] or state.carried[1]):
            # A moving camera keeps revealing new objects where hidden ones were.
            prior -= min(state.unseen, LONGEST_ABSENCE) * p.absence_evidence
        prior += 0.0 if lost else p.visible_weight * (placement.visible - 0.7)
        for j in range(len(detections)):
            detection = detections[j]
            total = prior + motion_evidence(state, box, detection, p)
            total = max(total, ANYWHERE) if lost and state.chosen else total
            total += p.score_weight * min(detection.evidence, 0.0)
            if labels[i] and detection.label and labels[i] != detection.label:
                total += OTHER_CLASS
            if detection.owner == i:
                total = 1 + OWNED * placement.alone
            evidence[i, j] = (
                total if _may_take(states, i, placement, detection, silence) else -np.inf
            )


@kernel
def _may_take(states: Rows, index: int, placement: Row, detection: Row, silence: float) -> bool:
    state = states[index]
    if state.undetected == np.inf:  # A chosen face must not grow into the detected person.
        return placement.seen and overlap(placement.box, detection.box) > SAME_OBJECT
    if detection.owner >= 0 and detection.owner != index:
        missing = state.stage != Stage.TENTATIVE and not (placement.seen and placement.alone > 0.5)
        return missing and states[detection.owner].stage == Stage.TENTATIVE
    return detection.strong or (state.stage < Stage.LOST and state.unseen < silence + FRESH)


@kernel
def _mark_doubtful(
    states: Rows,
    placements: Rows,
    detections: Rows,
    silence: float,
    evidence: Numbers,
    doubtful: Flags,
    clear: Numbers,
) -> None:
    """The pairs to ask identity about, and the share of each detection that no other covers."""
    best, claimants = np.zeros(len(detections)), np.zeros(len(detections))
    for j in range(len(detections)):
        for i in range(len(states)):
            if states[i].stage != Stage.TENTATIVE:  # It may be a first glimpse of a lost object.
                best[j] = max(best[j], evidence[i, j])
        for i in range(len(states)):
            claimants[j] += evidence[i, j] > max(best[j] - CLEAR_LEAD, 0.0)
        for k in range(len(detections)):
            if k != j and detections[k].strong:
                clear[j] = min(clear[j], 1 - covered(detections[j].box, detections[k].box))
    for i in range(len(states)):
        state, options = states[i], 0
        unsure = state.undetected > silence + RECENT or not placements[i].seen
        unsure |= placements[i].likeness < CHANGED
        for j in range(len(detections)):
            if unsure and not state.chosen and evidence[i, j] < best[j] - CLEAR_LEAD:
                evidence[i, j] = -np.inf
            options += evidence[i, j] > max(best[j] - CLEAR_LEAD, 0.0)
        for j in range(len(detections)):
            disputed = unsure or state.chosen or claimants[j] > 1 or options > 1
            possible = evidence[i, j] > -MOST_IDENTITY and detections[j].owner != i
            doubtful[i, j] = disputed and possible


@kernel
def _limit_bids(states: Rows, p: Parameters, evidence: Numbers) -> None:
    """A first glimpse of a missing object may start a new one, which must not keep it out."""
    absence = 0.0  # Whatever has appeared since a chosen object went missing may be that object.
    for state in states:
        if state.chosen and state.undetected < np.inf:
            absence = max(absence, state.undetected)
    for i in range(len(states)):
        state = states[i]
        newcomer = state.stage == Stage.TENTATIVE or (state.age < absence and not state.chosen)
        for j in range(evidence.shape[1]):
            bid = max(evidence[i, j], 0.0)
            evidence[i, j] = bid * p.newcomer_bid / (bid + p.newcomer_bid) if newcomer else bid
