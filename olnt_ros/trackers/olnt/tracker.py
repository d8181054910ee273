"""The Online Learning Neural Tracker, step by step."""

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.frames import Frame
from olnt_ros.maps import Owner, PlacedMap, sample_patch
from olnt_ros.trackers.base import Estimate, State, Tracker
from olnt_ros.trackers.olnt.classifier import PixelClassifier
from olnt_ros.trackers.olnt.signature import fit_box

GRID = 48
BOX = np.s_[12:36, 12:36]


class OlntTracker(Tracker):
    def _start(self, frame: Frame, mask: PlacedMap | None) -> None:
        box = self.estimate.box
        self._classifier = PixelClassifier(sample_patch(frame, box.grown(2), GRID, GRID))
        self.learn(frame, mask)
        self._map = self._posterior(frame, box, mask)
        self._usual = max(self._density(self._map), 0.05)

    def _locate(self, frame: Frame, mask: PlacedMap | None, expected: Box | None) -> Estimate:
        box = expected or self.estimate.box
        for _ in range(3):
            self._map = self._posterior(frame, box, mask)
            weights = np.maximum(self._map.values[BOX] - 0.5, 0) + 1e-6
            offsets = (np.arange(24) - 11.5) / 24 / weights.sum()
            box = box.shifted(
                float(weights.sum(0) @ offsets) * box.w, float(weights.sum(1) @ offsets) * box.h
            )
        confidence = min(self._density(self._map) / self._usual, 1.0)
        if confidence < 0.25:
            return Estimate(expected or self.estimate.box, confidence, State.OCCLUDED)
        fit = fit_box(self._map, box) or box
        w, h = box.w + 0.03 * (fit.w - box.w), box.h + 0.03 * (fit.h - box.h)
        return Estimate(Box.around(*box.centre, max(w, 4), max(h, 4)), confidence)

    def learn(self, frame: Frame, mask: PlacedMap | None = None) -> None:
        if self.estimate.confidence < 0.5:
            return
        region = self.estimate.box.grown(2)
        inside = np.zeros((GRID, GRID), bool)
        inside[BOX] = True
        outside = ~inside
        if mask is not None:
            owners = mask.resampled(region, GRID, GRID)
            inside &= owners <= Owner.FOREGROUND.value
            outside &= owners != Owner.OTHERS.value
        features = self._classifier.features(sample_patch(frame, region, GRID, GRID))
        self._classifier.learn(features, inside, outside, blend_rate(self._dt, 2.0))

    def similarity(self, frame: Frame, box: Box, mask: PlacedMap | None = None) -> float:
        return min(self._density(self._posterior(frame, box, mask)) / self._usual, 1.0)

    def probability_map(self) -> PlacedMap:
        return self._map

    def _correct(self, box: Box) -> None:
        self.estimate = Estimate(box)

    def _rescale(self, sx: float, sy: float) -> None:
        self._map = PlacedMap(self._map.values, self._map.region.rescaled(sx, sy))

    def _posterior(self, frame: Frame, box: Box, mask: PlacedMap | None) -> PlacedMap:
        region = box.grown(2)
        features = self._classifier.features(sample_patch(frame, region, GRID, GRID))
        values = self._classifier.posterior(features)
        if mask is not None:
            owners = mask.resampled(region, GRID, GRID)
            values[owners == Owner.BACKGROUND.value] = 0
            values[owners == Owner.OTHERS.value] = 0.5
        return PlacedMap(values, region)

    @staticmethod
    def _density(posterior: PlacedMap) -> float:
        return float((posterior.values[BOX] > 0.6).mean())
