"""The Online Learning Neural Tracker, step by step. docs/olnt.md lists where it departs."""

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.base import Estimate, State, Tracker
from olnt_ros.trackers.olnt.first_box import whole_object
from olnt_ros.trackers.olnt.occlusion import (
    COVERED_ABOVE,
    FOUND_ABOVE,
    GONE_BELOW,
    RecentMotion,
    Visibility,
)
from olnt_ros.trackers.olnt.size import SizeFollower
from olnt_ros.trackers.olnt.target import Localisation, TargetModel
from olnt_ros.trackers.olnt.window import ClassifiedWindow, new_classifier

LABEL_TIME = 1.5  # seconds over which the histograms behind the labels forget
TARGET_TIME = 3.0  # and the target model
WIDE_MARGIN = 1.75  # box sides: where the background starts if the first box may be 40% short
OFF_CENTRE = 0.25  # box sides from a window's centre, beyond which it is taken again


class OlntTracker(Tracker):
    def _start(self, frame: Frame, mask: PlacedMap | None) -> None:
        self._target, self._size, self._motion = TargetModel(), SizeFollower(), RecentMotion()
        self._unseen = 0.0
        self._develop_classifier(frame, WIDE_MARGIN, mask)
        self.estimate = Estimate(whole_object(frame, self._window, self.estimate.box))
        self._develop_classifier(frame, 1.0, mask)
        self._target.learn(self._window, self.estimate.box, 1.0)
        self._visibility = Visibility(self._target.localise(self._window, steps=0).density)

    def _locate(self, frame: Frame, mask: PlacedMap | None, expected: Box | None) -> Estimate:
        last, dt = self.estimate.box, self._dt
        found = self._localise(frame, expected or last, mask)
        self._window = found.window
        if found.hidden > COVERED_ABOVE:  # dynamic occlusion
            return self._missing(expected or self._motion.coasted(last, dt))
        if self._share(found) < (FOUND_ABOVE if self._unseen else GONE_BELOW):  # complete
            if expected is None:
                found = self._search(frame, mask)
            if self._share(found) < FOUND_ABOVE:
                return self._missing(expected or last)

        self._window = found.window
        self._visibility.observe(found.density, found.hidden, dt)  # partial
        if not self._unseen:
            self._motion.record(last, found.box, dt)
        self._unseen = 0.0
        return Estimate(self._adapt_box(found), min(self._visibility.share, 1.0))

    def learn(self, frame: Frame, mask: PlacedMap | None = None) -> None:
        if self._unseen or not self._visibility.may_learn:
            return
        box = self.estimate.box
        if self._window.offset(box) > OFF_CENTRE:
            self._window = ClassifiedWindow(self._classifier, frame, box, mask)
        self._window.learn(box, 1.0, mask, blend_rate(self._dt, LABEL_TIME))
        self._target.learn(self._window, box, blend_rate(self._dt, TARGET_TIME))

    def probability_map(self) -> PlacedMap:
        return self._window.map

    def map_around(self, frame: Frame, box: Box) -> PlacedMap:
        return ClassifiedWindow(self._classifier, frame, box, None).map

    def _correct(self, box: Box) -> None:
        self._size = SizeFollower()
        self._unseen = 0.0
        self._visibility.vouch()

    def _rescale(self, sx: float, sy: float) -> None:
        """Nothing to do: all that outlasts a frame is relative to the box."""

    def _develop_classifier(self, frame: Frame, margin: float, mask: PlacedMap | None) -> None:
        box = self.estimate.box
        self._classifier = new_classifier(frame, box, self._seed)
        self._window = ClassifiedWindow(self._classifier, frame, box, mask)
        self._window.learn(box, margin, mask, 1.0)
        self._window.classify()

    def _localise(self, frame: Frame, box: Box, mask: PlacedMap | None) -> Localisation:
        found = self._look(frame, box, mask)
        if found.window.offset(found.box) > OFF_CENTRE:
            return self._look(frame, found.box, mask)
        return found

    def _search(self, frame: Frame, mask: PlacedMap | None) -> Localisation:
        places = self._motion.places(self.estimate.box, self._unseen + self._dt)
        best = max((self._look(frame, place, mask) for place in places), key=self._share)
        return self._look(frame, best.box, mask) if self._share(best) > GONE_BELOW else best

    def _look(self, frame: Frame, box: Box, mask: PlacedMap | None) -> Localisation:
        return self._target.localise(ClassifiedWindow(self._classifier, frame, box, mask))

    def _adapt_box(self, found: Localisation) -> Box:
        if self._visibility.may_resize:
            return self._size.follow(found, self._dt, self.image_size)
        return found.box

    def _missing(self, box: Box) -> Estimate:
        self._unseen += self._dt
        return Estimate(box, 0.0, State.unseen_for(self._unseen))

    def _share(self, found: Localisation) -> float:
        return found.density / self._visibility.nominal
