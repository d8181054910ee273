"""The fused tracker, step by step."""

import math
from collections.abc import Iterable
from typing import Any

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.base import Estimate, State, Tracker
from olnt_ros.trackers.fused.appearance import Appearance
from olnt_ros.trackers.fused.audit import Audit
from olnt_ros.trackers.fused.confidence import confidence_of, cues_of, distances_of, logistic
from olnt_ros.trackers.fused.course import Course
from olnt_ros.trackers.fused.features import sample_cells
from olnt_ros.trackers.fused.glance import Glance
from olnt_ros.trackers.fused.locator import Locator
from olnt_ros.trackers.fused.outline import Outline
from olnt_ros.trackers.fused.parts import Parts
from olnt_ros.trackers.fused.places import Places
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.fused.scout import Scout, Sighting
from olnt_ros.trackers.fused.search import Search
from olnt_ros.trackers.fused.shape import Shape
from olnt_ros.trackers.pool import ModelPool

# A view is doubtful when a distance exceeds this ratio to its usual value, plus a margin.
JUMP_RATIO, JUMP_MARGINS = 1.2, (0.1, 0.2, 0.2)
NUDGE = 0.1  # of the size: a caller that steers corrects by this much in any frame
SETTLED = 2.0  # the evidence at which a pose is worth returning to
VISIBLE = 0.82  # the confidence that it takes


