"""One run of the fused tracker on one stretch, with all that fitting needs."""

from dataclasses import dataclass

import numpy as np

from benchmarks.sequences import Sequence
from olnt_ros.boxes import Box
from olnt_ros.evaluation.overlap import Numbers
from olnt_ros.evaluation.single import HELD_ABOVE, WRONG_BELOW, SingleScores
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.tracker import FusedTracker
from olnt_ros.trackers.fused.verifier import Candidate


@dataclass(frozen=True)
class Trial:
    """The arrays have a row for each full look. Pairs are of the near match and the search's."""

    scores: SingleScores
    windows: float  # search windows for each frame: a measure of cost that has no noise
    continuity_cues: Numbers
    identity_cues: Numbers  # a pair
    right: Numbers  # a pair: whether each was on the object
    weights: Numbers  # a pair: the frames that it stands for, or 0 if there is no such label
    steps: Numbers  # seconds since the last full look
    switched: Numbers  # whether the search's was followed


def run_trial(sequence: Sequence, parameters: Parameters) -> Trial:
    count = len(sequence.frames)
    tracker = FusedTracker(
        sequence.frames[0], sequence.first_box, fps=sequence.fps, parameters=parameters
    )
    boxes, visible = np.tile(sequence.first_box, (count, 1)), np.ones(count, bool)
    rows, last_look, windows, labelled = [], 0, 0, sequence.labelled
    for index in range(1, count):
        estimate = tracker.update(sequence.frames[index])
        boxes[index], visible[index] = estimate.box, estimate.visible
        if decision := tracker.decision:
            near, found, truth = decision.near, decision.found, Box(*sequence.truth[index].tolist())
            (right, weight), (found_right, found_weight) = _label(near, truth), _label(found, truth)
            weights = labelled[index] * np.array([weight * (index - last_look), found_weight])
            identity_cues = near.identity_cues, (found or near).identity_cues
            step = (index - last_look) / sequence.fps
            switched = found is not None and decision.followed is found
            rows.append(
                (near.continuity_cues, identity_cues, (right, found_right), weights, step, switched)
            )
            last_look, windows = index, windows + 1 + bool(found)
    columns = (np.array(column, np.float32) for column in zip(*rows))
    return Trial(sequence.score(boxes, visible), windows / count, *columns)


def _label(candidate: Candidate | None, truth: Box) -> tuple[bool, float]:
    """A box that is neither on the object nor wrong counts less."""
    if candidate is None:
        return False, 0.0
    overlap = candidate.match.pose.box.overlap(truth) if np.isfinite(truth.x) else 0.0
    return overlap > HELD_ABOVE, 0.3 if WRONG_BELOW < overlap < HELD_ABOVE else 1.0
