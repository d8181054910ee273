"""What one fixed camera's tracks mean: places in metres, and events at lines and zones."""

from collections.abc import Sequence
from typing import NamedTuple

from olnt_ros.clock import Clock
from olnt_ros.geometry.floor import Floor
from olnt_ros.geometry.lens import Lens
from olnt_ros.scene import Track
from olnt_ros.settings.site import SiteSettings, parse_floor_points
from olnt_ros.site.counting import EventCounter
from olnt_ros.site.events import Count, Event, FrameTime
from olnt_ros.site.places import FloorTracker, Place


class SiteResult(NamedTuple):
    time: float  # the stamp or, where stamps are missing or stuck, a count of frame periods
    places: dict[int, Place]  # by track number
    events: list[Event]


class Site:
    def __init__(
        self, settings: SiteSettings | None = None, fps: float = 30.0, lens: Lens | None = None
    ) -> None:
        self._clock, self._counter = Clock(fps), EventCounter()
        self._now: FrameTime | None = None
        self._stamp: float | None = None
        self._floor: FloorTracker | None = None
        self._calibration: object = None
        self.configure(settings or SiteSettings(), lens)

    def configure(self, settings: SiteSettings, lens: Lens | None = None) -> list[Event]:
        """Counts go on. Returns the ends of the visits to zones that are gone."""
        calibration = settings.floor_points, settings.anchor, lens
        if calibration != self._calibration:
            points = parse_floor_points(settings.floor_points)
            self._floor = FloorTracker(Floor(points, lens), settings.anchor) if points else None
            self._calibration = calibration
        return self._counter.configure(settings)

    def update(
        self,
        tracks: Sequence[Track],
        image_size: tuple[int, int],
        stamp: float | None = None,
        frame: int | None = None,
    ) -> SiteResult:
        """Give all of the scene's tracks, lost ones too. Frames are counted unless numbered."""
        dt, last = self._clock.step(stamp), self._now or FrameTime(0, 0.0, 0.0)
        passed = dt if self._now else 0.0
        time = stamp if stamp and stamp != self._stamp else last.time + passed
        self._now, self._stamp = (
            FrameTime(frame or last.frame + 1, time, last.elapsed + passed),
            stamp,
        )
        places = self._floor.update(tracks, image_size, self._now.elapsed) if self._floor else {}
        return SiteResult(time, places, self._counter.update(tracks, image_size, self._now))

    def finish(self) -> list[Event]:
        """End the visits that are still open, when the recording ends or the scene is reset."""
        return self._counter.finish()

    @property
    def counts(self) -> list[Count]:
        """The running totals of each line, then of each zone."""
        return [shape.count for shape in self._counter.shapes]

    def clear_counts(self) -> None:
        for shape in self._counter.shapes:
            shape.clear()
