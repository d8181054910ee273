"""Everything that the scene knows about one object."""

import math
from dataclasses import dataclass, field

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.history import Moment
from olnt_ros.scene.kinematics import Kinematics
from olnt_ros.scene.look import Look
from olnt_ros.scene.track import Track
from olnt_ros.trackers import State, Tracker

COASTING = 0.5  # s: how long a hidden object keeps its place, unless another covers it
COVERED_COASTING = 4.0  # s
FADING = 0.5  # s: the time constant of a hidden object's confidence


@dataclass(eq=False)
class Target:
    key: int
    motion: Kinematics
    look: Look
    origin: Box
    tracker: Tracker | None = None  # a blob gets one only once it has proved to be an object
    number: int = 0  # 0 until it is confirmed
    name: str = ""
    chosen: bool = False
    from_motion: bool = False
    labels: dict[str, float] = field(default_factory=dict)  # the summed scores of each class

    age: float = 0.0
    unseen: float = 0.0
    undetected: float = 0.0
    hits: int = 0
    misses: int = 0  # reports since its last detection that held other detections
    size_samples: int = 1
    travel: float = 0.0  # the farthest that it has been from its origin, in sizes
    redundant: float = 0.0  # s for which others have explained nearly all of it
    usual_agreement: float = 0.7
    confidence: float = 1.0
    lost: bool = False
    ended: bool = False
    solitary: float = 0.0  # s for which it has had its blobs to itself
    fragment: float = 0.0  # s for which it has looked like a part of another object
    doubled: float = 0.0  # s for which it has looked like two objects

    # In the latest frame.
    sighting: Box | None = None
    doubt: float = 1.0
    mask: PlacedMap | None = None
    moving: float = 1.0
    exposed: float = 1.0
    alone: float = 1.0
    covered: bool = False
    clear: bool = True  # nothing else is mixed up with it

    @property
    def id(self) -> str:
        return self.name or str(self.number)

    @property
    def label(self) -> str:
        return max(self.labels, key=self.labels.__getitem__, default="")

    @property
    def box(self) -> Box:
        if self.chosen and self.tracker:
            return self.tracker.estimate.box
        return self.motion.box

    @property
    def place(self) -> Box:
        """The best box so far in the frame being worked on."""
        return self.sighting or self.box

    @property
    def hidden(self) -> bool:
        """Not seen so far in the latest frame."""
        return self.unseen > 0 and self.sighting is None

    @property
    def filled(self) -> float:
        return self.box.area * float(self.look.silhouette.sum()) / self.look.silhouette.size

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """Of two tracks on one object, the lower keeps it."""
        return not self.chosen, not self.number, self.key

    def restart(self, box: Box, moment: Moment) -> None:
        """Take a box that is not a step on from the last: the object was split or joined."""
        self.origin = Box.around(
            *self.origin.shifted(
                box.centre[0] - self.place.centre[0], box.centre[1] - self.place.centre[1]
            ).centre,
            box.w,
            box.h,
        )
        self.motion.box = self.sighting = box
        self.look = Look(moment.frame, box, moment.foreground)
        self.size_samples, self.doubled, self.clear = 2, 0.0, True

    @property
    def placed(self) -> bool:
        limit = COVERED_COASTING if self.covered else COASTING
        return not self.lost and self.unseen <= limit + 1e-6

    def predict(self, dt: float) -> None:
        self.motion.predict(dt, coasting=self.unseen > 0)
        self.age += dt
        self.unseen += dt
        self.undetected += dt
        self.sighting, self.doubt, self.mask = None, 1.0, None

    def see(self, box: Box, doubt: float = 1.0) -> None:
        self.motion.observe(box, doubt)
        self.unseen, self.lost = 0.0, False
        self.travel = max(self.travel, _displacement(self.origin, box))

    def move(self, box: Box) -> None:
        """Put the object, and its tracker, at `box` in the latest frame."""
        self.motion.box = box
        if self.tracker:
            self.tracker.correct(box)

    def likeness(self, frame: Frame, box: Box, mask: PlacedMap | None = None) -> float:
        """How much a box looks like the object; 1 is as much as it does from frame to frame."""
        return self.look.agreement(frame, box, mask) / self.usual_agreement

    def detected(self, score: float, label: str, ago: float = 0.0) -> None:
        self.hits += 1
        self.misses = 0
        self.undetected = min(self.undetected, ago)
        if label:
            self.labels[label] = self.labels.get(label, 0.0) + score

    def rescale(self, sx: float, sy: float) -> None:
        self.motion.rescale(sx, sy)
        self.origin = self.origin.rescaled(sx, sy)

    def track(self) -> Track:
        assert self.tracker is not None
        estimate = self.tracker.estimate
        if self.chosen:
            state, confidence = estimate.state, estimate.confidence
        else:
            state = State.LOST if self.lost else State.OCCLUDED if self.unseen else State.TRACKED
            confidence = self.confidence * math.exp(-self.unseen / FADING)
        return Track(
            self.id,
            self.number,
            self.box,
            confidence,
            state,
            estimate.angle,
            (self.motion.vx, self.motion.vy),
            self.age,
            self.unseen,
            self.label,
            self.placed,
        )


def _displacement(start: Box, end: Box) -> float:
    """In sizes. Both of two opposite sides must move, so a blob that only swells has not."""

    def along(near: float, far: float) -> float:
        return min(abs(near), abs(far)) if near * far > 0 else 0.0

    dx, dy = end.x - start.x, end.y - start.y
    return math.hypot(along(dx, dx + end.w - start.w), along(dy, dy + end.h - start.h)) / end.size
