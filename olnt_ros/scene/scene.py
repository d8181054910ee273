"""Follows every object in one camera's view (OLNT sections IV and V)."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cache

import numpy as np

from olnt_ros import synthetic
from olnt_ros.boxes import Box, Detection, checked_box
from olnt_ros.clock import Clock
from olnt_ros.errors import InputError
from olnt_ros.frames import Frame, frame_size
from olnt_ros.maps import PlacedMap
from olnt_ros.scene import inputs, ownership
from olnt_ros.scene.association import associate
from olnt_ros.scene.camera_motion import CameraStep
from olnt_ros.scene.camera_view import CameraView
from olnt_ros.scene.detector_model import DetectorModel
from olnt_ros.scene.estimator import Estimator
from olnt_ros.scene.history import FrameHistory, Moment
from olnt_ros.scene.manager import TrackManager
from olnt_ros.scene.object_trackers import ObjectTrackers
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.profile import learn_profiles
from olnt_ros.scene.reporting import probability_map, tracks_of
from olnt_ros.scene.track import Track
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.trackers import State
from olnt_ros.trackers.warmup import warm_up


class Scene:
    """Call it from one thread at a time. It keeps recent frames, so do not overwrite them."""

    parameters = Parameters()

    def __init__(
        self,
        settings: TrackerSettings | None = None,
        fps: float = 30.0,
    ) -> None:
        self._fps = fps
        self._manager, self._objects, self._detector = TrackManager(), Estimator(), DetectorModel()
        self.reset()
        self.configure(settings or TrackerSettings())

    def update(
        self,
        frame: Frame,
        stamp: float | None = None,
        detections: Iterable[Detection] | None = None,
        foreground: Frame | None = None,
    ) -> list[Track]:
        """Follow everything into the next frame. `detections` is None if none were made for it."""
        size, mask = frame_size(frame), inputs.checked_foreground(foreground)
        found = None if detections is None else inputs.usable(detections, size, self.settings)
        last, dt = self._history.latest, self._clock.step(stamp)
        now = Moment(frame, size, stamp, last.time + dt if last else 0.0, dt)
        now.add_report(found, mask)
        if last is None or last.size != size:
            self._change_size(last, now)
        self._detector.note(now)
        boxes = self._objects.boxes_in_sight
        now.camera, found_foreground = self._view.look(now, boxes, self._detector.has_boxes)
        now.foreground = found_foreground if mask is None else mask
        now.before = self._objects.copy()
        self._history.add(now)
        self._step(now, now.dt, now.camera, live=True)
        return self.tracks

    def _step(self, moment: Moment, dt: float, camera: CameraStep, live: bool) -> None:
        """Carry the estimate into one frame. It is `live` the first time, and not in a replay."""
        objects, p, settings = self._objects, self.parameters, self.settings
        picture = ownership.KernelFrame.of(moment.frame, moment.foreground, moment.size)

        # 1. Predict.
        objects.predict(dt, camera, p)

        # 2. Measure.
        placements = ownership.place(objects.states, picture, p)
        placements = self._trackers.measure(objects, placements, moment, live, p)
        report = self._detector.measure(objects, placements, moment, settings.start_score, p)

        # 3. Associate.
        matches = associate(objects, placements, report, p)

        # 4. Update.
        self._detector.learn(objects, report, matches)
        objects.update(placements, report, matches, dt, picture, p)
        learn_profiles(objects, report, matches, moment)
        self._view.learn(moment, objects.boxes_in_sight, report.rows)

        # 5. Manage.
        objects.manage(placements, report, matches, dt, picture, settings.forget_after, p)
        self._manager.admit(objects, report, matches, moment, picture, settings, p)

    def add_detections(
        self, detections: Iterable[Detection], stamp: float | None, foreground: Frame | None = None
    ) -> None:
        """Apply late detections on the frame of their stamp, unless newer ones outdate them."""
        history, mask = self._history, inputs.checked_foreground(foreground)
        moments = history.since(stamp)
        if not moments or any(later.detections for later in moments[1:]):
            return
        moments[0].add_report(inputs.usable(detections, moments[0].size, self.settings), mask)
        self._detector.note(moments[0])
        self._objects, earlier = history.rewind(moments[0])
        for stretch in filter(None, (earlier, moments[1:])):
            stretch[0].before = self._objects.copy()
            for moment, dt, camera in history.strides(stretch):
                self._step(moment, dt, camera, live=False)

    def select(self, box: Iterable[float], stamp: float | None = None, name: str = "") -> str:
        """Follow `box` of the frame with this stamp until it is dropped. Returns the track's id."""
        now, moments = self._now(), self._history.since(stamp)
        if not moments:
            raise InputError(
                f"the frame at {stamp} s is no longer kept: choose the box on a newer frame"
            )
        values = tuple(box) if isinstance(box, Iterable) else box
        checked_box(values, *now.size)
        profile = self._trackers.catch_up(values, moments)
        self._manager.select(self._objects, profile, name, now, self.settings, self.parameters)
        return profile.id

    def choose(self, track_id: str, name: str = "") -> str:
        """Make one of `objects` a chosen track. Returns its id: `name`, if that is given."""
        profile = self._objects.profiles[self._index(track_id)]
        if name not in ("", profile.id):
            self.drop(name)
        profile.chosen, profile.name = True, name or profile.name
        return profile.id

    def drop(self, track_id: str) -> bool:
        """End a track. False if there is none with this id."""
        index = self._objects.find(track_id)
        if index is not None:
            self._objects.drop(self._objects.profiles[index])
        return index is not None

    def configure(self, settings: TrackerSettings) -> None:
        """Tracks carry on, and so do the trackers that are running."""
        warm_up(settings.tracker)
        _compile()
        self.settings, self._trackers = settings, ObjectTrackers(settings, self._fps)

    def reset(self) -> None:
        """Forget everything but which ids have been used."""
        self._clock, self._history = Clock(self._fps), FrameHistory()
        self._objects, self._detector = Estimator(), DetectorModel()

    @property
    def objects(self) -> list[Track]:
        """Every confirmed object that is followed, published or not."""
        return [t for t in tracks_of(self._objects, self._history.latest).values() if t.number]

    @property
    def tracks(self) -> list[Track]:
        """Every published track, lost ones too."""
        return [track for track in self.candidates.values() if track.number]

    @property
    def candidates(self) -> dict[Hashable, Track]:
        """`tracks` and, with the number 0, tentative objects. Each keeps its key for life."""
        tracks = tracks_of(self._objects, self._history.latest)
        return {profile: track for profile, track in tracks.items() if profile.published}

    @property
    def moments(self) -> Sequence[Moment]:
        """The frames that are still kept, oldest first."""
        return self._history.moments

    @property
    def refused(self) -> int:
        """How many times an object could not be started because of `max_objects`."""
        return self._manager.refused

    def track_map(self, track_id: str) -> PlacedMap:
        """For each pixel around one track, the probability that it is the object's."""
        index = self._index(track_id)
        profile, state = self._objects.profiles[index], self._objects.states[index]
        return self._trackers.map_of(
            profile, self._now(), Box(*state["box"].tolist()), state["age"]
        )

    def probability_map(self) -> Frame:
        """For each pixel of the frame, the highest probability among objects in sight, 0..255."""
        maps = (self.track_map(track.id) for track in self.tracks if track.state is State.TRACKED)
        return probability_map(maps, self._now().size)

    def _now(self) -> Moment:
        if self._history.latest is None:
            raise InputError("no image has arrived yet: try again after the first one")
        return self._history.latest

    def _index(self, track_id: str) -> int:
        index = self._objects.find(track_id)
        if index is None:
            raise InputError(f"there is no track {track_id!r}: give the id of a current one")
        return index

    def _change_size(self, last: Moment | None, now: Moment) -> None:
        self._history, self._view = FrameHistory(), CameraView(now)
        self._detector.start_view(now.size)
        if last:
            self._objects.rescale(now, now.size[0] / last.size[0], now.size[1] / last.size[1])


class _WarmUpScene(Scene):
    """Runs the scene's own kernels, and prepares nothing first."""

    def configure(self, settings: TrackerSettings) -> None:
        self.settings, self._trackers = settings, ObjectTrackers(settings, self._fps)


@cache
def _compile() -> None:
    """Run every kernel once, so that none is compiled while frames wait."""
    scene, box = _WarmUpScene(), Box(8, 8, 16, 16)
    frame = synthetic.render(synthetic.texture(48, 48), [(synthetic.sprite((40, 50, 200)), box)])
    for foreground in (None, None, None, np.full((48, 48), 255, np.uint8)):
        scene.update(frame, None, [Detection(box)], foreground)
