"""Scores for one object, as in the OTB benchmark (Wu, Lim and Yang 2015)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from olnt_ros.evaluation.overlap import Numbers, overlaps

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
ERROR_THRESHOLDS = np.arange(51.0)  # pixels

_PRECISE = 20.0  # pixels
HELD_ABOVE, WRONG_BELOW = 0.3, 0.1  # overlaps


@dataclass(frozen=True)
class SingleScores:
    """A score with nothing to average is NaN."""

    auc: float  # the share of labelled frames with overlap above t, averaged over t
    precision: float  # the share whose centre is within 20 pixels
    centre_error: float  # pixels, over the labelled frames that have a box
    overlap: float
    flagged: float  # the share of absent frames reported not visible
    held: float  # the share of the others reported visible, with overlap above 0.3
    wrong: float  # the share of all frames reported visible, with overlap under 0.1 or no object


def score_single(
    boxes: ArrayLike, truth: ArrayLike, visible: ArrayLike | None = None
) -> SingleScores:
    """Score a box for each frame. NaN means no box, and in `truth` that the object is absent."""
    found, wanted = np.asarray(boxes, float), np.asarray(truth, float)
    seen = np.isfinite(found[:, 0]) if visible is None else np.asarray(visible, bool)
    present = np.isfinite(wanted[:, 0])
    overlap = overlaps(found[present], wanted[present])
    errors = centre_errors(found[present], wanted[present])
    return SingleScores(
        auc=_mean(success_curve(overlap)),
        precision=_mean(errors <= _PRECISE),
        centre_error=_mean(errors[np.isfinite(errors)]),
        overlap=_mean(overlap),
        flagged=_mean(~seen[~present]),
        held=_mean(seen[present] & (overlap > HELD_ABOVE)),
        wrong=_mean(np.r_[seen[~present], seen[present] & (overlap < WRONG_BELOW)]),
    )


def centre_errors(boxes: Numbers, truth: Numbers) -> Numbers:
    """Pixels; infinite where there is no box."""
    offsets = boxes[:, :2] - truth[:, :2] + (boxes[:, 2:] - truth[:, 2:]) / 2
    return np.nan_to_num(np.hypot(*offsets.T), nan=math.inf)


def success_curve(overlap: Numbers) -> Numbers:
    return np.array([_mean(overlap > threshold) for threshold in OVERLAP_THRESHOLDS])


def precision_curve(errors: Numbers) -> Numbers:
    return np.array([_mean(errors <= threshold) for threshold in ERROR_THRESHOLDS])


def _mean(values: NDArray[np.float64] | NDArray[np.bool_]) -> float:
    return float(values.mean()) if len(values) else math.nan
