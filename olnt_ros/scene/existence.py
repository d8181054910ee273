"""The probability that a track is an object of its own, and the life cycle that it drives.

It rises with each detection and falls whenever a detector that should have seen the object did not.
A match by template or tracker places an object, but never raises it. All values are log odds.
"""

import numpy as np

from olnt_ros.jit import kernel
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.tables import GOING, VX, Numbers, Row, Stage, at_edge, covered, size_of
from olnt_ros.trackers.base import LOST_AFTER

REPORT_MEMORY = 0.1  # s: a detector's errors last about this long, so closer reports count for less
GIVEN_UP = -1.0  # at this a tentative object ends,
LONGEST_WAIT = 3.0  # or after this many seconds without a report
MARGIN = 0.4  # by which a steady, poor score clears a threshold
IDLE_DOUBT = 0.5  # a second
COASTING = 0.5  # s, for an object that no detector of whole objects vouches for
COVERED = 0.4  # the share of a box that others must cover to explain why it is hidden
IN_VIEW = 0.4  # the share of a hidden object's box that must be in the image


@kernel
def at_birth(state: Row, detection: Row, p: Parameters) -> float:
    """A box inside a track may be a part of that object, and a blob has yet to prove itself."""
    evidence = p.birth_evidence + min(detection.evidence, 0.0) - p.cover_evidence * state.cover
    return 0.0 if state.from_motion else max(evidence, 0.0)


@kernel
def after_hit(state: Row, detection: Row, silence: float, p: Parameters) -> float:
    """However often it is repeated, a score proves only so much. `silence` led up to the report."""
    before, tentative = state.existence, state.stage == Stage.TENTATIVE
    least = p.confirmation + MARGIN if detection.strong else MARGIN - p.cover_evidence * state.cover
    level = max(p.most_evidence + p.score_slope * min(detection.evidence, 0.0), least)
    if tentative:
        level -= p.cover_evidence * state.cover
    elif detection.strong:
        before = max(before, 0.0)
    return before + (level - before) * p.hit_rate * min(silence / REPORT_MEMORY, 1.0)


@kernel
def after_blob(state: Row, detection: Row, silence: float, p: Parameters) -> float:
    weight = min(silence * state.pace / REPORT_MEMORY, 1.0)
    if detection.evidence < 0:
        return max(state.existence - weight * p.blob_miss, -p.lost_evidence)
    before = state.existence if state.stage == Stage.TENTATIVE else max(state.existence, 0.0)
    return min(before + weight * p.blob_hit * detection.evidence, p.most_evidence)


@kernel
def after_miss(
    state: Row, placement: Row, silence: float, reliability: float, view: Numbers, p: Parameters
) -> float:
    """A miss counts as far as the detector could have seen the object."""
    if placement.recognised:  # Whoever chose it has vouched for it.
        return max(state.existence, p.confirmation)
    weight = min(silence / REPORT_MEMORY, 3.0) * covered(state.box, view)
    if state.stage != Stage.TENTATIVE and not seen_only_once(state):
        weight *= _unexcused(state, placement, p)
    evidence = p.blob_miss if state.from_motion else p.miss_evidence * reliability
    return max(state.existence - weight * evidence, -p.lost_evidence)


@kernel
def _unexcused(state: Row, placement: Row, p: Parameters) -> float:
    if not state.from_motion:
        return p.supported_miss if placement.backed else max(1 - state.cover, p.covered_miss)
    if placement.backed and placement.alone > 0.5:  # The detector shows it, in an ignored region.
        return 0.0
    faded = placement.seen and not placement.backed and state.speed > GOING
    faded &= state.undetected < state.solitary  # A tracker also holds a speck on moving ground.
    return p.hidden_miss if faded else max(1 - state.cover, p.hidden_miss)


@kernel
def after_silence(state: Row, dt: float, p: Parameters) -> float:
    """Some detectors send nothing when they see nothing, and a tracker can hold a wall for ever."""
    unproven = state.travel < 0.5 and state.existence < p.most_evidence / 2
    return state.existence - IDLE_DOUBT * min(dt, 1.0) * unproven


@kernel
def seen_only_once(state: Row) -> bool:
    """Whether all its detections may have been one error."""
    return not state.chosen and state.age - state.undetected < REPORT_MEMORY


@kernel
def is_leaving(state: Row, view: Numbers) -> bool:
    """Whether the image's edge cuts it, and its own motion is outwards."""
    for axis in range(2):
        outwards = state.mean[VX + axis] * np.sign(state.mean[axis] - view[axis + 2] / 2)
        if at_edge(state.box, view, axis) and outwards > GOING * size_of(state.box):
            return True
    return False


@kernel
def keeps_place(state: Row, silence: float, p: Parameters) -> bool:
    """Whether a hidden object's predicted box is still good enough to act on."""
    if state.tracker_only:
        return state.unseen <= COASTING
    if state.from_motion:
        limit = p.blob_coasting if state.cover > COVERED else COASTING
        limit = min(limit, state.solitary / 2) / state.pace
    else:
        # A slow detector has not yet had its chance to see the object.
        limit = p.covered_coasting if state.cover > COVERED else p.coasting
        limit += min(silence, COASTING - p.coasting)
    return state.unseen <= limit and state.existence > p.confirmation


@kernel
def next_stage(
    state: Row, silence: float, view: Numbers, forget_after: float, p: Parameters
) -> int:
    if state.stage == Stage.ENDED:
        return Stage.ENDED.value
    if state.stage == Stage.TENTATIVE:
        if state.existence >= p.confirmation and state.undetected == 0:
            return Stage.TRACKED.value
        refuted = state.existence < GIVEN_UP or state.undetected > LONGEST_WAIT
        return Stage.ENDED.value if refuted else Stage.TENTATIVE.value
    if state.unseen == 0 and (state.existence >= 0 or state.tracker_only):
        return Stage.TRACKED.value
    gone = state.departed or covered(state.box, view) < IN_VIEW
    hidden = state.unseen > LOST_AFTER and not keeps_place(state, silence, p)
    refuted = state.existence <= -p.lost_evidence and not state.tracker_only
    if not (state.stage == Stage.LOST or gone or hidden or refuted):
        return Stage.OCCLUDED.value
    # What comes in where an object went out is most often another.
    forgotten = state.unseen > (min(forget_after, LOST_AFTER) if state.departed else forget_after)
    false = seen_only_once(state) and state.existence < 0
    return Stage.ENDED.value if (forgotten or false) and not state.chosen else Stage.LOST.value
