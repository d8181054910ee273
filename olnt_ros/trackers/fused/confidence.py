"""How strongly a match speaks for being the object."""

import math
from collections.abc import Sequence

from olnt_ros.trackers.fused.locator import Match

# Evidence is a weighted sum of cues. A cue's change from its usual value counts most.
BY_CORRELATION, BY_COLOUR, BY_PEAK = 4.0, -1.5, 1.3
BY_CORRELATION_CHANGE, BY_COLOUR_CHANGE, BY_PEAK_CHANGE = 3.7, 2.0, 0.4
BY_LEAD, MAX_LEAD = 4.4, 0.6
BY_DISTANCE, MAX_DISTANCE = 3.1, 3.0  # object sizes from the prediction
FAINT_COLOUR, MAX_COLOUR_GAIN = 0.15, 0.2

# Log-odds that the reported box is on the object: fitted by benchmarks/calibrate.py.
SEEN_ODDS, UNSEEN_ODDS, ODDS_PER_EVIDENCE = 1.5, -1.0, 0.4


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


def confidence_of(evidence: float, seen: bool) -> float:
    odds = (SEEN_ODDS if seen else UNSEEN_ODDS) + ODDS_PER_EVIDENCE * evidence
    return 0.5 + 0.5 * math.tanh(odds / 2)
