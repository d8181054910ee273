"""The fused tracker, step by step."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.base import Estimate, State, Tracker
from olnt_ros.trackers.fused.alignment import aligned
from olnt_ros.trackers.fused.appearance import Checkpoints, pace_of
from olnt_ros.trackers.fused.confidence import updated
from olnt_ros.trackers.fused.distractors import Distractors
from olnt_ros.trackers.fused.fast_path import FastPath
from olnt_ros.trackers.fused.locator import Locator
from olnt_ros.trackers.fused.motion import MotionModel
from olnt_ros.trackers.fused.parameters import Parameters
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.fused.search import Search
from olnt_ros.trackers.fused.surroundings import Surroundings
from olnt_ros.trackers.fused.verifier import Candidate, Verifier


class Decision(NamedTuple):
    """What one full look weighed."""

    near: Candidate  # the best match around the prediction
    found: Candidate | None  # by the search
    followed: Candidate | None  # one of those two, or None to coast
    leapt: bool  # it is not where the object's motion led


class FusedTracker(Tracker):
    def __init__(
        self,
        frame: Frame,
        box: Iterable[float],
        *,
        parameters: Parameters | None = None,
        **options: Any,
    ) -> None:
        self._parameters = parameters or Parameters()
        super().__init__(frame, box, **options)

    def _start(self, frame: Frame, mask: PlacedMap | None) -> None:
        box, p = self.estimate.box, self._parameters
        pose = Pose(*box.centre, box.w, box.h)
        self._locator = locator = Locator(pose, self._seed, p)
        self._window, self._model = locator.start(frame, pose, mask)
        self._checkpoints = Checkpoints(self._model, p)
        self._motion = MotionModel(frame, pose, p)
        self._fast_path, self._distractors = FastPath(locator, p), Distractors()
        colour = float(locator.pixels.respond(self._window.posterior).max())
        surroundings = Surroundings(locator.wide, p.ring_gap)
        self._verifier = Verifier(frame, colour, self._checkpoints, surroundings, p)
        self._search = Search(locator, self._verifier, self._motion, p)

        self.decision: Decision | None = None  # None after the fast path
        self._confidence, self._corrected, self._looks = 1.0, False, 0
        self._since_look = self._since_survey = 0.0  # seconds
        self._step = self._dt  # seconds that the last full look stood for

    def _locate(self, frame: Frame, mask: PlacedMap | None, expected: Box | None) -> Estimate:
        motion, p = self._motion, self._parameters
        self.decision, self._corrected = None, False
        self._since_look += self._dt
        motion.predict(frame, self._dt, expected)
        if pose := self._fast_path.locate(frame, mask, motion, self._since_look):
            carried = self._window.pose.shifted(pose.centre - motion.pose.centre)
            self._window = self._window._replace(pose=carried)  # for the probability map
            motion.see(pose, leapt=False)
            return Estimate(motion.pose.box, self._confidence, angle=motion.pose.angle)

        self._step, self._since_look = self._since_look, 0.0
        self.decision = decision = self._decide(frame, mask)
        if followed := decision.followed:
            first = self._checkpoints.first.template, followed.first_fit
            motion.see(aligned(followed.match, p, first), decision.leapt)
            self._verifier.follow(followed)
        else:
            motion.miss(self._model.pose)
        self._window = (followed or decision.near).match.window
        return self._report(followed)

    def _decide(self, frame: Frame, mask: PlacedMap | None) -> Decision:
        """A caller that says where to look also minds the other objects, and does the searching."""
        motion, p, search = self._motion, self._parameters, self._search
        self._looks += 1
        shift = motion.camera_shift() if self._verifier.hidden and not motion.told else 0j
        self._verifier.advance(frame, self._step, shift)
        self._distractors.advance(self._step, shift)
        near, leapt = self._match_near(frame, mask, motion.predicted), False
        claimed = not motion.told and self._mind_distractors(near)
        if near.quality < p.good_quality and (place := motion.carried_by_camera()):
            carried = self._match_near(frame, mask, place)
            if carried.quality > max(near.quality, p.follow_quality):
                near, leapt, claimed = carried, True, False

        followed = None
        if not claimed:
            rise = 1.0 if motion.unseen else blend_rate(self._step, p.rise_time)
            rates = rise, blend_rate(self._step, p.fall_time)
            self._confidence = updated(self._confidence, near.continuity, near.identity, *rates)
            # A weak match is still followed: it is more often a change of shape than an occluder.
            if near.stranger and (motion.unseen or not near.continuity) and not motion.told:
                self._verifier.reject(near)
            elif near.quality > p.follow_quality or (
                self._confidence > p.visible and not motion.told
            ):
                followed = near
        if motion.told or (followed and self._confidence > p.sure and near.identity > p.suspect):
            search.call_off()
            return Decision(near, None, followed, leapt)

        search.elapsed += self._step
        if followed and self._looks % p.search_interval:
            return Decision(near, None, followed, leapt)
        barred = self._distractors.apart_from(motion.predicted)
        barred += [near.match.pose.centre] if followed else []
        # Even a trusted model may have drifted, so the first one gets a third of the turns.
        model = self._checkpoints.trusted if self._looks // 8 % 3 else self._checkpoints.first
        found = search.look(frame, mask, model, barred)
        confidence = (1 - self._confidence) * found.identity
        if confidence <= max(self._confidence, p.switch):
            self._verifier.reject(found)
            return Decision(near, found, followed, leapt)
        self._confidence, self._model = confidence, model.copy()
        search.call_off()
        return Decision(near, found, found, True)

    def _match_near(self, frame: Frame, mask: PlacedMap | None, around: Pose) -> Candidate:
        motion, barred = self._motion, self._distractors.apart_from(around)
        match = self._locator.match(frame, mask, around, motion.spread, self._model, barred)
        fading = 1 + self._parameters.distance_fade * motion.unseen
        distance = around.distance(match.pose.centre) / fading
        return self._verifier.judge(frame, match, distance, fresh=bool(motion.unseen))

    def _mind_distractors(self, near: Candidate) -> bool:
        """Follow the peaks that rival the object's, and say whether the match is one of them."""
        match, motion = near.match, self._motion
        least = self._parameters.distractor_peak * max(match.peak, self._verifier.usual.peak)
        points = [point for peak, point in match.other_peaks if peak > least]
        claimed = self._distractors.claim(match.pose.centre, motion.predicted)
        points += [match.pose.centre] if claimed else []
        self._distractors.observe(points, motion.predicted, self._step, not self._search.elapsed)
        return claimed

    def _report(self, followed: Candidate | None) -> Estimate:
        pose, p, confidence = self._motion.pose, self._parameters, self._confidence
        visible = followed is not None and (confidence > p.visible or self._motion.told)
        self._verifier.report(pose, visible, self._dt)
        if not visible:
            state = State.unseen_for(self._verifier.hidden)
            return Estimate(pose.box, min(confidence, p.visible), state, pose.angle)
        easy = followed and followed.quality > p.good_quality and not self._distractors
        if followed and easy and confidence > p.sure:
            self._fast_path.open(followed.match)
        return Estimate(pose.box, confidence, angle=pose.angle)

    def learn(self, frame: Frame, mask: PlacedMap | None = None) -> None:
        locator, pose, window, p = self._locator, self._motion.pose, self._window, self._parameters
        followed, pace = self.decision and self.decision.followed, pace_of(self._step)
        if self._corrected:  # the caller vouches for the box
            window, view = locator.window(frame, pose, mask), locator.view(frame, pose, mask)
        elif followed and not followed.stranger:
            view = followed.match.view
            pace *= min(max((followed.quality + 1) / p.full_pace_quality, 0.1), 1.2)
        else:
            if self.decision:
                self._checkpoints.doubt()
            return
        if self._corrected or (followed and followed.quality > p.good_quality):
            self._model.pose = pose
        x, y = locator.wide.cell_of(window.pose, pose.centre)
        self._model.learn(window.spectrum, x, y, view.cells, pace)
        if self._confidence > 0.5:  # no checkpoint can undo what the posterior learns
            locator.pixels.learn(window.features, window.owners, x, y, pace)
        if self._confidence <= p.sure or self._verifier.probation:
            self._checkpoints.doubt()
            return
        self._checkpoints.confirm(self._model, self._step)
        if followed and not self._corrected:
            self._learn_identity(frame, mask, followed)

    def _learn_identity(self, frame: Frame, mask: PlacedMap | None, followed: Candidate) -> None:
        """Learn the object's look, and one stranger: now and then afar, else in the window."""
        self._verifier.learn(followed)
        self._since_survey += self._step
        match = followed.match
        if self._since_survey > self._parameters.survey_time and not self._motion.told:
            self._since_survey = 0.0
            self._search.survey(frame, mask, followed)
        elif match.other_peaks:
            _, point = max(match.other_peaks, key=lambda other: other[0])
            self._verifier.exclude(frame, match.pose.at(point), followed)

    def probability_map(self) -> PlacedMap:
        window = self._window
        return self._locator.pixels.map_around(window.patch, self._motion.pose.box, window.pose)

    def map_around(self, frame: Frame, box: Box) -> PlacedMap:
        return self._locator.pixels.map_around(frame, box)

    def _correct(self, box: Box) -> None:
        # An upright box says little about the angle, but errors in it must not add up.
        found = self._motion.pose
        pose = found._replace(angle=found.angle / 2).fitted(box).bounded(*self.image_size)
        self._motion.place(pose)
        self._confidence, self._corrected = 1.0, True
        self._verifier.accept(pose)
        self._fast_path.close()
        self._search.call_off()

    def _rescale(self, sx: float, sy: float) -> None:
        self._motion.pose = self._motion.pose.rescaled(sx, sy)
        self._motion.stop()
        self._checkpoints.doubt()
        for model in {self._model, self._checkpoints.trusted, self._checkpoints.first}:
            model.pose = model.pose.rescaled(sx, sy)
        self._verifier.rescale(sx, sy)
        self._distractors = Distractors()
        self._fast_path.close()
        self._search.call_off()
