"""How strongly a match speaks for being the object."""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from olnt_ros.trackers.fused.locator import Match

# Evidence is a weighted sum of cues. A cue's change from its usual value counts most.
BY_CORRELATION, BY_COLOUR, BY_PEAK = 4.0, -1.5, 1.4
BY_CORRELATION_CHANGE, BY_COLOUR_CHANGE, BY_PEAK_CHANGE = 3.8, 1.9, 0.56
BY_LEAD, MAX_LEAD = 5.3, 0.6
BY_DISTANCE, MAX_DISTANCE = 3.5, 3.0  # object sizes from the prediction
FAINT_COLOUR, MAX_COLOUR_GAIN = 0.15, 0.2


class Cues(NamedTuple):
    """What the confidence is made from."""

    constant: float
    accepted: float
    evidence: float
    lasting_evidence: float  # the lower of this frame's and the last's
    outside: float  # the share of the box beyond the image, less what is harmless


WEIGHTS = Cues(-1.01, 1.93, 0.14, 0.26, -9.25)  # in log-odds, fitted by benchmarks/calibrate.py
MAX_EVIDENCE, HARMLESS = 5.0, 0.25


def distances_of(match: Match) -> list[tuple[float, float, float]]:
    """For each model, the distances that adaptive validation watches."""
    return [(1 - value, 1 - match.colour, 1 - match.peak) for value in match.correlations]


def evidence_of(match: Match, usual_distances: Sequence[float], distance: float) -> float:
    correlation = max(match.correlations)
    usual_correlation, usual_colour, usual_peak = (1 - value for value in usual_distances)
    colour_change = min(match.colour / max(usual_colour, FAINT_COLOUR) - 1, MAX_COLOUR_GAIN)
    return (
        BY_CORRELATION * correlation
        + BY_COLOUR * match.colour
        + BY_PEAK * match.peak
        + BY_CORRELATION_CHANGE * (correlation - usual_correlation)
        + BY_COLOUR_CHANGE * colour_change
        + BY_PEAK_CHANGE * (match.peak - usual_peak)
        + BY_LEAD * min(match.lead, MAX_LEAD)
        - BY_DISTANCE * math.log1p(min(distance, MAX_DISTANCE))
    )


def cues_of(accepted: bool, evidence: float, last_evidence: float, outside: float) -> Cues:
    now, last = (
        min(max(value, -MAX_EVIDENCE), MAX_EVIDENCE) for value in (evidence, last_evidence)
    )
    return Cues(1.0, float(accepted), now, min(now, last), max(outside - HARMLESS, 0.0))


def confidence_of(cues: Cues) -> float:
    """The probability that the object is in sight and the box is on it."""
    return logistic(sum(map(mul, WEIGHTS, cues)))


def logistic(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)
