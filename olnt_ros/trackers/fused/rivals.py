"""Where other things that might be taken for the object were last seen."""

import math
from collections import deque
from dataclasses import dataclass

from olnt_ros.frames import Floats
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.pose import Pose

CAPACITY = 12  # of each kind
COASTING = 0.5  # seconds for which an unseen stranger is taken to keep its velocity


@dataclass
class Rival:
    point: complex
    signature: Floats
    likeness: float  # to the object
    velocity: complex = 0j  # pixels a second
    age: float = 0.0  # seconds


def evidence(similarity: float) -> float:
    """Similarity on a scale where halving the difference from a stored view always counts alike.

    It runs with the similarity near 0.8, and is twice as steep at 0.95. The offset is the noise
    that comes from placing a box.
    """
    return 0.8 - 0.2 * math.log((1.05 - similarity) / 0.25)


def travel_cost(distance: float, age: float, fade: float) -> float:
    """The log-odds against being `distance` object sizes from where a thing was `age` seconds ago.

    With age any distance becomes possible, and so no single place is likely.
    """
    return math.log1p(distance / (1 + fade * age)) + 0.2 * math.log1p(fade * age)


class Rivals:
    """Strangers were in view with the object. Candidates were found while it was in doubt."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._strangers: deque[Rival] = deque(maxlen=CAPACITY)
        self._candidates: deque[Rival] = deque(maxlen=CAPACITY)

    def advance(self, dt: float, camera_shift: complex) -> None:
        for rival in (*self._strangers, *self._candidates):
            rival.point += camera_shift + rival.velocity * dt * (rival.age < COASTING)
            rival.age += dt

    def add_stranger(self, pose: Pose, signature: Floats) -> None:
        """It replaces any that were expected at this place, and continues their motion."""
        new, apart = Rival(pose.centre, signature, 0.0), []
        for old in self._strangers:
            if pose.distance(old.point) > 0.5:
                apart.append(old)
            elif 0 < old.age < COASTING:
                new.velocity = old.velocity + (new.point - old.point) / (old.age + COASTING / 2)
        self._strangers = deque([*apart, new], CAPACITY)

    def add_candidate(self, pose: Pose, signature: Floats, likeness: float) -> None:
        self._candidates.append(Rival(pose.centre, signature, likeness))

    def likeliest_stranger(self, pose: Pose, signature: Floats) -> tuple[float, Rival | None]:
        """The one that best explains a view, and its similarity less the charge for distance."""
        best, likeliest, p = 0.0, None, self._parameters
        for rival in self._strangers:
            cost = p.place_say * travel_cost(pose.distance(rival.point), rival.age, p.distance_fade)
            if (fit := evidence(float(rival.signature @ signature)) - cost) > best:
                best, likeliest = fit, rival
        return best, likeliest

    def best_elsewhere(self, pose: Pose) -> float:
        """The highest likeness of a candidate of the last second, more than a size away."""
        recent = (rival for rival in self._candidates if rival.age < 1)
        return max((r.likeness for r in recent if pose.distance(r.point) > 1), default=0.0)
