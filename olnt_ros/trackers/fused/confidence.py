"""The log-odds that a match is the object. `benchmarks/calibrate.py` fits the weights."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from olnt_ros.trackers.fused.locator import Match


class Cues(NamedTuple):
    bias: float
    correlation: float  # with the best template
    colour: float
    peak: float
    correlation_change: float  # each against its usual value
    colour_change: float
    peak_change: float
    lead: float
    distance: float  # from the prediction, as log(1 + object sizes)
    unseen: float  # 1 if the object was not seen in the last frame


WEIGHTS = Cues(0.0, 4.0, -1.5, 1.5, 4.0, 2.5, 0.5, 4.0, -3.0, 0.0)
MAX_LEAD = 0.6


def distances_of(match: Match) -> list[tuple[float, float, float]]:
    """For each model, the d1, d2 and d3 that adaptive validation watches."""
    return [(1 - value, 1 - match.colour, 1 - match.peak) for value in match.correlations]


def cues_of(match: Match, usual: Sequence[float], distance: float, unseen: bool) -> Cues:
    correlation, colour, peak = max(match.correlations), match.colour, match.peak
    return Cues(
        1.0,
        correlation,
        colour,
        peak,
        correlation - 1 + usual[0],
        min(colour / max(1 - usual[1], 0.15), 1.2) - 1,
        peak - 1 + usual[2],
        min(match.lead, MAX_LEAD),
        math.log1p(min(distance, 3.0)),
        float(unseen),
    )


def log_odds(cues: Cues) -> float:
    return sum(map(float.__mul__, WEIGHTS, cues))


def probability(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)
