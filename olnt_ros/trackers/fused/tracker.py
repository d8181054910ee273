"""The fused tracker, step by step."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.base import Estimate, State, Tracker
from olnt_ros.trackers.fused.appearance import Appearance
from olnt_ros.trackers.fused.confidence import cues_of, distances_of, log_odds, probability
from olnt_ros.trackers.fused.locator import Locator, Match
from olnt_ros.trackers.fused.motion import Camera, Motion
from olnt_ros.trackers.fused.parts import Parts
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.fused.search import Search
from olnt_ros.trackers.fused.shape import Shape
from olnt_ros.trackers.fused.surroundings import Surroundings
from olnt_ros.trackers.pool import ModelPool, Policy

SURE, KEEP, RETURN, TAKE, LEAD, BETTER = -0.13, -2.3, -0.34, -0.78, -3.0, 1.7
M1, M2, M3 = 0.1, 0.2, 0.2
RATIO = 1.2
LOST_AFTER = 1.0
FIRST = (0.4, 0.5)
BG, BGM, BGF = 14.0, 0.05, 0.0
SETTLED, FADE, FAR, PIXEL_DOUBT = 2.0, 2.0, 1.0, 0.6
WATCH, ALARM, DUTY, DISOWN, NEARBY, CYCLE = 2.0, 0.0, 3, 8.0, 0.5, 1.0
LOG = TRUTH = None


class Sighting(NamedTuple):
    match: Match
    odds: float


class FusedTracker(Tracker):
    def __init__(
        self, frame: Frame, box: Iterable[float], *, without: str | None = None, **options: Any
    ) -> None:
        self._parts = Parts.without(without)
        super().__init__(frame, box, **options)

    def _start(self, frame: Frame, mask: PlacedMap | None) -> None:
        box = self.estimate.box
        self._pose = pose = Pose(*box.centre, box.w, box.h)
        self._locator = locator = Locator(frame, pose, self._seed, self._parts)
        self._window = window = locator.window(frame, pose, mask)
        locator.pixels.learn(window.features, window.owners, 0.0, 0.0, math.inf)
        view = locator.view(frame, pose, mask)
        first = Appearance(window.spectrum, locator.wide, view.cells, locator.close, pose)
        self._pool = ModelPool(first, Appearance.copy, (M1, M2, M3), ratio=RATIO)
        posterior = locator.pixels.posterior(window.features, window.owners)
        self._shape = Shape(
            locator,
            pose,
            locator.pixels.outline(posterior, 0.0, 0.0),
            locator.pixels.axis(posterior, pose, 0.0, 0.0)[2],
            self._parts,
        )
        self._first = (FIRST[0], 1 - 0.8 * float(locator.pixels.respond(posterior).max()), FIRST[1])
        self._motion, self._camera = Motion(), Camera(frame)
        self._search = Search(locator)
        self._surroundings = Surroundings()
        self._surroundings.remember(frame, pose, 0.0)
        self._match: Match | None = None
        self._lookalikes: list[complex] = []
        self._lead: Sighting | None = None
        self._unseen = self._doubted = self._watch = 0.0
        self._corrected = False
        self._frames = 0

    def _weigh(self, frame, match, predicted, kind):
        distance = predicted.distance(match.pose.centre) / (
            1 + FADE * (self._doubted if kind == 2 else self._unseen)
        )
        cues = cues_of(
            match, self._pool.usual or self._first, distance, bool(self._unseen or kind == 2)
        )
        odds = log_odds(cues) - FAR * min(self._unseen, 1.0)
        own = other = 0.0
        leap = kind == 2 or self._unseen or distance > 0.5
        if LOG is not None or (BG and odds > KEEP and (leap or (BGF and odds < SURE))):
            own, other = self._surroundings.likeness(frame, match.pose)
            odds -= (BG if leap else BGF) * max(other - max(own, 0.6) + BGM, 0)
        if LOG is not None:
            LOG.append((kind, self._unseen, distance, odds, *match.pose.box, *cues, own, other))
            if TRUTH is not None:
                o = match.pose.box.overlap(Box(*TRUTH))
                odds = (
                    (max(odds, RETURN + 0.1) if not kind else 3 if self._unseen else -5)
                    if o > 0.2
                    else -5
                )
        return Sighting(match, odds)

    def _locate(self, frame: Frame, mask: PlacedMap | None, expected: Box | None) -> Estimate:
        dt, pool, motion, locator, camera = (
            self._dt,
            self._pool,
            self._motion,
            self._locator,
            self._camera,
        )
        camera.advance(frame)
        before = self._pose
        if expected is not None:
            predicted = before.fitted(expected)
        elif self._unseen:
            predicted = motion.coast(before, camera.shift, dt).bounded(*self.image_size)
            self._surroundings.move(camera.shift)
            self._lookalikes = [point + camera.shift for point in self._lookalikes]
        else:
            predicted = motion.predict(before, dt)
        model = (None if self._unseen else pool.trial) or pool.best
        others = (
            [point for point in self._lookalikes if predicted.distance(point) > 0.8]
            if self._parts.lookalikes
            else []
        )
        spread = motion.spread(self._unseen)
        seen = self._weigh(
            frame,
            locator.match(frame, mask, predicted, spread, model, pool.models, others),
            predicted,
            0,
        )
        self._lookalikes = (
            seen.match.lookalikes
            if not self._unseen and not self._doubted
            else seen.match.lookalikes[: len(others)]
        )
        found = seen.odds > (RETURN if self._unseen and expected is None else KEEP)
        jumped = False
        if seen.odds < ALARM and self._watch <= 0:
            self._trusted = [each for each in pool.models if each is not pool.trial]
            self._trusted.sort(key=lambda each: each is not pool.best)
        self._watch = WATCH if seen.odds < ALARM else self._watch - dt
        self._frames += 1
        doubt = seen.odds < SURE or not found
        self._doubted = self._doubted + dt if doubt or self._watch > 0 else 0.0
        if (
            expected is None
            and self._parts.search
            and (doubt or (self._watch > 0 and (self._lead or self._frames % DUTY == 0)))
        ):
            frozen = self._trusted if self._watch > 0 else [pool.best]
            carried = before.shifted(camera.shift) if not self._unseen and doubt else predicted
            place = (
                carried
                if predicted.distance(carried.centre) > 0.5
                else self._shape.turned(seen.match)
                if doubt and self._frames % 2 + (not self._unseen)
                else None
            )
            near = place is not None
            if not near:
                model = (
                    self._lead[2]
                    if self._lead and self._lead[2] in frozen
                    else frozen[self._frames // 2 % len(frozen) if self._doubted > CYCLE else 0]
                )
                place = (
                    self._lead[0].shifted(camera.shift)
                    if self._lead
                    else self._search.next_place(
                        frame, model.pose.at(predicted.x, predicted.y), self._doubted
                    )
                )
            avoid = [*others, seen.match.pose.centre] if found and not near else others
            match = locator.match(
                frame,
                mask,
                place,
                spread if near else 99.0,
                model,
                pool.models if near else frozen,
                avoid,
            )
            other = self._weigh(frame, match, place if near else predicted, 1 if near else 2)
            lead, self._lead = self._lead, None
            bar = seen.odds
            if not near and found:
                known = max(each.template.correlation(*seen.match.view) for each in frozen)
                bar -= DISOWN * max(max(seen.match.correlations) - known, 0)
            if other.odds > (
                max(RETURN if self._unseen else KEEP, bar + NEARBY)
                if near
                else max(TAKE, bar + BETTER)
            ):
                if not near:
                    pool.models, pool.best, pool.trial = list(frozen), model, None
                    other = other._replace(match=match._replace(correlations=match.correlations))
                seen, found, jumped = other, True, True
                self._watch = 0.0 if not near else self._watch
            elif not near and (not lead or lead[1] < other.odds):
                place = self._shape.turned(match) or (
                    self._shape.aligned(match, 2.0) if other.odds > LEAD else None
                )
                self._lead = (place, other.odds, model) if place else None
        else:
            self._lead = None
        match, self._odds = seen.match, seen.odds
        self._window, self._corrected = match.window, False
        if found:
            self._match, self._pose = match, self._shape.fit(match, dt).bounded(*self.image_size)
            if jumped or self._unseen:
                motion.restart()
            else:
                motion.observe(before, self._pose, dt)
            self._unseen, state = 0.0, State.TRACKED
        else:
            if not self._unseen and expected is None:
                motion.hide(camera.shift, dt)
                predicted = motion.coast(before, camera.shift, dt).bounded(*self.image_size)
                predicted = (
                    pool.best.pose.at(predicted.x, predicted.y) if expected is None else predicted
                )
            self._match, self._pose = None, predicted
            self._unseen += dt
            state = State.OCCLUDED if self._unseen < LOST_AFTER else State.LOST
        self.log = (seen.odds, max(match.correlations), match.peak, match.colour)
        return Estimate(self._pose.box, probability(seen.odds - KEEP), state, self._pose.angle)

    def learn(self, frame: Frame, mask: PlacedMap | None = None) -> None:
        match, pose, locator, window = self._match, self._pose, self._locator, self._window
        if self._corrected:
            if (
                window.pose.box.overlap(pose.box) < 0.5
                or abs(math.log(pose.size / window.pose.size)) > 0.1
            ):
                window = locator.window(frame, pose, mask)
            view, model = locator.view(frame, pose, mask), self._pool.best
        elif match is None:
            return
        else:
            view, model = match.view, self._pool.validate(distances_of(match), self._dt)
            model.usual_peak += 0.1 * (match.peak - model.usual_peak)
            if self._odds > SETTLED or model is self._pool.trial:
                model.pose = pose
        right, down = locator.cells_to(window, pose.centre)
        model.learn(window.spectrum, right, down, view.cells, self._dt, model is self._pool.trial)
        locator.pixels.learn(
            window.features,
            window.owners,
            right,
            down,
            self._dt * (PIXEL_DOUBT**2 if model is self._pool.trial else 1),
        )
        if not self._doubted:
            self._surroundings.remember(frame, pose, self._dt)

    def similarity(self, frame: Frame, box: Box, mask: PlacedMap | None = None) -> float:
        pool, pose = self._pool, self._pose.fitted(box)
        match = self._locator.match(frame, mask, pose, 0.25, pool.best, pool.models)
        return probability(
            log_odds(
                cues_of(
                    match, pool.usual or self._first, 2 * pose.distance(match.pose.centre), False
                )
            )
        )

    def probability_map(self) -> PlacedMap:
        return self._locator.pixels.upright_map(
            self._window.patch, self._window.pose, self._pose.box.grown(2)
        )

    def _correct(self, box: Box) -> None:
        self._pose = (
            self._pose._replace(angle=0.5 * self._pose.angle).fitted(box).bounded(*self.image_size)
        )
        self._corrected, self._unseen, self._doubted = True, 0.0, 0.0

    def _rescale(self, sx: float, sy: float) -> None:
        self._pose = self._pose.fitted(self.estimate.box)
        self._motion.restart()
