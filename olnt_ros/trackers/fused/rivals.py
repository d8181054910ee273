"""Where other things that might be taken for the object were last seen."""

import math
from collections import deque
from dataclasses import dataclass

from olnt_ros.frames import Floats
from olnt_ros.trackers.fused.pose import Pose

CAPACITY = 12  # of each kind


@dataclass
class Rival:
    point: complex
    signature: Floats
    likeness: float  # to the object
    age: float = 0.0  # seconds


def evidence(similarity: float) -> float:
    """Similarity on a scale where halving the difference from a stored view always counts alike.

    It runs with the similarity near 0.8, and is three times as steep at 0.95.
    """
    return 0.8 - 0.2 * math.log((1.02 - similarity) / 0.22)


def travel_cost(distance: float, age: float, fade: float) -> float:
    """In similarity, for being `distance` object sizes from where a thing was `age` seconds ago.

    With age any distance becomes possible, and so no single place is likely.
    """
    return 0.1 * math.log1p(distance / (1 + fade * age)) + 0.02 * math.log1p(fade * age)


class Rivals:
    """Strangers were in view with the object. Candidates were found while it was in doubt."""

    def __init__(self, fade: float) -> None:
        self._fade = fade
        self._strangers: deque[Rival] = deque(maxlen=CAPACITY)
        self._candidates: deque[Rival] = deque(maxlen=CAPACITY)

    def advance(self, dt: float, camera_shift: complex) -> None:
        for rival in (*self._strangers, *self._candidates):
            rival.point += camera_shift
            rival.age += dt

    def add_stranger(self, pose: Pose, signature: Floats) -> None:
        apart = [rival for rival in self._strangers if pose.distance(rival.point) > 0.5]
        self._strangers = deque([*apart, Rival(pose.centre, signature, 0.0)], CAPACITY)

    def add_candidate(self, pose: Pose, signature: Floats, likeness: float) -> None:
        self._candidates.append(Rival(pose.centre, signature, likeness))

    def likeliest_stranger(self, pose: Pose, signature: Floats) -> tuple[float, Rival | None]:
        """The one that best explains a view, and its similarity less the charge for distance."""
        best, likeliest = 0.0, None
        for rival in self._strangers:
            cost = travel_cost(pose.distance(rival.point), rival.age, self._fade)
            if (fit := evidence(float(rival.signature @ signature)) - cost) > best:
                best, likeliest = fit, rival
        return best, likeliest

    def best_elsewhere(self, pose: Pose) -> float:
        """The highest likeness of a candidate of the last second, more than a size away."""
        recent = (rival for rival in self._candidates if rival.age < 1)
        return max((r.likeness for r in recent if pose.distance(r.point) > 1), default=0.0)
