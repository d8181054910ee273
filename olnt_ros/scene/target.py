"""Everything that the scene knows about one object."""

import math
from dataclasses import dataclass, field

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.history import Moment
from olnt_ros.scene.kinematics import Kinematics, scaled
from olnt_ros.scene.look import Look
from olnt_ros.scene.track import Track
from olnt_ros.trackers import Estimate, State, Tracker

COASTING = 0.5  # s for which a hidden object keeps its place,
COVERED_COASTING = 4.0  # or this long, if others that are in sight cover
COVER = 0.4  # this share of its box
FADING = 0.5  # s: the time constant of a hidden object's confidence
HOME_MEMORY = 2.0  # s
EARNED_COASTING = 0.5  # for a blob, no more than this share of its time as one body
GOING, BRISK = 0.2, 1.5  # sizes/s
MOST_PACE = 4.0
STILL = 0.3  # sizes of drift
STEADY = 0.75  # the least ratio of areas between two views of one outline


@dataclass
class View:
    """How an object shows in the latest frame. The shares are of its silhouette."""

    sighting: Box | None = None  # where it seems to be, until that is weighed in
    doubt: float = 1.0  # the sighting's error, against that of a clear one
    mask: PlacedMap | None = None
    moving: float = 1.0  # the share that is not known to be background
    exposed: float = 1.0  # of that, the share that no other object hides
    alone: float = 1.0  # the share that no other object could explain
    clear: bool = True  # fit to learn from
    crowded: bool = False  # its blob is too small for all the tracks in it
    turned: bool = False  # its outline has changed, so its look must too
    emerging: bool = False  # it may be the first part of a missing object to show
    judged: bool = False  # the background under it is known
    located: bool = False  # its tracker has looked at this frame


@dataclass
class Doubts:
    """For how many seconds the track has seemed to be something other than one object."""

    fragment: float = 0.0
    several: float = 0.0
    redundant: float = 0.0
    hollow: float = 0.0
    misfit: float = 0.0  # in sizes of travel: its blob has another outline
    gap: tuple[complex, list[Box]] | None = None  # where it fell apart, and into what


