"""The mobile object detector (OLNT section IV)."""

import functools
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from olnt_ros.boxes import Box, Detection
from olnt_ros.clock import Clock
from olnt_ros.detection.camera import Sight
from olnt_ros.detection.pictures import Pictures, working_image
from olnt_ros.detection.segmenter import Objects, Segmenter
from olnt_ros.detection.shake import STILL, Warp, shaken
from olnt_ros.errors import InputError
from olnt_ros.frames import Frame, frame_size
from olnt_ros.settings.detector import DetectorSettings
from olnt_ros.synthetic import render, sprite, texture

TRAVELLED_SCORE = 1.0
STAYED_SCORE = 0.6


@dataclass(frozen=True)
class Motion:
    """What moves in one frame."""

    detections: list[Detection]
    foreground: Frame
    """0 or 255, at the working size; it covers the whole frame."""
    camera_moved: bool
    """True for the one frame on which the old view is given up."""


class MotionDetector:
    """Finds mobile objects in the frames of a fixed camera."""

    def __init__(self, settings: DetectorSettings | None = None, fps: float = 30.0) -> None:
        self._clock = Clock(fps)
        self.settings = settings or DetectorSettings()
        self._pictures = Pictures(self.settings)
        self.reset()
        _compile()

    def configure(self, settings: DetectorSettings) -> None:
        """Use these settings from the next frame on. Refused ones change nothing."""
        self._pictures = Pictures(settings)
        old, self.settings = self.settings, settings
        self._ignored: Frame | None = None
        if (old.working_size, old.reference_image) != (
            settings.working_size,
            settings.reference_image,
        ):
            self.reset()

    def reset(self) -> None:
        """Forget all that was learned."""
        self._segmenter: Segmenter | None = None
        self._ignored = None
        self._size = (0, 0)
        self._foreground: Frame | None = None

    def detect(self, frame: Frame, stamp: float | None = None) -> Motion:
        """The stamp is in seconds; without it, 1/fps has passed."""
        size = frame_size(frame)
        dt = float(self._clock.step(stamp))
        image = working_image(frame, self.settings.working_size)
        if self._segmenter is None and (picture := self._pictures.reference(frame)) is not None:
            self._segmenter = Segmenter(picture, empty=True)
        elif self._segmenter is None or size != self._size:
            self._segmenter, self._ignored = Segmenter(image), None
            self._size = size
            return self._nothing(image)
        self._size = size
        if self._ignored is None:
            self._ignored = self._pictures.ignored(image.shape[2], image.shape[1])

        view = self._segmenter.look(image, dt)
        if view.sight in (Sight.MOVED, Sight.RELIT):
            self._segmenter = Segmenter(image)
        if view.sight is not Sight.USUAL:
            return self._nothing(image, camera_moved=view.sight is Sight.MOVED)
        objects = self._segmenter.segment(view, self._ignored, self.settings, dt)
        self._foreground = objects.mask if view.warp is STILL else shaken(objects.mask, view.warp)
        return Motion(_detections(objects, view.warp, size), self._foreground, False)

    def full_mask(self) -> Frame:
        """The latest frame's foreground at the frame's own size, 0 or 255."""
        if self._foreground is None:
            raise InputError("there is no mask yet: call detect() with a frame first")
        smooth = cv2.resize(self._foreground, self._size)
        mask: Any = cv2.threshold(smooth, 127, 255, cv2.THRESH_BINARY)[1]
        return mask

    def _nothing(self, image: Frame, *, camera_moved: bool = False) -> Motion:
        self._foreground = np.zeros(image.shape[1:], np.uint8)
        return Motion([], self._foreground, camera_moved)


def _detections(objects: Objects, warp: Warp, size: tuple[int, int]) -> list[Detection]:
    """Boxes in the frame, in sixteenths of a pixel: those survive a message's centre and size."""
    corners = objects.bounds.reshape(-1, 2, 2).astype(np.float64)
    if warp is not STILL:
        centres = corners.mean(axis=1, keepdims=True)
        corners += centres @ warp[:, :2].T + warp[:, 2] - centres
    corners *= np.divide(size, objects.mask.shape[::-1])
    corners = np.rint(16 * np.minimum(np.maximum(corners, 0), size)) / 16
    scores = np.where(objects.travelled, TRAVELLED_SCORE, STAYED_SCORE)
    return [
        Detection(Box(x, y, right - x, bottom - y), score)
        for ((x, y), (right, bottom)), score in zip(corners.tolist(), scores.tolist())
        if right > x and bottom > y
    ]


@functools.cache
def _compile() -> None:
    """Run every kernel, on an object that leaves its place while the camera shakes."""
    ground, look = texture(96, 96), sprite((40, 50, 200))
    frames = [render(ground, [(look, Box(x, 40, 16, 16))]) for x in (30, 36, 36, 36)]
    first, *others = (working_image(frame, 96) for frame in frames)
    segmenter = Segmenter(first)
    for image in others:
        view = segmenter.look(image, 0.2)
        segmenter.segment(view, np.zeros_like(first[0]), DetectorSettings(), 0.2)
    segmenter.look(np.roll(first, 8, axis=2), 0.2)