class FusedTracker(Tracker):
    def __init__(
        self, frame: Frame, box: Iterable[float], *, without: str | None = None, **options: Any
    ) -> None:
        self._parts = Parts.without(without)
        super().__init__(frame, box, **options)

    def _start(self, frame: Frame, mask: PlacedMap | None) -> None:
        box, parts = self.estimate.box, self._parts
        pose = Pose(*box.centre, box.w, box.h)
        self._locator = locator = Locator(pose, self._seed, parts)
        self._window = window = locator.window(frame, pose, mask, first=True)
        view, grids = locator.view(frame, pose, mask), (locator.wide, locator.close)
        first = Appearance(window.spectrum, window.posterior, view.cells, *grids, pose)

        self._pool = pool = ModelPool(first, Appearance.copy, JUMP_MARGINS, ratio=JUMP_RATIO)
        self._course = course = Course(frame, pose, parts)
        self._glance = Glance(locator)
        self._scout = scout = Scout(locator, pool, course, window, parts)
        self._shape = shape = Shape(Outline(locator.wide, window.posterior, pose), pose, parts)
        self._audit = audit = Audit(locator, shape, pool)
        self._search = Search(scout, Places(locator.pixels.classifier), shape, pool, course, audit)

        self._seen: Sighting | None = None  # None after a glance
        self._corrected = False
        self._evidence = math.inf  # of the last full look
        self._hidden = 0.0  # seconds since the object was last reported visible
        self._since_look = 0.0  # seconds since the last full look
        self._step = 0.0  # seconds that the last full look stood for

    def _locate(self, frame: Frame, mask: PlacedMap | None, expected: Box | None) -> Estimate:
        course = self._course
        self._seen, self._corrected = None, False
        self._since_look += self._dt
        course.predict(frame, self._dt, expected)
        if pose := self._glance.at(frame, mask, course, self._since_look):
            return self._glanced(pose)
        self._seen = seen = self._look(frame, mask)
        if seen.accepted:
            course.see(self._shape.fit(seen.match, self._since_look), seen.leapt)
        else:
            course.miss(self._pool.best.pose)
        self._window, self._step, self._since_look = seen.match.window, self._since_look, 0.0
        return self._report(seen)

    def learn(self, frame: Frame, mask: PlacedMap | None = None) -> None:
        seen, pose, pool, locator = self._seen, self._course.pose, self._pool, self._locator
        window, model = self._window, pool.best
        if self._corrected:  # the caller vouches for the box
            if not seen or not locator.serves(window, pose):
                window = locator.window(frame, pose, mask)
            view, model.pose = locator.view(frame, pose, mask), pose
        elif seen and seen.accepted:
            view, model = seen.match.view, self._validate(seen)
        else:
            return
        x, y = locator.wide.cell_of(window.pose, pose.centre)
        on_trial = model is pool.trial
        model.learn(window.spectrum, window.posterior, x, y, view.cells, self._step, on_trial)
        locator.pixels.learn(window.features, window.owners, x, y, self._step)
        if not (self._search.elapsed or self._course.told):
            self._scout.surroundings.remember(frame, pose, self._step)

    def _glanced(self, pose: Pose) -> Estimate:
        course, window = self._course, self._window
        carried = window.pose.shifted(pose.centre - course.pose.centre)
        self._window = window._replace(pose=carried)  # for the probability map
        course.see(pose, leapt=False)
        return Estimate(course.pose.box, self.estimate.confidence, angle=course.pose.angle)

    def _look(self, frame: Frame, mask: PlacedMap | None) -> Sighting:
        """A caller that says where to look also minds the other objects, and does the searching."""
        scout, search, parts, course = self._scout, self._search, self._parts, self._course
        if course.told:
            seen = scout.near(frame, mask, course.predicted)
        else:
            seen = scout.follow(frame, mask, self._dt, not (search.elapsed or course.unseen))
            if parts.search:
                seen = search.improve(frame, mask, seen, self._dt)
        if seen.evidence < SETTLED or search.elapsed:
            return seen
        if (
            parts.audit
            and not course.told
            and (match := self._audit.check(frame, mask, seen.match))
        ):
            return seen._replace(match=match, leapt=True)
        if parts.glance and not (self._pool.trial or scout.lookalikes or self._hidden):
            self._glance.allow(seen.match.model, max(seen.match.correlations))
        return seen

    def _report(self, seen: Sighting) -> Estimate:
        """A weak match is followed, since it is the best guess, but it is not called visible."""
        pose = self._course.pose
        outside = pose.outside(*self.image_size)
        self.cues = cues_of(seen.accepted, seen.evidence, self._evidence, outside)
        self._evidence = seen.evidence
        confidence = confidence_of(self.cues)
        visible = seen.accepted and (self._course.told or confidence > VISIBLE)
        self._hidden = 0.0 if visible else self._hidden + self._dt
        state = State.TRACKED if visible else State.unseen_for(self._hidden)
        return Estimate(pose.box, confidence, state, pose.angle)

    def _validate(self, seen: Sighting) -> Appearance:
        """The model that is to learn a view: the one that fits, or in doubt a copy on trial."""
        pool, model = self._pool, self._pool.best
        if self._parts.pool:
            model = pool.validate(distances_of(seen.match), self._step) or model
        fits = seen.evidence > SETTLED or model is pool.trial
        model.note(seen.match.peak, self._course.pose if fits else None)
        return model

    def similarity(self, frame: Frame, box: Box, mask: PlacedMap | None = None) -> float:
        pool, pose = self._pool, self._course.pose.fitted(box).bounded(*self.image_size)
        match = self._locator.match(frame, mask, pose, 0.25, pool.best, pool.models)
        evidence = self._scout.evidence(match, 2 * pose.distance(match.pose.centre))
        return logistic(evidence)

    def probability_map(self) -> PlacedMap:
        window, pixels = self._window, self._locator.pixels
        return pixels.upright_map(window.patch, window.pose, self._course.pose.box)

    def map_around(self, frame: Frame, box: Box) -> PlacedMap:
        pose = self._course.pose.fitted(box)
        patch = sample_cells(frame, pose, self._locator.wide)
        return self._locator.pixels.upright_map(patch, pose, box)

    def _correct(self, box: Box) -> None:
        # An upright box says little about the angle, but errors in it must not add up.
        found = self._course.pose
        pose = found._replace(angle=found.angle / 2).fitted(box).bounded(*self.image_size)
        nudge = self._course.told and max(found.distance(pose.centre), found.stretch(pose)) < NUDGE
        if not nudge:
            self._glance.forbid()
        self._corrected |= not nudge or self._seen is not None  # a nudged glance is no lesson
        self._course.place(pose)
        self._search.call_off()
        self._hidden = 0.0

    def _rescale(self, sx: float, sy: float) -> None:
        self._course.pose = self._course.pose.rescaled(sx, sy)
        self._course.stop()
        self._shape.first = self._shape.first.rescaled(sx, sy)
        for model in filter(None, [*self._pool.models, self._audit.founder]):
            model.pose = model.pose.rescaled(sx, sy)
        self._scout.forget_places()
        self._search.call_off()
        self._glance.forbid()
