"""The probability that the box is on the chosen object.

Two logistic models feed it. Continuity is the probability that a match is the same thing as the
last one, and multiplies the confidence in every frame. Identity is the probability that a match is
the object, judged by itself, and the confidence moves towards it. So a track that is unbroken stays
believed through a change of look, and one that was broken is believed no more than its identity is.
"""

import math
from collections.abc import Iterable
from operator import mul
from typing import NamedTuple


class ContinuityCues(NamedTuple):
    constant: float
    quality: float  # of the match, where that is low
    peak: float  # the correlation filter's response
    lead: float  # over the best other place in the window
    misfit: float  # how much worse than usual the trusted template fits
    outside: float  # the share of the box beyond the image
    neighbour: float  # how nearly a stranger that was near this place fits as well as the object


class IdentityCues(NamedTuple):
    constant: float
    fresh: float  # 1 if it continues no track
    peak: float
    lead: float
    colour: float  # the posterior's response
    similarity: float  # of its signature to the gallery
    misfit: float
    stranger: float  # how nearly a stranger's view fits as well as the object's
    crowd: float  # how much the most similar stranger resembles the object's first view
    ambiguity: float  # how nearly another recent candidate fits as well
    distance: float  # from where the object was last seen, if the track has broken since
    left: float  # 1 if the track broke at the image's edge
    background: float  # it moves as its surroundings do, and is unlike the first view


def updated(
    confidence: float, continuity: float, identity: float, rise: float, fall: float
) -> float:
    """`rise` and `fall` are the shares of the way to `identity` that one step takes."""
    kept = confidence * continuity
    return kept + (rise if identity > kept else fall) * (identity - kept)


def probability(weights: Iterable[float], cues: Iterable[float]) -> float:
    return logistic(sum(map(mul, weights, cues)))


def logistic(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)
