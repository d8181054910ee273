"""Each object's own tracker: it measures wherever detections and foreground leave doubt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from olnt_ros.boxes import MIN_SIDE, Box
from olnt_ros.jit import kernel
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.estimator import Estimator
from olnt_ros.scene.existence import COVERED
from olnt_ros.scene.history import Moment
from olnt_ros.scene.ownership import LEAST_MOVING
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.profile import Profile
from olnt_ros.scene.tables import Flags, Rows, Stage
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.trackers import Tracker, create_tracker
from olnt_ros.trackers.identity import Identity

TEMPLATE_ALONE = 0.6  # s with neither detection nor foreground
MAPPER_LIFE = 5.0  # s
RECOGNISED, RETURNED = 0.8, 0.88  # similarities; the second after the object was lost


@dataclass(frozen=True)
class ObjectTrackers:
    settings: TrackerSettings
    fps: float

    def measure(
        self, objects: Estimator, placements: Rows, moment: Moment, live: bool, p: Parameters
    ) -> Rows:
        """The placements, with the trackers' in place of those that left doubt.

        A tracker cannot go back in time, so a replay takes what it said when the frame was new.
        """
        doubtful = np.zeros(len(placements), bool)
        _mark_doubtful(objects.states, placements, p.record, doubtful)
        placements = placements.copy() if doubtful.any() else placements
        for i in np.flatnonzero(doubtful).tolist():
            profile, state, placement = objects.profiles[i], objects.states[i], placements[i]
            alone, lost = state["tracker_only"], state["stage"] == Stage.LOST.value
            if live:
                running = profile.followed_at >= moment.time - 1.01 * moment.dt
                free = lost or (alone and running)
                self._follow(profile, moment, None if free else Box(*placement["box"].tolist()))
            if not (estimate := moment.estimates.get(profile)):
                continue
            if alone or not estimate.visible:
                placement["seen"] = estimate.visible
            elif profile.chosen:
                placement["seen"] = _recognises(objects, i, moment, estimate.box, lost)
            else:
                placement["seen"] = placement["likeness"] > p.least_likeness
            if placement["seen"]:
                placement["box"], placement["sized"] = estimate.box, True
                placement["noise"] = p.placement_noise
                placement["visible"] = max(placement["visible"], estimate.confidence)
        for i, profile in enumerate(objects.profiles):
            if profile.chosen and placements[i]["seen"] and not objects.states[i]["tracker_only"]:
                box = Box(*placements[i]["box"].tolist())
                placements[i]["recognised"] = _recognises(objects, i, moment, box, False)
        return placements

    def catch_up(self, box: Iterable[float], moments: Sequence[Moment]) -> Profile:
        """A chosen object at `box` in the first of these frames, followed into the last."""
        first, tracker = moments[0], self._start(moments[0], box)
        view = tracker.estimate.box
        identity = Identity(first.signature(view))
        profile = Profile((first, view), identity, chosen=True, tracker=tracker)
        first.estimates[profile], profile.followed_at = tracker.estimate, first.time
        for moment in moments[1:]:
            self._follow(profile, moment, None)
        return profile

    def map_of(self, profile: Profile, now: Moment, box: Box, age: float) -> PlacedMap:
        """Starting a tracker costs ten maps, and colours change slowly, so an older one serves."""
        life = min(age / 2, MAPPER_LIFE)  # A young object may have been half out of view.
        if profile.tracker or not profile.mapper or now.time - profile.mapper[1] > life:
            profile.mapper = self._tracker_of(profile), now.time
        return profile.mapper[0].map_around(now.frame, box)

    def _follow(self, profile: Profile, moment: Moment, expected: Box | None) -> None:
        tracker, frame = self._tracker_of(profile), moment.full_frame()
        moment.estimates[profile] = tracker.locate(frame, moment.stamp, None, expected)
        tracker.learn(frame)
        profile.followed_at = moment.time

    def _tracker_of(self, profile: Profile) -> Tracker:
        if profile.tracker is None:
            moment, box = profile.key_view
            profile.tracker = self._start(moment, _in_view(box, *moment.size))
        return profile.tracker

    def _start(self, moment: Moment, box: Iterable[float]) -> Tracker:
        options = {"fps": self.fps, "stamp": moment.stamp, "seed": self.settings.seed}
        return create_tracker(self.settings.tracker, moment.full_frame(), box, **options)


def _recognises(objects: Estimator, index: int, moment: Moment, box: Box, lost: bool) -> bool:
    """Whether an undetected box shows a chosen object. No other object may be there."""
    for i, (other, stage) in enumerate(
        zip(objects.states["box"].tolist(), objects.states["stage"].tolist())
    ):
        if (
            i != index
            and stage == Stage.TRACKED
            and box.intersection(Box(*other)).area > COVERED * box.area
        ):
            return False
    identity, view = objects.profiles[index].identity, moment.signature(box)
    least = max(RETURNED if lost else RECOGNISED, identity.strangers.similarity(view))
    return identity.similarity(view) > least


@kernel
def _mark_doubtful(states: Rows, placements: Rows, p: Parameters, doubtful: Flags) -> None:
    """A template follows neither scale nor a turn for long, nor what fades into the ground."""
    for i in range(len(states)):
        state, placement = states[i], placements[i]
        unsure = not placement.backed and state.undetected > TEMPLATE_ALONE
        if state.from_motion and placement.judged:
            faded = placement.moving < LEAST_MOVING and placement.likeness > p.least_likeness
            unsure = faded and state.travel > 1
        sought = state.chosen or (state.stage == Stage.TRACKED and state.cover < COVERED)
        doubtful[i] = state.tracker_only or (sought and unsure)


def _in_view(box: Box, width: int, height: int) -> Box:
    """A filtered box may have run over the image's edge, where no tracker can start."""
    w, h = min(max(box.w, 2 * MIN_SIDE), width), min(max(box.h, 2 * MIN_SIDE), height)
    return Box(min(max(box.x, 0.0), width - w), min(max(box.y, 0.0), height - h), w, h)
