"""Things nearby that look like the object, followed so that they are not taken for it."""

from dataclasses import dataclass

from olnt_ros.trackers.fused.pose import Pose

CLOSE = 0.8  # object sizes: nearer than this, two peaks merge and only motion tells them apart
SAME = 0.5  # object sizes between a prediction and the peak that continues it
SMOOTHING = 0.3
PROVEN = 3  # sightings before its velocity is believed
PATIENCE = 0.6  # seconds that a proven one may go unseen, and may stay close
MOST = 3


@dataclass
class Distractor:
    point: complex
    velocity: complex = 0j
    sightings: int = 1
    doubtful: float = 0.0  # seconds since it was last seen apart from the object


class Distractors:
    def __init__(self) -> None:
        self._known: list[Distractor] = []

    def __len__(self) -> int:
        return len(self._known)

    def advance(self, dt: float, camera_shift: complex) -> None:
        for other in self._known:
            other.point += other.velocity * dt + camera_shift

    def apart_from(self, pose: Pose) -> list[complex]:
        return [other.point for other in self._known if pose.distance(other.point) > CLOSE]

    def claim(self, point: complex, predicted: Pose) -> bool:
        """Whether a look-alike that is crossing the object was expected nearer to this point."""
        return any(
            other.sightings >= PROVEN
            and predicted.distance(other.point) <= CLOSE
            and abs(other.point - point) < abs(predicted.centre - point)
            for other in self._known
        )

    def observe(self, points: list[complex], pose: Pose, dt: float, admit: bool) -> None:
        """`pose` is the object's; with `admit`, points that continue none are new look-alikes."""
        points = list(points)
        for other in self._known:
            other.doubtful += dt
            gaps = [abs(point - other.point) for point in points]
            if gaps and min(gaps) < SAME * pose.size:
                miss = points.pop(gaps.index(min(gaps))) - other.point
                other.point += miss
                other.velocity += max(SMOOTHING, 1 / other.sightings) * miss / dt
                other.sightings += 1
                if pose.distance(other.point) > CLOSE:
                    other.doubtful = 0.0
        self._known = [
            other
            for other in self._known
            if other.doubtful <= PATIENCE * (other.sightings >= PROVEN)
        ]
        if admit:
            self._known += [Distractor(point) for point in points if pose.distance(point) > CLOSE]
            del self._known[MOST:]
