"""Looks at one more place: for the object while it is in doubt, and else for strangers."""

import math
from typing import NamedTuple

from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.fused.alignment import aligned
from olnt_ros.trackers.fused.appearance import Appearance
from olnt_ros.trackers.fused.locator import Locator
from olnt_ros.trackers.fused.motion import MotionModel
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.fused.proposals import Proposals
from olnt_ros.trackers.fused.verifier import Candidate, Verifier


class NearMiss(NamedTuple):
    pose: Pose  # with its size and angle corrected
    identity: float


class Search:
    def __init__(
        self, locator: Locator, verifier: Verifier, motion: MotionModel, parameters: Parameters
    ) -> None:
        self._locator, self._verifier, self._motion = locator, verifier, motion
        self._parameters = parameters
        self._proposals = Proposals(locator.pixels.classifier, parameters)
        self._turn = 0
        self.call_off()

    def call_off(self) -> None:
        self.elapsed = 0.0  # seconds in doubt
        self._near_miss: NearMiss | None = None

    def look(
        self, frame: Frame, mask: PlacedMap | None, model: Appearance, barred: list[complex]
    ) -> Candidate:
        """The best candidate at the next place, apart from the `barred` points."""
        p, motion, last = self._parameters, self._motion, self._near_miss
        self._turn += 1
        if last:
            place = last.pose.shifted(motion.camera_shift())
        else:
            # What is being followed may have led away from where the object was left.
            led_away = not motion.unseen and self._turn // 4 % 2
            around = self._verifier.last_seen if led_away else motion.predicted
            place = self._proposals.next(frame, model.pose.at(around.centre), self.elapsed)
        match = self._locator.match(frame, mask, place, math.inf, model, barred)
        distance = motion.predicted.distance(match.pose.centre) / (
            1 + p.distance_fade * self.elapsed
        )
        found = self._verifier.judge(frame, match, distance, fresh=True)
        self._near_miss = None
        if found.identity > (last.identity if last else p.near_miss):
            self._near_miss = NearMiss(aligned(match, p, haste=2.0), found.identity)
        return found

    def survey(self, frame: Frame, mask: PlacedMap | None, own: Candidate) -> None:
        """Note as a stranger what the search would find, were the object to vanish now."""
        pose, model = self._motion.pose, own.match.model
        place = self._proposals.standing_out(frame, pose, self._parameters.survey_time)
        match = self._locator.match(frame, mask, place, math.inf, model, [pose.centre])
        self._verifier.exclude(frame, aligned(match, self._parameters, haste=2.0), own)
