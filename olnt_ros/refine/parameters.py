"""The numbers that refining goes by. Times are seconds, and lengths are in the object's size."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    break_after: float = 0.4  # out of sight, after which the scene's match is reconsidered
    follow_back: float = 10.0  # the longest time

    # Linking. Evidence is a natural logarithm of odds.
    link_evidence: float = -2.0  # for a start within one size of where it is expected
    same_id: float = 4.5  # for the scene's own match
    edge_evidence: float = 2.0  # against a link, for each end at the image's edge
    overlap: float = 1.0  # for which two tracklets of one object may run together
    place_spread: float = 0.3
    wander: float = 0.15  # what each second of a gap adds to that,
    speed_spread: float = 0.3  # with this share of the speed
    velocity_memory: float = 2.0
    size_spread: float = 0.25  # of each log side

    # Finishing.
    least_confidence: float = 0.9  # that a tracklet must reach, unless objects are counted
    shortest: float = 0.4  # a track that was seen for less is dropped
    longest_fill: float = 3.0  # a longer gap is filled only if the object stayed where it was
    smoothing: float = 0.2  # the Gaussian's standard deviation,
    smoothing_length: float = 0.15  # or the time in which the object travels so far, if less
