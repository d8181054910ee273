"""Scores of places on the floor, against the labelled rig."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.sequences import data_folder
from olnt_ros.evaluation.overlap import Numbers

HIT = 1.0  # metres


class FloorScores(NamedTuple):
    idf1: float
    median_error: float  # metres


def rig_folder() -> Path:
    return data_folder() / "rig" / "PETS09-S2L1"


@cache
def floor_truth() -> Numbers:
    """Rows of frame, id, x, y."""
    return np.loadtxt(rig_folder() / "ground.txt", delimiter=",")


def floor_scores(rows: Sequence[Sequence[float]]) -> FloorScores:
    """Of rows of frame, id, x, y. Those well outside the labelled rectangle are left out."""
    truth, found = floor_truth(), np.array(rows, float)
    low, high = truth[:, 2:].min(axis=0) - HIT, truth[:, 2:].max(axis=0) + HIT
    found = found[((found[:, 2:] >= low) & (found[:, 2:] <= high)).all(axis=1)]
    hits, errors = np.zeros((int(truth[:, 1].max()) + 1, int(found[:, 1].max()) + 1)), []
    for frame in np.unique(truth[:, 0]):
        people, tracks = truth[truth[:, 0] == frame], found[found[:, 0] == frame]
        distances = np.linalg.norm(people[:, None, 2:] - tracks[None, :, 2:], axis=2)
        hits[np.ix_(people[:, 1].astype(int), tracks[:, 1].astype(int))] += distances <= HIT
        paired = distances[linear_sum_assignment(np.minimum(distances, HIT))]
        errors += paired[paired <= HIT].tolist()
    matched = hits[linear_sum_assignment(hits, maximize=True)].sum()
    return FloorScores(200 * matched / (len(truth) + len(found)), float(np.median(errors)))
