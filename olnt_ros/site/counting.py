"""Follows each track past all of a camera's lines and zones."""

from collections.abc import Iterable, Sequence

from olnt_ros.scene import Track
from olnt_ros.settings.site import Corners, SiteSettings, parse_lines, parse_zones
from olnt_ros.site.events import Event, FrameTime, TrackPoint
from olnt_ros.site.lines import CountingLine
from olnt_ros.site.zones import Zone
from olnt_ros.trackers import State


class EventCounter:
    """Uses only boxes that were seen: a hidden object is taken to have gone straight."""

    def __init__(self) -> None:
        self.shapes: list[CountingLine | Zone] = []
        self._settings = SiteSettings()
        self._size = (1, 1)
        self._last: dict[int, TrackPoint] = {}  # by track number

    def configure(self, settings: SiteSettings) -> list[Event]:
        """A name that stays keeps its count. Returns the ends of visits to zones that are gone."""
        if settings.anchor != self._settings.anchor:  # or every object would seem to leap
            self._last = {
                n: _step(step.track, step.moment, settings.anchor, self._size)
                for n, step in self._last.items()
            }
        self._settings = settings
        old = {(type(shape), shape.name): shape for shape in self.shapes}
        wanted: list[tuple[type[CountingLine | Zone], dict[str, Corners]]] = [
            (CountingLine, parse_lines(settings.lines)),
            (Zone, parse_zones(settings.zones)),
        ]
        self.shapes = []
        for kind, named in wanted:
            for name, corners in named.items():
                self.shapes.append(old.pop((kind, name), kind(name)))
                self.shapes[-1].place(corners, self._size)
        return _ended(self._last.values(), list(old.values()), "stopped")

    def update(self, tracks: Sequence[Track], size: tuple[int, int], now: FrameTime) -> list[Event]:
        if size != self._size:
            self._resize(size)
        settings, events = self._settings, []
        gone, self._last = self._last, {}
        for track in tracks if self.shapes else ():
            before = gone.get(track.number)
            if track.state is State.TRACKED:
                after = self._last[track.number] = _step(track, now, settings.anchor, size)
                for shape in self.shapes:
                    if event := shape.follow(before or after, after):
                        events.append(event)
            elif before and now.elapsed - before.moment.elapsed <= settings.max_hidden:
                self._last[track.number] = before
        if lost := [step for number, step in gone.items() if number not in self._last]:
            events += _ended(lost, self.shapes, "lost")
        return events

    def finish(self) -> list[Event]:
        steps, self._last = self._last, {}
        return _ended(steps.values(), self.shapes, "stopped")

    def _resize(self, size: tuple[int, int]) -> None:
        sx, sy = size[0] / self._size[0], size[1] / self._size[1]
        self._size = size
        self._last = {n: s._replace(x=s.x * sx, y=s.y * sy) for n, s in self._last.items()}
        for shape in self.shapes:
            shape.place(shape.corners, size)


def _step(track: Track, now: FrameTime, anchor: str, size: tuple[int, int]) -> TrackPoint:
    """Kept inside the image, so that a line or zone that reaches the border cannot be skirted."""
    left, top, w, h = track.box
    x, y = left + w / 2, top + h / (1 if anchor == "bottom" else 2)
    if not (0.5 <= x <= size[0] - 0.5 and 0.5 <= y <= size[1] - 0.5):
        x, y = min(max(x, 0.5), size[0] - 0.5), min(max(y, 0.5), size[1] - 0.5)
    return TrackPoint(x, y, now, track)


def _ended(
    steps: Iterable[TrackPoint], shapes: Sequence[CountingLine | Zone], reason: str
) -> list[Event]:
    return [event for step in steps for shape in shapes if (event := shape.end(step, reason))]
