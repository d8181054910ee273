"""Scores for many objects, computed by TrackEval (Luiten et al. 2021)."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from olnt_ros.errors import InputError
from olnt_ros.evaluation.overlap import Numbers, overlaps
from olnt_ros.io.labels.boxes import Labels

MATCH = 0.5  # the overlap at which MOTChallenge counts a box as found
MAX_IDS = 10_000  # TrackEval's IDF1 needs memory for the square of this

_MOST_HOTA_CELLS = 100_000_000  # of 8 bytes
_DISTRACTORS = (2, 7, 8, 12)  # MOT16's classes that a tracker may follow without penalty
_OTHER_VEHICLE = 6  # one more of them, from MOT20 on
_PEDESTRIAN = 1

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ManyScores:
    hota: float  # the first five are percentages
    deta: float
    assa: float
    mota: float
    idf1: float
    switches: int
    misses: int
    false_boxes: int


def score_many(tracks: Labels, truth: Labels) -> ManyScores:
    try:
        from trackeval.metrics import CLEAR, Identity
    except ModuleNotFoundError:
        raise InputError(
            "scoring many objects needs TrackEval: run `pip install trackeval`"
        ) from None
    sequence = _sequence(*without_ignored(tracks, truth))
    hota = _hota(sequence)
    clear = CLEAR({"THRESHOLD": MATCH, "PRINT_CONFIG": False}).eval_sequence(sequence)
    identity = Identity({"THRESHOLD": MATCH, "PRINT_CONFIG": False}).eval_sequence(sequence)
    return ManyScores(
        hota=hota["HOTA"],
        deta=hota["DetA"],
        assa=hota["AssA"],
        mota=100 * float(clear["MOTA"]),
        idf1=100 * float(identity["IDF1"]),
        switches=int(clear["IDSW"]),
        misses=int(clear["CLR_FN"]),
        false_boxes=int(clear["CLR_FP"]),
    )


def _hota(sequence: dict[str, Any]) -> dict[str, float]:
    """TrackEval keeps a matrix of id pairs for each threshold, so it gets a few at a time."""
    from trackeval.metrics import HOTA

    metric, results = HOTA(), []
    thresholds = metric.array_labels
    pairs = sequence["num_gt_ids"] * sequence["num_tracker_ids"]
    batch = max(_MOST_HOTA_CELLS // max(pairs, 1), 1)
    for start in range(0, len(thresholds), batch):
        metric.array_labels = thresholds[start : start + batch]
        results.append(metric.eval_sequence(sequence))
    return {
        name: 100 * float(np.concatenate([result[name] for result in results]).mean())
        for name in ("HOTA", "DetA", "AssA")
    }


def same_frames(tracks: Labels, truth: Labels) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For one track and one object: the rows of truth, and of tracks, in the frames with both."""
    _, wanted, found = np.intersect1d(truth.frames, tracks.frames, return_indices=True)
    return wanted, found


def without_ignored(tracks: Labels, truth: Labels) -> tuple[Labels, Labels]:
    """MOTChallenge's rules: labels flagged 0 go, and so do distractors with the boxes on them."""
    keep, distractors = np.ones(len(tracks.ids), bool), _distractors(truth)
    if distractors.any():
        for labels, boxes in matches(tracks, truth, MATCH):
            keep[boxes[distractors[labels]]] = False
    return tracks.only(keep), truth.only((truth.scores != 0) & ~distractors)


def _distractors(truth: Labels) -> NDArray[np.bool_]:
    older = re.search("MOT1[67]", truth.name, re.IGNORECASE)
    listed = np.isin(truth.classes, _DISTRACTORS if older else (*_DISTRACTORS, _OTHER_VEHICLE))
    if truth.class_names or _PEDESTRIAN not in truth.classes:  # the classes are not MOTChallenge's
        return listed & (truth.scores == 0)
    if flagged := int(np.sum(listed & (truth.scores != 0))):
        _log.warning(
            "%s: left out %d labels whose class is a distractor in MOTChallenge, as TrackEval "
            "does; to score them, give them class 1",
            truth.name,
            flagged,
        )
    return listed


def matches(
    tracks: Labels, truth: Labels, least: float
) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    """Each frame's best pairs that overlap by `least`: rows of truth, and rows of tracks."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and one object needs none

    for wanted, found, similarity in _frames(tracks, truth):
        rows, columns = linear_sum_assignment(similarity * (similarity >= least), maximize=True)
        good = similarity[rows, columns] >= least
        yield wanted.start + rows[good], found.start + columns[good]


def _frames(tracks: Labels, truth: Labels) -> Iterator[tuple[slice, slice, Numbers]]:
    frames = np.union1d(tracks.frames, truth.frames)
    for wanted, found in zip(truth.spans(frames), tracks.spans(frames)):
        yield wanted, found, overlaps(truth.boxes[wanted, None], tracks.boxes[None, found])


def _sequence(tracks: Labels, truth: Labels) -> dict[str, Any]:
    true_names, true_ids = np.unique(truth.ids, return_inverse=True)
    track_names, track_ids = np.unique(tracks.ids, return_inverse=True)
    if (count := len(true_names) + len(track_names)) > MAX_IDS:
        raise InputError(
            f"{tracks.name} and {truth.name} hold {count} ids, and the limit is {MAX_IDS}: "
            "score the recording in parts"
        )
    frames = [(wanted, found, _Sparse.of(dense)) for wanted, found, dense in _frames(tracks, truth)]
    return {
        "num_timesteps": len(frames),
        "num_gt_ids": len(true_names),
        "num_tracker_ids": len(track_names),
        "num_gt_dets": len(true_ids),
        "num_tracker_dets": len(track_ids),
        "gt_ids": [true_ids[wanted] for wanted, _, _ in frames],
        "tracker_ids": [track_ids[found] for _, found, _ in frames],
        "similarity_scores": _Similarities([sparse for _, _, sparse in frames]),
    }


class _Sparse(NamedTuple):
    shape: tuple[int, ...]
    places: NDArray[np.intp]
    values: Numbers

    @classmethod
    def of(cls, dense: Numbers) -> "_Sparse":
        places = np.flatnonzero(dense)
        return cls(dense.shape, places, dense.take(places))


class _Similarities:
    """Each frame's overlaps on request: all at once, they need the square of a crowd's memory."""

    def __init__(self, frames: list[_Sparse]) -> None:
        self._frames = frames

    def __getitem__(self, index: int) -> Numbers:
        shape, places, values = self._frames[index]
        dense = np.zeros(shape)
        dense.put(places, values)
        return dense