@dataclass(eq=False)
class Target:
    key: int
    motion: Kinematics
    look: Look
    last_seen: Box
    from_motion: bool
    view: View
    doubts: Doubts = field(default_factory=Doubts)
    tracker: Tracker | None = None  # a blob gets one only once it has proved to be an object
    number: int = 0  # 0 until it is confirmed
    name: str = ""
    chosen: bool = False
    lost: bool = False
    ended: bool = False
    confidence: float = 1.0

    # Seconds since it appeared, was seen, was detected, and taught its tracker.
    age: float = 0.0
    unseen: float = 0.0
    undetected: float = 0.0
    untaught: float = 0.0

    hits: int = 0
    misses: int = 0  # reports since its last detection that held other detections
    score: float = 0.0  # of its last detection
    labels: dict[str, float] = field(default_factory=dict)  # the summed scores of each class

    journey: complex = 0j  # pixels from where it appeared
    home: complex = 0j  # where its centre has been of late
    travel: float = 0.0  # the farthest that it has been from there, in sizes
    away: float = 0.0  # s for which that has been far enough to mean something
    aspect: float = 0.0  # the logarithm of width over height, averaged over a few seconds
    standing: float = 0.0  # s for which it has been seen to stand still
    size_samples: int = 1
    solitary: float = 0.0  # s for which it has been one body, with its blobs to itself
    proof: float = 0.0  # sizes that it has travelled with its outline borne out
    solitary_area: float = 0.0
    whole_area: float = 0.0  # when it was last clear of the image's edge
    at_edge: bool = False
    cover: float = 0.0  # the share of its box that lies in those of objects in sight

    def __post_init__(self) -> None:
        self.home = complex(*self.last_seen.centre)

    @property
    def drift(self) -> float:
        return abs(complex(*self.motion.box.centre) - self.home)

    @property
    def going(self) -> bool:
        return self.motion.speed > GOING

    @property
    def pace(self) -> float:
        """How much faster than the clock things happen to a fast object."""
        return min(max(abs(self.motion.cruise) / self.motion.box.size / BRISK, 1.0), MOST_PACE)

    @property
    def id(self) -> str:
        return self.name or str(self.number)

    @property
    def label(self) -> str:
        return max(self.labels, key=self.labels.__getitem__, default="")

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """Of two tracks on one object, the lower keeps it."""
        return not self.chosen, not self.number, self.key

    @property
    def estimate(self) -> Estimate:
        assert self.tracker is not None
        return self.tracker.estimate

    @property
    def box(self) -> Box:
        """The best box so far in the latest frame."""
        if self.chosen and self.tracker:
            return self.tracker.estimate.box
        return self.view.sighting or self.motion.box

    @property
    def filled(self) -> float:
        return self.box.area * self.look.density

    @property
    def hidden(self) -> bool:
        """Not seen so far in the latest frame."""
        return self.unseen > 0 and self.view.sighting is None

    @property
    def placed(self) -> bool:
        limit = COVERED_COASTING if self.cover > COVER else COASTING
        if self.from_motion:
            limit = min(limit, EARNED_COASTING * self.solitary) / self.pace
        return not self.lost and self.unseen <= limit

    def likeness(self, frame: Frame, box: Box, mask: PlacedMap | None = None) -> float:
        """How much a box looks like the object; 1 is as much as it does from frame to frame."""
        return self.look.agreement(frame, box, mask) / self.look.usual_agreement

    def tracker_time(self, moment: Moment) -> float | None:
        """Only a chosen object's tracker sees every frame, and so can do without stamps."""
        return moment.stamp if self.chosen else moment.time

    def predict(self, moment: Moment) -> None:
        dt = moment.dt
        self.motion.predict(dt, self.unseen > 0, 0j if self.chosen else moment.shift)
        self.view = View()
        self.age += dt
        self.unseen += dt
        self.undetected += dt
        self.untaught += dt

    def see(self, box: Box, doubt: float = 1.0) -> None:
        self.motion.observe(box, doubt)
        centre = complex(*box.centre)
        self.home += blend_rate(self.unseen, HOME_MEMORY) * (centre - self.home)
        self.standing = self.standing + self.unseen if self.drift < STILL * box.size else 0.0
        # Only a steady outline is known to have moved: a blob that swells or crumbles has not.
        if self.at_edge or STEADY < box.area / self.last_seen.area < 1 / STEADY:
            self.journey += centre - complex(*self.last_seen.centre)
            self.travel = max(self.travel, abs(self.journey) / box.size)
        self.last_seen, self.view.sighting, self.unseen, self.lost = box, None, 0.0, False

    def move(self, box: Box) -> None:
        """Put the object at `box` in the latest frame, and tell its tracker if that is looking."""
        self.motion.box = box
        if self.tracker and (self.view.located or self.chosen):
            self.tracker.correct(box)

    def reshape(self, box: Box, moment: Moment) -> None:
        """Take a box that is no step on from the last: the track was split or joined."""
        self.motion.box = self.view.sighting = self.last_seen = box
        self.look = Look(moment.frame, box, moment.foreground)
        self.size_samples, self.doubts, self.view.clear = 2, Doubts(), True
        self.proof = 0.0
        self.solitary_area, self.aspect = box.area, math.log(box.w / box.h)

    def detected(self, score: float, label: str, ago: float = 0.0) -> None:
        self.hits += 1
        self.misses, self.score = 0, score
        self.undetected = min(self.undetected, ago)
        if label:
            self.labels[label] = self.labels.get(label, 0.0) + score

    def rescale(self, sx: float, sy: float) -> None:
        self.motion.rescale(sx, sy)
        self.last_seen = self.last_seen.rescaled(sx, sy)
        self.journey, self.home = scaled(self.journey, sx, sy), scaled(self.home, sx, sy)
        self.solitary_area *= sx * sy
        self.whole_area *= sx * sy
        self.aspect += math.log(sx / sy)

    def probability_map(self, frame: Frame) -> PlacedMap:
        """Made afresh, since the tracker need not have looked at the latest frame."""
        assert self.tracker is not None
        return self.tracker.map_around(frame, self.box)

    def track(self) -> Track:
        estimate, velocity = self.estimate, self.motion.velocity + self.motion.carried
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
            estimate.box_angle,
            (velocity.real, velocity.imag),
            self.age,
            self.unseen,
            self.label,
            self.placed,
            self.chosen,
        )
