"""The mobile object detector (OLNT section IV)."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from olnt_ros.boxes import Box, Detection
from olnt_ros.clock import Clock
from olnt_ros.detection.advice import CAMERA_MOVES, Observations
from olnt_ros.detection.alignment import STILL, Warp, shaken
from olnt_ros.detection.camera import CameraMonitor, Status
from olnt_ros.detection.objects import Objects, choose_objects
from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.pictures import Pictures, working_image
from olnt_ros.detection.segmenter import Segmenter
from olnt_ros.errors import InputError
from olnt_ros.frames import Frame, frame_size
from olnt_ros.jit import kernel
from olnt_ros.settings.detector import DetectorSettings
from olnt_ros.synthetic import render, sprite, texture


@dataclass(frozen=True)
class Motion:
    """What moves in one frame."""

    detections: list[Detection]
    foreground: Frame
    """0 or 255, at the working size; it covers the whole frame."""
    camera_moved: bool
    """True for the one frame on which the old view is given up."""
    warning: str = ""
    """A sentence for the user on each frame while the camera keeps moving, and nothing is found."""


class MotionDetector:
    """Finds mobile objects in the frames of a fixed camera."""

    parameters = Parameters()
    _segmenter: Segmenter
    _camera: CameraMonitor
    _foreground: Frame | None

    def __init__(
        self,
        settings: DetectorSettings | None = None,
        fps: float = 30.0,
        background: Frame | None = None,
    ) -> None:
        """`background` is a picture of the empty scene, to use in place of `reference_image`."""
        self._clock, self._empty_scene = Clock(fps), background
        self.settings = settings or DetectorSettings()
        self._pictures = Pictures(self.settings, background)
        self._seen = Observations()
        self.reset()
        self._prepare()

    def detect(self, frame: Frame, stamp: float | None = None) -> Motion:
        """The stamp is in seconds; without it, 1/fps has passed."""
        size, dt = frame_size(frame), float(self._clock.step(stamp))
        image = working_image(frame, self.settings.working_size)
        if size != self._size and not self._start(frame, image):
            return self._nothing(image)
        self._seen.watched += dt

        view = self._camera.look(
            image, self._segmenter.history.covered, self._segmenter.clutter.ribs, dt
        )
        if view.status in (Status.MOVED, Status.RELIT):
            self._segmenter = Segmenter(image, self.parameters)
            self._camera.start(self._segmenter.background)
        if view.status is not Status.USABLE:
            self._seen.unusable += dt
            self._seen.camera_moving += dt * self._camera.moving
            return self._nothing(image, camera_moved=view.status is Status.MOVED)

        ignored = self._pictures.ignored(*image.shape[:0:-1])
        found = self._segmenter.segment(view, ignored, self.settings, dt)
        objects = choose_objects(found, ignored, self.settings, self.parameters)
        self._seen.add(found, objects, dt)
        self._foreground = objects.mask if view.warp is STILL else shaken(objects.mask, view.warp)
        return Motion(_detections(objects, view.warp, size), self._foreground, False)

    def full_mask(self) -> Frame:
        """The latest frame's foreground at the frame's own size, 0 or 255."""
        if self._foreground is None:
            raise InputError("there is no mask yet: call detect() with a frame first")
        smooth = cv2.resize(self._foreground, self._size)
        mask: Any = cv2.threshold(smooth, 127, 255, cv2.THRESH_BINARY)[1]
        return mask

    def advice(self, track_seconds: Sequence[float] | None = None) -> str:
        """What has been seen and which setting to try; empty if the results look sound.

        `track_seconds` says how long each track lasted. Without it, the detections are judged.
        """
        return self._seen.advice(self.settings, track_seconds)

    def configure(self, settings: DetectorSettings) -> None:
        """Use these settings from the next frame on. Refused ones change nothing."""
        self._pictures = Pictures(settings, self._empty_scene)
        old, self.settings = self.settings, settings
        resized = old.working_size != settings.working_size
        if resized or old.reference_image != settings.reference_image:
            self.reset()

    def reset(self) -> None:
        """Forget all that was learned about the view."""
        self._size = (0, 0)
        self._foreground = None

    def _start(self, frame: Frame, image: Frame) -> bool:
        """Begin with the picture of the empty scene, if there is one; else with this image."""
        empty = self._pictures.reference(frame) if self._size == (0, 0) else None
        first = image if empty is None else empty
        self._segmenter = Segmenter(first, self.parameters, empty=empty is not None)
        self._camera = CameraMonitor(self._segmenter.background, self.parameters)
        self._size = frame_size(frame)
        return empty is not None

    def _nothing(self, image: Frame, *, camera_moved: bool = False) -> Motion:
        self._foreground = np.zeros(image.shape[1:], np.uint8)
        return Motion([], self._foreground, camera_moved, CAMERA_MOVES * self._camera.moving)

    def _prepare(self) -> None:
        _compile()


def _detections(objects: Objects, warp: Warp, size: tuple[int, int]) -> list[Detection]:
    rows = _in_frame(objects.rows, warp, objects.mask.shape, size).tolist()
    return [Detection(Box(x, y, w, h), score) for x, y, w, h, score in rows if w > 0 and h > 0]


@kernel
def _in_frame(
    rows: NDArray[np.float64], warp: Warp, shape: tuple[int, ...], size: tuple[int, int]
) -> NDArray[np.float64]:
    """Boxes and scores. Sixteenths of a pixel survive a message's centre and size."""
    boxes = np.zeros((len(rows), 5))
    for i in range(len(rows)):
        row = rows[i]
        centre = (row[0] + row[2]) / 2, (row[1] + row[3]) / 2
        for k in range(2):
            shift = warp[k, 0] * centre[0] + warp[k, 1] * centre[1] + warp[k, 2] - centre[k]
            side, scale = shape[1 - k], 16 * size[k] / shape[1 - k]
            boxes[i, k] = np.rint(scale * max(row[k] + shift, 0)) / 16
            boxes[i, k + 2] = np.rint(scale * min(row[k + 2] + shift, side)) / 16 - boxes[i, k]
        boxes[i, 4] = 1 - 0.5 / row[4]
    return boxes


class _Rehearsal(MotionDetector):
    def _prepare(self) -> None:
        """It is what prepares the others."""


@functools.cache
def _compile() -> None:
    """Run every kernel, on an object that leaves its place before the camera shakes."""
    ground, look = texture(96, 96), sprite((40, 50, 200))
    detector = _Rehearsal(DetectorSettings(sensitivity=2.0), fps=5)
    for x in (30, 36, 36, 36, 36):
        detector.detect(render(ground, [(look, Box(x, 40, 16, 16))]))
    detector.detect(np.roll(ground, 8, axis=1))
    detector.detect(texture(96, 96, seed=1))
