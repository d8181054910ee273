"""Looks at a place, and says whether what it finds there is the object."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.fused.appearance import Appearance
from olnt_ros.trackers.fused.confidence import evidence_of
from olnt_ros.trackers.fused.course import Course
from olnt_ros.trackers.fused.locator import Locator, Match, Window
from olnt_ros.trackers.fused.lookalikes import LookAlikes
from olnt_ros.trackers.fused.parts import Parts
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.fused.surroundings import Surroundings
from olnt_ros.trackers.pool import ModelPool

# The evidence that it takes to keep the object, to see it again nearby, and to take it back afar.
KEEP, RETURN, TAKE = -2.1, -0.33, -0.93
SAME = 0.52  # the share of its usual correlation that a match elsewhere must reach
FADE = 2.1  # a second: how fast distance from the prediction stops counting
FIRST_CORRELATION, FIRST_PEAK, FIRST_COLOUR = 0.6, 0.5, 0.8  # usual, as shares of the first view's
LEAP = 0.5  # object sizes
SUSPECT = 1.0  # below this evidence, a match that leapt nowhere is checked against the snapshot too
CROSSING, AT_THE_EDGE = 0.05, 1.0  # a box this far out of the image needs this evidence
OBJECTION = 6.3  # evidence lost for each unit by which a match is more like what stood there before


class Sighting(NamedTuple):
    match: Match
    evidence: float
    accepted: bool
    leapt: bool = False  # it is not where the object's motion led


class Scout:
    def __init__(
        self,
        locator: Locator,
        pool: ModelPool[Appearance],
        course: Course,
        first: Window,
        parts: Parts,
    ) -> None:
        self._locator, self._pool, self._course, self._parts = locator, pool, course, parts
        colour = float(locator.pixels.respond(first.posterior).max())
        self._first = (1 - FIRST_CORRELATION, 1 - FIRST_COLOUR * colour, 1 - FIRST_PEAK)
        self.forget_places()

    def forget_places(self) -> None:
        self.surroundings = Surroundings()
        self.lookalikes = LookAlikes()

    def follow(self, frame: Frame, mask: PlacedMap | None, dt: float, settled: bool) -> Sighting:
        """Look where the object should be. New look-alikes are noted only while `settled`."""
        course = self._course
        shift = course.camera_shift() if course.unseen else 0j
        if shift:
            self.surroundings.move(shift)
        self.lookalikes.advance(dt, shift)
        sighting = self.near(frame, mask, course.predicted)
        if self._parts.lookalikes:
            points, place = sighting.match.lookalikes, sighting.match.pose.centre
            if self.lookalikes.claim(place, course.predicted):
                points = [*points, place]
            self.lookalikes.observe(points, course.predicted, dt, settled)
        return sighting

    def near(self, frame: Frame, mask: PlacedMap | None, around: Pose) -> Sighting:
        pool, course = self._pool, self._course
        model = pool.best if course.unseen else pool.trial or pool.best
        others = self.lookalikes.apart_from(around)
        match = self._locator.match(frame, mask, around, course.spread, model, pool.models, others)
        distance = around.distance(match.pose.centre) / (1 + FADE * course.unseen)
        needed = RETURN if course.unseen and not course.told else KEEP
        return self._judged(frame, match, distance, needed, bool(course.unseen) or distance > LEAP)

    def afar(
        self,
        frame: Frame,
        mask: PlacedMap | None,
        place: Pose,
        model: Appearance,
        trusted: Sequence[Appearance],
        followed: Sighting,
        elapsed: float,
    ) -> Sighting:
        """Look anywhere around `place` for something other than what is being followed."""
        others = self.lookalikes.apart_from(self._course.predicted)
        if followed.accepted:
            others.append(followed.match.pose.centre)
        match = self._locator.match(frame, mask, place, math.inf, model, trusted, others)
        distance = self._course.predicted.distance(match.pose.centre) / (1 + FADE * elapsed)
        return self._judged(
            frame, match, distance, TAKE if self.recognises(match) else math.inf, True
        )

    def recognises(self, match: Match) -> bool:
        return max(match.correlations) > SAME * (1 - (self._pool.usual or self._first)[0])

    def evidence(self, match: Match, distance: float) -> float:
        return evidence_of(match, self._pool.usual or self._first, distance)

    def _judged(
        self, frame: Frame, match: Match, distance: float, needed: float, leap: bool
    ) -> Sighting:
        evidence = self.evidence(match, distance)
        # This only stops following. What is followed out of view is hidden by the confidence.
        weak = evidence < AT_THE_EDGE and not self._course.told
        if weak and match.pose.outside(frame.shape[1], frame.shape[0]) > CROSSING:
            needed = math.inf  # it is leaving: what stays behind must not be learned in its place
        if self.lookalikes.claim(match.pose.centre, self._course.predicted):
            evidence = min(evidence, needed)
        if (leap or evidence < SUSPECT) and evidence > needed and self._parts.lookalikes:
            evidence -= OBJECTION * self.surroundings.objection(frame, match.pose)
        return Sighting(match, evidence, evidence > needed)
