"""The fused tracker, step by step."""

import math

import cv2
import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.base import Estimate, State, Tracker
from olnt_ros.trackers.fused.appearance import Appearance, paced
from olnt_ros.trackers.fused.locator import Locator, Match
from olnt_ros.trackers.fused.motion import Motion, shifted
from olnt_ros.trackers.fused.pose import Pose
from olnt_ros.trackers.fused.search import Search
from olnt_ros.trackers.fused.surroundings import Surroundings
from olnt_ros.trackers.pool import ModelPool

GT, GS, GA, GR = 0.5, 0.5, 0.2, 0.7
PIXEL_RATE = 0.02
MARGINS = (0.1, 0.2, 0.2)
RATIO = 1.2
SURE, KEEP, RETURN, TAKE, LEAD = -1.0, -4.0, -1.0, 1.0, -1.5
WEIGHTS = [0.0, 6, 2, 3, 0, 3, 2, 2]
BIAS = -1.0
LOST_AFTER = 1.0
FIRST = (0.3, 0.6, 0.4)
BS, BP, NG, REFT = 0.0, 0.0, 0.7, 0.05
GROW = 0.0
BG = 0.0
LOG = TRUTH = None


class FusedTracker(Tracker):
    def _start(self, frame: Frame, mask: PlacedMap | None) -> None:
        box = self.estimate.box
        self._pose = pose = Pose(*box.centre, box.w, box.h)
        self._locator = locator = Locator(frame, pose, mask, self._seed)
        self._window = window = locator.window(frame, pose, mask)
        locator.pixels.learn(window.features, window.owners, 0, 0, 1.0)
        first = Appearance(
            window.spectrum, locator.wide, locator.view(frame, pose, mask).cells, locator.close
        )
        locator.support = first.template.support
        self._pool = ModelPool(first, Appearance.copy, MARGINS, ratio=RATIO)
        self._motion = Motion(frame)
        self._search = Search(locator)
        self._surroundings = Surroundings()
        self._surroundings.remember(frame, pose, 0.0)
        self._match: Match | None = None
        self._lead: Pose | None = None
        self._unseen = self._doubted = self._pixels_due = 0.0
        self._corrected = False
        posterior = locator.pixels.posterior(window.features, window.owners)
        self._outline = np.array(locator.pixels.outline(posterior, 0, 0))
        self._first = (
            FIRST[0],
            1 - 0.8 * float(locator.pixels.respond(posterior)[20, 20]),
            FIRST[2],
        )

    def _weigh(self, frame, match, kind):
        usual = self._pool.usual or self._first
        ncc = max(match.correlations)
        f = [
            ncc,
            ncc - 1 + usual[0],
            match.colour,
            match.colour - 1 + usual[1],
            match.peak,
            match.peak - 1 + usual[2],
            min(match.lead, 0.5),
        ]
        match.evidence = (
            BIAS + WEIGHTS[0] + sum(w * v for w, v in zip([WEIGHTS[7], *WEIGHTS[1:7]], f))
        )
        own = other = 0.0
        if LOG is not None or (BG and (kind or match.evidence < SURE) and match.evidence > KEEP):
            own, other = self._surroundings.likeness(frame, match.pose)
            match.evidence -= BG * max(other - own, 0)
        if LOG is not None:
            LOG.append(
                (
                    kind,
                    self._unseen,
                    self._pose.distance(match.pose.x, match.pose.y),
                    match.evidence,
                    *match.pose.box,
                    *f,
                    own,
                    other,
                    self._pool.trial is not None,
                    min(match.correlations),
                )
            )
            if TRUTH is not None:
                o = match.pose.box.overlap(Box(*TRUTH))
                match.evidence = (
                    (max(match.evidence, 0.6) if not kind else 3 if self._unseen else -5)
                    if o > 0.2
                    else -5
                )
        return match

    def _locate(self, frame: Frame, mask: PlacedMap | None, expected: Box | None) -> Estimate:
        dt, pool, motion, locator = self._dt, self._pool, self._motion, self._locator
        motion.advance(frame)
        before = self._pose
        if expected is not None:
            predicted = before.fitted(expected)
        elif self._unseen:
            predicted = self._bounded(motion.coast(before, dt, self._unseen + dt))
            self._surroundings.move(motion.camera)
        else:
            predicted = motion.predict(before, dt)
        model = (None if self._unseen else pool.trial) or pool.best
        match = self._weigh(frame, locator.match(frame, predicted, mask, model, pool.models), 0)
        found = match.evidence > (RETURN if self._unseen and expected is None else KEEP)
        jumped = False
        if expected is None and (match.evidence < SURE or self._doubted):
            frozen = [each for each in pool.models if each is not pool.trial]
            near = (
                not self._unseen
                and abs(complex(before.x - predicted.x, before.y - predicted.y) + motion.camera)
                > 0.5 * before.size
                and match.evidence < SURE
            )
            if near:
                place = shifted(before, motion.camera)
            else:
                place = self._lead or self._search.next_place(frame, predicted, self._doubted)
            model = pool.best if pool.best in frozen else frozen[-1]
            other = self._weigh(
                frame,
                locator.match(
                    frame,
                    place,
                    mask,
                    model,
                    frozen,
                    anywhere=not near,
                    avoid=[match.pose[:2]] if found else (),
                ),
                1 if near else 2,
            )
            had_lead, self._lead = self._lead, None
            if other.evidence > max(RETURN if near else TAKE, match.evidence + 1):
                match, found, jumped = other, True, True
            elif other.evidence > max(LEAD, match.evidence) and (
                not had_lead or self._lead_evidence < other.evidence
            ):
                self._lead, self._lead_evidence = self._aligned(other, 2), other.evidence
            self._doubted = (
                self._doubted + dt if match.evidence < SURE or (pool.trial and not jumped) else 0.0
            )
        self._window, self._corrected = match.window, False
        if found:
            self._match, self._pose = match, self._bounded(self._aligned(match, 1))
            self._pose = self._outlined(match, self._pose)
            if jumped or self._unseen:
                motion.stop()
            else:
                motion.observe(before, self._pose, dt)
            self._unseen, state = 0.0, State.TRACKED
        else:
            if not self._unseen and expected is None:
                predicted = self._bounded(motion.coast(before, dt, dt))
            self._match, self._pose = None, predicted
            self._unseen += dt
            state = State.OCCLUDED if self._unseen < LOST_AFTER else State.LOST
        self.log = (match.evidence, max(match.correlations), match.peak, match.colour)
        confidence = 1 / (1 + math.exp(-match.evidence - 1.5 + 3 * (not found)))
        return Estimate(self._pose.box, confidence, state, self._pose.angle)

    def _aligned(self, match, boost):
        right, down, wider, taller, turn = match.model.template.alignment(*match.view)

        def cl(x, m):
            return min(max(x, -m), m)

        scale, aspect = (
            boost * GS * cl((wider + taller) / 2, 0.1) + GROW,
            GA * cl((wider - taller) / 2, 0.1),
        )
        return match.pose.changed(
            GT * cl(right, 0.07),
            GT * cl(down, 0.07),
            scale + aspect,
            scale - aspect,
            GR * cl(turn, 0.2),
        )

    def _outlined(self, match, pose):
        if not (BS or BP):
            return pose
        e = np.array(
            self._locator.pixels.outline(
                match.window.posterior, *self._locator.cells_to(match.window, pose)
            )
        )
        t = min(max((NG - max(match.correlations)) / 0.3, 0), 1)
        self._outline += paced(REFT, self._dt) * (1 - t) * (e - self._outline)
        e = (
            np.clip(e - self._outline, -0.4, 0.4)
            * t
            * min(max((match.colour - 0.2) / 0.3, 0), 1)
            * paced(1, self._dt)
        )
        return pose.changed(BP * e[0], BP * e[1], BS * e[2], BS * e[3])

    def _bounded(self, pose: Pose) -> Pose:
        width, height = self.image_size
        longest = max(width, height)
        w, h = min(max(pose.w, 3.0), longest), min(max(pose.h, 3.0), longest)
        return Pose(
            min(max(pose.x, 0.0), width),
            min(max(pose.y, 0.0), height),
            w,
            h,
            math.remainder(pose.angle, math.tau),
        )

    def learn(self, frame: Frame, mask: PlacedMap | None = None) -> None:
        match, pose, locator = self._match, self._pose, self._locator
        if match is None and not self._corrected:
            return
        window = self._window
        if self._corrected:
            if (
                window.pose.box.overlap(pose.box) < 0.5
                or abs(math.log(pose.size / window.pose.size)) > 0.1
            ):
                window = locator.window(frame, pose, mask)
            view, model = locator.view(frame, pose, mask), self._pool.best
        else:
            view, model = match.view, self._pool.validate(match.distances(), self._dt)
        right, down = locator.cells_to(window, pose)
        model.learn(window.spectrum, right, down, view.cells, self._dt)
        self._pixels_due += paced(PIXEL_RATE, self._dt)
        if self._pixels_due > 1.5 * PIXEL_RATE:
            locator.pixels.learn(window.features, window.owners, right, down, self._pixels_due)
            self._pixels_due = 0.0
        if not self._doubted:
            self._surroundings.remember(frame, pose, self._dt)

    def similarity(self, frame: Frame, box: Box, mask: PlacedMap | None = None) -> float:
        pool = self._pool
        match = self._locator.match(frame, self._pose.fitted(box), mask, pool.best, pool.models)
        near = math.exp(-2 * match.window.pose.distance(match.pose.x, match.pose.y) ** 2)
        return near / (1 + math.exp(-self._weigh(frame, match, 0).evidence))

    def probability_map(self) -> PlacedMap:
        window, grid = self._window, self._locator.wide
        fine = self._locator.pixels.fine_posterior(window.patch)
        region, side = self._pose.box.grown(2), 60
        matrix = np.vstack(
            [type(grid)(*(3 * value for value in grid)).to_image(window.pose), (0, 0, 1)]
        )
        from olnt_ros.maps import grid_to_image

        to_fine = cv2.invertAffineTransform(matrix[:2]) @ np.vstack(
            [grid_to_image(region, side, side), (0, 0, 1)]
        )
        return PlacedMap(
            cv2.warpAffine(
                fine, to_fine, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            ),
            region,
        )

    def _correct(self, box: Box) -> None:
        self._pose = self._bounded(self._pose._replace(angle=0.5 * self._pose.angle).fitted(box))
        self._corrected, self._unseen, self._doubted = True, 0.0, 0.0

    def _rescale(self, sx: float, sy: float) -> None:
        self._pose = self._pose.fitted(self.estimate.box)
        self._motion.stop()
