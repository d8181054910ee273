"""Follows every object in one camera's view (OLNT sections IV and V)."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from olnt_ros.boxes import Box, Detection
from olnt_ros.camera import Camera
from olnt_ros.clock import Clock
from olnt_ros.errors import InputError
from olnt_ros.frames import Frame, frame_size
from olnt_ros.maps import PlacedMap
from olnt_ros.scene import following, inputs, lifetimes, matching
from olnt_ros.scene.backdrop import Backdrop
from olnt_ros.scene.blobs import read_blobs
from olnt_ros.scene.confirming import proved
from olnt_ros.scene.history import History, Moment
from olnt_ros.scene.lighting import Lighting
from olnt_ros.scene.recovery import recover
from olnt_ros.scene.roster import Roster
from olnt_ros.scene.sizes import SizeModel
from olnt_ros.scene.track import Track
from olnt_ros.scene.warmup import warm_up
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.trackers.warmup import warm_up as warm_up_tracker

THUMBNAIL = (128, 96)


class Scene:
    """Call it from one thread at a time. It keeps recent frames, so do not overwrite them."""

    def __init__(self, settings: TrackerSettings | None = None, fps: float = 30.0) -> None:
        settings = settings or TrackerSettings()
        self._fps = fps
        self._roster = Roster(settings, fps)
        self.reset()
        self.configure(settings)

    def update(
        self,
        frame: Frame,
        stamp: float | None = None,
        detections: Iterable[Detection] | None = None,
        foreground: Frame | None = None,
    ) -> list[Track]:
        """Follow everything into the next frame. `detections` is None if none were made for it."""
        roster, size = self._roster, frame_size(frame)
        mask = inputs.placed_foreground(foreground, size)
        found = inputs.usable(detections or (), size, self.settings.wanted_classes)

        now = self._advance(frame, stamp, mask)
        following.follow(roster.active, now)
        unexplained = self._explain(found, [now], mask)
        for target in roster.active:
            following.settle(target, now)
        self._introduce(unexplained, [now], mask)
        following.learn(roster.active, now)
        roster.targets = lifetimes.review(roster.targets, now, self.settings.forget_after)
        self._backdrop.learn([t.box for t in roster.active] + [d.box for d in found])
        return self.tracks

    def add_detections(
        self, detections: Iterable[Detection], stamp: float | None, foreground: Frame | None = None
    ) -> None:
        """Apply late detections on the frame of their stamp, if it is still kept."""
        moments = self._history.since(stamp)
        if moments:
            mask = inputs.placed_foreground(foreground, moments[0].size)
            found = inputs.usable(detections, moments[0].size, self.settings.wanted_classes)
            self._introduce(self._explain(found, moments, mask), moments, mask)

    def select(self, box: Iterable[float], stamp: float | None = None, name: str = "") -> str:
        """Follow `box` of the frame with this stamp until it is dropped. Returns the track's id."""
        self._now()
        moments = self._history.since(stamp)
        if not moments:
            raise InputError(
                f"the frame at {stamp} s is no longer kept: choose the box on a newer frame"
            )
        target = self._roster.choose(box, moments[0], name)
        following.catch_up(target, moments[1:])
        return target.id

    def choose(self, track_id: str, name: str = "") -> str:
        """Make one of `objects` a chosen track. Returns its id: `name`, if that is given."""
        target, old = self._roster.find(track_id), self._roster.find(name)
        if target is None:
            raise InputError(f"there is no track {track_id!r}: give the id of a current one")
        if old and old is not target:
            self._roster.targets.remove(old)
        target.chosen, target.name = True, name or target.name
        return target.id

    def drop(self, track_id: str) -> bool:
        """End a track. False if there is none with this id."""
        target = self._roster.find(track_id)
        if target:
            self._roster.targets.remove(target)
        return target is not None

    def configure(self, settings: TrackerSettings) -> None:
        """Tracks carry on, each with the tracker that it has."""
        warm_up()
        warm_up_tracker(settings.tracker)
        self._roster.settings = settings

    def reset(self) -> None:
        """Forget everything but which ids have been used."""
        self._clock = Clock(self._fps)
        self._roster.targets = []
        self._history = History()
        self._lighting = Lighting()
        self._detecting = False

    @property
    def settings(self) -> TrackerSettings:
        return self._roster.settings

    @property
    def tracks(self) -> list[Track]:
        """Every confirmed track, lost ones too."""
        return [target.track() for target in self._roster.confirmed]

    @property
    def objects(self) -> list[Track]:
        """Every confirmed object that is followed, published or not."""
        return self.tracks

    @property
    def refused(self) -> int:
        """How many times an object could not be started because of `max_objects`."""
        return self._roster.refused

    def track_map(self, track_id: str) -> PlacedMap:
        """For each pixel around one track, the probability that it is the object's."""
        target = self._roster.find(track_id)
        if target is None:
            raise InputError(f"there is no track {track_id!r}: give the id of a current one")
        return target.probability_map(self._now().frame)

    def probability_map(self) -> Frame:
        """For each pixel of the frame, the highest probability among objects in sight, 0..255."""
        width, height = self._now().size
        whole = np.zeros((height, width), np.uint8)
        for target in self._roster.confirmed:
            if not target.unseen:
                part = target.probability_map(self._now().frame)
                x, y, w, h = map(math.floor, part.region.clipped(width, height))
                if w and h:
                    levels = PlacedMap((part.values * 255 + 0.5).astype(np.uint8), part.region)
                    window = whole[y : y + h, x : x + w]
                    np.maximum(window, levels.resampled(Box(x, y, w, h), w, h), out=window)
        return whole

    def _now(self) -> Moment:
        if self._history.latest is None:
            raise InputError("no image has arrived yet: try again after the first one")
        return self._history.latest

    def _advance(self, frame: Frame, stamp: float | None, mask: PlacedMap | None) -> Moment:
        """Open a new moment, and predict every object into it."""
        size = frame_size(frame)
        last, dt = self._history.latest, self._clock.step(stamp)
        now = Moment(frame, size, stamp, last.time + dt if last else 0.0, dt, mask)
        gain = self._lighting.gain(frame)
        for target in self._roster.targets:
            if last and mask is None:  # Only a tracker can carry a blob through this frame.
                self._roster.equip(target, last)
            if last and last.size != size:
                target.rescale(size[0] / last.size[0], size[1] / last.size[1])
            if gain != 1:
                target.look.relight(gain)
        if last is None or last.size != size:
            self._sizes, self._backdrop = SizeModel(size), Backdrop(size)
            self._camera = Camera(frame, THUMBNAIL)
        self._camera.advance(frame)
        if mask is None and self.settings.start_tracks and self._detecting:
            now.foreground = self._backdrop.compare(frame)
        if now.foreground is None and not all(target.chosen for target in self._roster.targets):
            now.shift = 0j if self._camera.is_still() else self._camera.shift()
        for target in self._roster.targets:
            target.predict(now)
        self._history.add(now)
        return now

    def _explain(
        self, detections: Sequence[Detection], moments: Sequence[Moment], mask: PlacedMap | None
    ) -> list[Detection]:
        """Correct the objects by the detections of `moments[0]`; return those of no object."""
        then, active = moments[0], self._roster.active
        self._detecting |= bool(detections)
        strong = self.settings.start_score
        blobs = inputs.are_blobs(detections, mask)
        for target in active:
            target.misses += bool(detections) and target.key in then.boxes
        if blobs and mask is then.foreground:
            chosen = [target for target in active if target.chosen]
            matching.apply(chosen, detections, moments, strong, blobs)
            return read_blobs(active, detections, then, self._sizes)
        return matching.apply(active, detections, moments, strong, blobs)

    def _introduce(
        self, detections: Sequence[Detection], moments: Sequence[Moment], mask: PlacedMap | None
    ) -> None:
        """Give each detection to a missing object or a new one, and confirm what has proved."""
        now = moments[-1]
        mask = mask if inputs.are_blobs(detections, mask) else None
        strong = [d for d in detections if d.score >= self.settings.start_score]
        rest = recover(self._roster.targets, strong, moments, mask)
        if self.settings.start_tracks:
            for detection in sorted(rest, key=lambda d: -d.score):
                self._start(detection, moments, mask)
        for target in proved(self._roster.targets, now, self._sizes):
            self._roster.confirm(target, now)

    def _start(
        self, detection: Detection, moments: Sequence[Moment], mask: PlacedMap | None
    ) -> None:
        target = self._roster.admit(detection, moments[0], mask)
        if target and len(moments) > 1:
            self._roster.equip(target, moments[0])
            following.catch_up(target, moments[1:])
        if target:
            self._backdrop.expect(target.box)
