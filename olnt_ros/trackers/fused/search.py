"""A second look, at one place a frame, while it is in doubt that the right thing is followed.

This is backward validation across space. What is followed in doubt is learned on trial, and the
models from before the doubt keep searching. If they find the object elsewhere, the trial is undone.
"""

from typing import NamedTuple

from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.fused.appearance import Appearance
from olnt_ros.trackers.fused.audit import Audit
from olnt_ros.trackers.fused.course import Course
from olnt_ros.trackers.fused.places import Places
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.fused.scout import LEAP, Scout, Sighting
from olnt_ros.trackers.fused.shape import Shape
from olnt_ros.trackers.pool import ModelPool

SURE = -0.14  # the evidence below which every frame gets a second look
WARY = 3.0  # and below which the camera's motion is checked
ALARM, WATCH, DUTY = -0.015, 1.1, 3  # after evidence below this, for these seconds, every nth does
NEARBY, BETTER = 0.47, 2.5  # the evidence by which a second look must win, nearby and afar
DISOWN = 8.6  # evidence lost for each unit of correlation that only newer models give
LEAD = -2.7  # a near miss above this is looked at again, at a corrected size and angle
MAX_TRUSTED = 2  # they outlive their place in the pool, so this bounds the memory
CYCLE = 1.0  # seconds after which older models take turns with the last good one


class Lead(NamedTuple):
    place: Pose
    model: Appearance
    evidence: float


class Search:
    def __init__(
        self,
        scout: Scout,
        places: Places,
        shape: Shape,
        pool: ModelPool[Appearance],
        course: Course,
        audit: Audit,
    ) -> None:
        self._scout, self._places, self._shape = scout, places, shape
        self._pool, self._course, self._audit = pool, course, audit
        self._frames = 0
        self.call_off()

    def call_off(self) -> None:
        self.elapsed = self._watch = 0.0
        self._trusted: list[Appearance] = []
        self._lead: Lead | None = None

    def improve(self, frame: Frame, mask: PlacedMap | None, seen: Sighting, dt: float) -> Sighting:
        """`seen`, or a better sighting."""
        if seen.evidence < WARY and (place := self._carried()):
            seen = self._look_nearby(frame, mask, place, seen)
        doubtful = seen.evidence < SURE or not seen.accepted
        self._watch = WATCH if seen.evidence < ALARM else self._watch - dt
        if not doubtful and self._watch <= 0:
            self.call_off()
            return seen
        self._trusted = self._trusted or self._models_from_before()
        self.elapsed += dt
        self._frames += 1
        turning = doubtful and (self._frames % 2 or not self._course.unseen)
        if turning and (place := self._shape.turned(seen.match)):
            other = self._look_nearby(frame, mask, place, seen)
            return other if self._scout.recognises(other.match) else seen
        if doubtful or self._lead or self._frames % DUTY == 0:
            return self._look_afar(frame, mask, seen)
        return seen

    def _models_from_before(self) -> list[Appearance]:
        """The best one first."""
        pool, founder = self._pool, self._audit.founder
        models = [model for model in pool.models if model is not pool.trial]
        models.sort(key=lambda model: model is not pool.best)
        del models[MAX_TRUSTED:]
        return [models[0], founder.copy(), *models[1:]] if founder else models

    def _carried(self) -> Pose | None:
        """Where a jerk of the camera has carried the object, if there was one."""
        course = self._course
        if course.unseen:  # coasting follows the camera already
            return None
        carried = course.pose.shifted(course.camera_shift())
        return carried if course.predicted.distance(carried.centre) > LEAP else None

    def _look_nearby(
        self, frame: Frame, mask: PlacedMap | None, place: Pose, seen: Sighting
    ) -> Sighting:
        other = self._scout.near(frame, mask, place)
        wins = other.accepted and other.evidence > seen.evidence + NEARBY
        return other._replace(leapt=True) if wins else seen

    def _look_afar(self, frame: Frame, mask: PlacedMap | None, seen: Sighting) -> Sighting:
        course, trusted, lead = self._course, self._trusted, self._lead
        if lead:
            place, model = lead.place.shifted(course.camera_shift()), lead.model
        else:
            model = trusted[self._frames // 2 % len(trusted) if self.elapsed > CYCLE else 0]
            place = self._places.next(frame, model.pose.at(course.predicted.centre), self.elapsed)
        other = self._scout.afar(frame, mask, place, model, trusted, seen, self.elapsed)
        bar = seen.evidence + BETTER
        if other.accepted and seen.accepted:
            known = max(each.template.correlation(*seen.match.view) for each in trusted)
            bar -= DISOWN * max(max(seen.match.correlations) - known, 0.0)
        if other.accepted and other.evidence > bar:
            self._pool.fall_back(trusted, model)
            self.call_off()
            return other._replace(leapt=True)
        self._lead = None
        if not lead or other.evidence > lead.evidence:
            again = self._shape.turned(other.match)
            if not again and other.evidence > LEAD:
                again = self._shape.aligned(other.match, haste=2.0)
            self._lead = Lead(again, model, other.evidence) if again else None
        return seen
