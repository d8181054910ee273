"""Means over runs of trackers of one object."""

import math
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean, median
from typing import Any

import numpy as np

from benchmarks.runs import Run

SURE = 0.9  # confidence


def only(runs: Iterable[Run], **wanted: Any) -> list[Run]:
    return [run for run in runs if all(getattr(run, key) == wanted[key] for key in wanted)]


def mean(runs: Iterable[Run], score: str) -> float:
    """The mean, over sequences and their variants, of the median over seeds."""
    seeds = defaultdict(list)
    for run in runs:
        value = run.fooled if score == "fooled" else getattr(run.scores, score)
        seeds[run.sequence, run.variant].append(value)
    return fmean(map(median, seeds.values())) if seeds else math.nan


def right_when_sure(runs: list[Run]) -> float:
    """The share of all boxes with a confidence above 0.9 that are on the object."""
    right = np.concatenate([run.right[run.confidences > SURE] for run in runs])
    return float(right.mean()) if len(right) else math.nan


def milliseconds(runs: list[Run]) -> float:
    return 1000 * sum(run.seconds for run in runs) / max(sum(run.timed_frames for run in runs), 1)
