"""Follows every object in one camera's view."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from olnt_ros.boxes import Box, Detection, checked_box
from olnt_ros.clock import Clock
from olnt_ros.errors import InputError
from olnt_ros.frames import Frame, frame_size
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.track import Track
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.trackers import Tracker, create_tracker


@dataclass
class Target:
    id: str
    number: int
    tracker: Tracker
    chosen: bool
    label: str = ""
    age: float = 0.0
    unseen: float = 0.0
    undetected: float = 0.0


class Scene:
    def __init__(self, settings: TrackerSettings | None = None, fps: float = 30.0) -> None:
        self.settings = settings or TrackerSettings()
        self.refused = 0
        self._fps = fps
        self._numbered = 0
        self.reset()

    def configure(self, settings: TrackerSettings) -> None:
        self.settings = settings

    def reset(self) -> None:
        self._clock = Clock(self._fps)
        self._targets: list[Target] = []
        self._frame: Frame | None = None
        self._stamp: float | None = None

    def update(
        self,
        frame: Frame,
        stamp: float | None = None,
        detections: Sequence[Detection] | None = None,
        foreground: Frame | None = None,
    ) -> list[Track]:
        frame_size(frame)
        dt = self._clock.step(stamp)
        self._frame, self._stamp = frame, stamp
        for target in self._targets:
            visible = target.tracker.update(frame, stamp).visible
            target.age += dt
            target.undetected += dt
            target.unseen = 0.0 if visible else target.unseen + dt
        self.add_detections(detections or [], stamp, foreground)
        self._targets = [t for t in self._targets if t.chosen or t.undetected < 1]
        return self.tracks

    def add_detections(
        self, detections: Sequence[Detection], stamp: float | None, foreground: Frame | None = None
    ) -> None:
        for box, score, label in detections:
            near = [t for t in self._targets if t.tracker.estimate.box.overlap(box) > 0.1]
            for target in near:
                target.undetected = 0.0
            if len(near) == 1:
                near[0].tracker.correct(box)
            elif not near and self.settings.start_tracks and score >= self.settings.start_score:
                self._start(box, "", chosen=False).label = label

    def select(self, box: Iterable[float], stamp: float | None = None, name: str = "") -> str:
        if self._frame is None:
            raise InputError("no image has arrived yet: send the box after the first one")
        inside = checked_box(box, *frame_size(self._frame))
        self.drop(name)
        return self._start(inside, name, chosen=True).id

    def drop(self, track_id: str) -> bool:
        before = len(self._targets)
        self._targets = [target for target in self._targets if target.id != track_id]
        return len(self._targets) < before

    @property
    def tracks(self) -> list[Track]:
        return [
            Track(
                t.id,
                t.number,
                t.tracker.estimate.box,
                t.tracker.estimate.confidence,
                t.tracker.estimate.state,
                t.tracker.estimate.angle,
                age=t.age,
                unseen=t.unseen,
                label=t.label,
                placed=t.unseen <= 0.5,
            )
            for t in self._targets
        ]

    def track_map(self, track_id: str) -> PlacedMap:
        return next(t for t in self._targets if t.id == track_id).tracker.probability_map()

    def probability_map(self) -> Frame:
        if self._frame is None:
            raise InputError("no image has arrived yet: call update first")
        width, height = frame_size(self._frame)
        whole = np.zeros((height, width), np.float32)
        for target in self._targets:
            part = target.tracker.probability_map()
            np.maximum(whole, part.resampled(Box(0, 0, width, height), width, height), out=whole)
        return (whole * 255).astype(np.uint8)

    def _start(self, box: Box, name: str, chosen: bool) -> Target:
        assert self._frame is not None
        options = {"fps": self._fps, "stamp": self._stamp, "seed": self.settings.seed}
        tracker = create_tracker(self.settings.tracker, self._frame, box, **options)
        self._numbered += 1
        self._targets.append(Target(name or str(self._numbered), self._numbered, tracker, chosen))
        return self._targets[-1]
