"""The adaptive-validation tracker, step by step. docs/validation.md lists where it departs."""

import copy
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.errors import InputError
from olnt_ros.frames import Floats, Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.base import Estimate, State, Tracker
from olnt_ros.trackers.validation.affine import ANGLE, SKEW, Poses, box_of, pose_of
from olnt_ros.trackers.validation.distance import OUTLIER, correlations
from olnt_ros.trackers.validation.model import AppearanceModel, Crop, Fit
from olnt_ros.trackers.validation.particles import Cost, ParticleFilter
from olnt_ros.trackers.validation.pool import ModelPool, Policy
from olnt_ros.trackers.validation.region import Exposure, SearchRegion, light_level

MARGINS = (0.03, 0.1)  # of Tr1 and Tr2
EXPOSURE_TIME = 0.5  # seconds
NOISE_FLOOR = 0.13  # added to d1, so that a perfect match is not infinitely likely
GOOD_FIT = 0.25  # d1
COLOUR_WEIGHT = 5.0  # for colours that separate the object completely
FIRST_LOOK_WEIGHT = 0.5
# The confidence that keeps the object, that takes it back where it was, and elsewhere.
KEEP, RETAKE, RETAKE_ELSEWHERE = 0.2, 0.45, 0.75
SEARCH_AFTER = 0.5  # seconds
SEARCH_SPEED = 2.0  # box sizes a second


class Observation(NamedTuple):
    view: SearchRegion
    pose: Poses
    look: Crop
    fits: list[Fit]  # one for each model of the pool
    confidence: float


class ValidationTracker(Tracker):
    def __init__(
        self, frame: Frame, box: Iterable[float], *, policy: str = "adaptive", **options: Any
    ) -> None:
        names = [known.value for known in Policy]
        if policy not in names:
            raise InputError(f"there is no policy {policy!r}: give one of {', '.join(names)}")
        self._policy = Policy(policy)
        super().__init__(frame, box, **options)

    def _start(self, frame: Frame, mask: PlacedMap | None) -> None:
        box = self.estimate.box
        self._filter = ParticleFilter(box, self._seed)
        pose, neutral = self._filter.pose, Exposure(light_level(frame))
        self._exposure = neutral.following(SearchRegion(frame, box, mask, neutral).patch(pose), 1.0)
        view = SearchRegion(frame, box, mask, self._exposure)
        first = AppearanceModel(Crop(view.patch(pose), view.colours.histograms(box)))
        self._first_look = first.texture.mean
        self._pool = ModelPool(first, copy.copy, MARGINS, policy=self._policy)
        self._observation = self._observe(view, pose)
        self._stale, self._unseen = False, 0.0
        self._looks = 0

    def _locate(self, frame: Frame, mask: PlacedMap | None, expected: Box | None) -> Estimate:
        predicted = self._predict(expected)
        self._exposure = self._exposure.under(light_level(frame))
        view = SearchRegion(frame, box_of(predicted), mask, self._exposure)
        cost = self._cost(view, predicted)
        pose = self._filter.estimate(predicted, self._dt, cost, self._covered)
        pose = self._filter.bounded(pose, self.image_size)
        self._observation = observation = self._observe(view, pose)
        self._stale = False
        if observation.confidence < self._needed(box_of(pose), expected or self.estimate.box):
            return self._missing(expected or self.estimate.box, observation.confidence)
        self._filter.advance(pose, self._dt + self._unseen)
        self._unseen = 0.0
        rate = blend_rate(self._dt, EXPOSURE_TIME)
        self._exposure = self._exposure.following(observation.look.patch, rate)
        angle = math.remainder(pose[ANGLE], math.tau)
        return Estimate(box_of(pose), observation.confidence, angle=angle, box_angle=angle)

    def learn(self, frame: Frame, mask: PlacedMap | None = None) -> None:
        if self._unseen:
            return
        if self._stale or mask is not None:
            self._observation = self._observe_box(frame, self.estimate.box, mask)
        learner = self._pool.validate([fit.distances for fit in self._observation.fits], self._dt)
        if learner is not None:
            learner.learn(self._observation.look, self._dt)
        self._stale = True  # the fits are to the pool as it was

    def probability_map(self) -> PlacedMap:
        values, region = self._map_of(self._observation)
        return PlacedMap(values * np.float32(self.estimate.visible), region)

    def map_around(self, frame: Frame, box: Box) -> PlacedMap:
        return self._map_of(self._observe_box(frame, box, None))

    def _map_of(self, observation: Observation) -> PlacedMap:
        """The colour posterior within the object's outline, halved where the texture differs."""
        view, pose, _, fits, _ = observation
        residual = min(fits, key=lambda fit: fit.distances).residual
        fitting = np.nan_to_num(0.5 + 0.5 * np.exp(-np.square(residual / OUTLIER)))
        values = view.painted(fitting, pose) * view.colours.posterior(self._pool.best.posterior)
        return PlacedMap(values, view.region)

    def _correct(self, box: Box) -> None:
        self._filter.place(box)
        self._stale, self._unseen = True, 0.0

    def _rescale(self, sx: float, sy: float) -> None:
        self._filter.place(self.estimate.box)

    @property
    def _covered(self) -> bool:
        """A jump means an occluder if the object usually fits well; if not, it may be turning."""
        distances = min(fit.distances for fit in self._observation.fits)
        return self._pool.jumped(distances) and self._pool.usual[0] < GOOD_FIT

    def _predict(self, expected: Box | None) -> Poses:
        if expected is not None:
            return self._pose_at(expected)
        self._looks += 1
        if self._unseen > SEARCH_AFTER and self._looks % 2:
            return self._filter.scattered(SEARCH_SPEED * self._unseen, self.image_size)
        return self._filter.predict(self._dt)

    def _cost(self, view: SearchRegion, predicted: Poses) -> Cost:
        """−log P(b | a) of Eq. 1. The first look keeps small errors from adding up."""
        model, box = self._pool.best, box_of(predicted)
        colour = view.colours.support(model.posterior, box) * (COLOUR_WEIGHT * model.separation)

        def cost(poses: Poses, fine: bool) -> Floats:
            patches = view.patches(poses, fine)
            costs = np.log(model.distances(patches, fine) + NOISE_FLOOR)
            if fine:
                costs += FIRST_LOOK_WEIGHT * np.log(1.05 - correlations(patches, self._first_look))
            return costs - view.colours.at(colour, poses[:, :2])

        return cost

    def _observe(self, view: SearchRegion, pose: Poses) -> Observation:
        look = Crop(view.patch(pose), view.colours.histograms(box_of(pose)))
        fits = [model.fit(look) for model in self._pool.models]
        fit, model = min(zip(fits, self._pool.models), key=lambda pair: pair[0].distances)
        return Observation(view, pose, look, fits, model.confidence(look, fit))

    def _observe_box(self, frame: Frame, box: Box, mask: PlacedMap | None) -> Observation:
        view = SearchRegion(frame, box, mask, self._exposure.under(light_level(frame)))
        return self._observe(view, self._pose_at(box))

    def _pose_at(self, box: Box) -> Poses:
        return pose_of(box, self._filter.pose[ANGLE], self._filter.pose[SKEW])

    def _needed(self, box: Box, last: Box) -> float:
        if not self._unseen:
            return KEEP
        return RETAKE if box.overlap(last) > 0.3 else RETAKE_ELSEWHERE

    def _missing(self, box: Box, confidence: float) -> Estimate:
        self._filter.place(box)
        self._unseen += self._dt
        state = State.unseen_for(self._unseen)
        return replace(self.estimate, box=box, confidence=confidence, state=state)
